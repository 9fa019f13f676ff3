import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { createInterface } from 'node:readline'
import { text } from 'node:stream/consumers'
import { fileURLToPath } from 'node:url'

export const MAIN = fileURLToPath(new URL('../../dist/cli/main.js', import.meta.url))

export async function runProgram([program, ...args]: string[], { stdin = '', ...options }) {
  const child = spawn(program, args, options)
  child.stdin.on('error', () => {}).end(stdin)
  const [stdout, stderr, [code]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, 'exit')])
  return { code, stdout, stderr }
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
