import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { createInterface } from 'node:readline'
import { text } from 'node:stream/consumers'
import { fileURLToPath } from 'node:url'

export const MAIN = fileURLToPath(new URL('../../dist/cli/main.js', import.meta.url))

export function runProgram(command: string[], options) {
  return launchProgram(command, options).ended
}

/** The same for a command whose progress is watched. */
export function launchProgram([program, ...args]: string[], { stdin = '', ...options }) {
  const child = spawn(program, args, options)
  let stderr = ''
  child.stdin.on('error', () => {}).end(stdin)
  child.stderr.setEncoding('utf8').on('data', (chunk) => {
    stderr += chunk
  })
  const ended = Promise.all([text(child.stdout), once(child, 'close')]).then(([stdout, [code]]) => ({
    code,
    stdout,
    stderr,
  }))
  return { child, ended, stderr: () => stderr }
}

/** Starts a command that prints one JSON line when it is ready. */
export async function startProgram([program, ...args]: string[], options) {
  const child = spawn(program, args, options)
  const exited = once(child, 'exit')
  let log = ''
  child.stderr.on('data', (chunk) => {
    log += chunk
  })
  const stop = async (signal: NodeJS.Signals = 'SIGTERM') => {
    child.kill(signal)
    await exited
  }
  for await (const line of createInterface({ input: child.stdout }))
    return { ...JSON.parse(line), stop, exited, log: () => log }
  await exited
  throw new Error(`${args.join(' ')} ended before it was ready: ${log}`)
}
