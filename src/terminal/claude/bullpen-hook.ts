// The program behind every Claude Code hook: `bullpen-hook.js PLACE [wait]`. It passes the hook's input to the session's
// host. PLACE is the host's socket, or a directory in which that is named after Claude Code's process.
import { join } from 'node:path'
import { json } from 'node:stream/consumers'
import { callLink } from '../link.ts'

const WAKE_THE_MODEL = 2

const [place = '', mode] = process.argv.slice(2)
const { CLAUDE_CODE_MESSAGING_SOCKET: path, CLAUDE_CODE_MESSAGING_TOKEN: token } = process.env

try {
  const socket = place.endsWith('.sock') ? place : join(place, `${process.ppid}.sock`)
  const input = await json(process.stdin)
  const inbox = { ...(path && { path }), ...(token && { token }) }
  const reply = await callLink(socket, { kind: 'hook', waits: mode === 'wait', input, harnessPid: process.ppid, inbox })
  if (typeof reply === 'string') {
    process.stderr.write(reply)
    process.exitCode = WAKE_THE_MODEL
  } else if (reply) {
    process.stdout.write(JSON.stringify(reply))
  }
} catch {
  // With no host, the session is not on the team and goes on as if we were not there.
}
