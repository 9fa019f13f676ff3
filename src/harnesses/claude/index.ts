import { text } from 'node:stream/consumers'
import { BullpenError, explain } from '../../protocol/errors.ts'
import type { Harness, Launch } from '../harness.ts'
import { JsonLines } from '../json-lines.ts'
import { OWN_MODES } from './arguments.ts'
import { SIGN_IN } from './describe.ts'
import { ClaudeSession, TITLE } from './session.ts'

const STATUS_TIMEOUT_MS = 20_000

export const claude: Harness = {
  title: TITLE,
  installCommand: 'npm install -g @anthropic-ai/claude-code',

  async check(launch) {
    if (launch.permissionMode && !OWN_MODES.includes(launch.permissionMode)) {
      const message = `${TITLE} has no permission mode "${launch.permissionMode}".`
      throw new BullpenError('invalid_input', message, `It has ${OWN_MODES.join(', ')}.`)
    }
    if (await isSignedOut(launch)) throw new BullpenError('harness_unavailable', `${TITLE} is not signed in.`, SIGN_IN)
  },

  async open(options) {
    try {
      return await ClaudeSession.open(options, options.resume)
    } catch (error) {
      // A session that never had a turn, or whose transcript has been deleted, cannot be resumed.
      if (!options.resume || !/No conversation found/i.test(explain(error))) throw error
      return ClaudeSession.open(options, undefined)
    }
  },
}

/** Only a plain no counts. Whatever else is wrong will show when a session opens. */
async function isSignedOut(launch: Launch): Promise<boolean> {
  const { child } = await JsonLines.start(TITLE, launch.processes, { ...launch, args: ['auth', 'status'] })
  child.stdin.end()
  const timer = setTimeout(child.end, STATUS_TIMEOUT_MS)
  const [status] = await Promise.all([text(child.stdout).catch(() => ''), child.ended])
  clearTimeout(timer)
  return /"loggedIn":\s*false/.test(status)
}
