import { stripVTControlCharacters } from 'node:util'
import { within } from '../../lib/signals.ts'
import { storable } from '../../lib/text.ts'
import { maskSecrets } from '../../protocol/core/secrets.ts'
import type { CheckResult } from '../../protocol/features/runs/evidence.ts'
import type { Processes } from './processes.ts'

/** How a project's own commands are run. */
export interface Running {
  processes: Processes
  /** The whole environment. */
  env: Record<string, string>
  /** The program that puts a command in its sandbox. */
  launcher?: string | undefined
  timeoutMinutes: number
  outputCharacters: number
  signal?: AbortSignal | undefined
}

export type CommandResult = Omit<CheckResult, 'tree'>

export type RunCommand = (command: string, cwd: string) => Promise<CommandResult>

/** The first failure is usually at the start and the summary at the end, so the middle is what goes. */
const SHARE_OF_START = 0.25

/** Runs a shell command to its end, and ends whatever it leaves behind. It throws only if the signal aborts. */
export async function runCommand(command: string, cwd: string, running: Running): Promise<CommandResult> {
  const { processes, env, launcher, timeoutMinutes, outputCharacters, signal } = running
  signal?.throwIfAborted()
  const startedAtMs = performance.now()
  // The inner shell reads the command, so that even its syntax errors are in the output.
  // It waits for a line, since Node drops what a process prints if that ends before anyone listens.
  const args = [
    '-c',
    'read _; exec "$@" 2>&1 </dev/null',
    'sh',
    ...(launcher ? [launcher] : []),
    '/bin/sh',
    '-c',
    command,
  ]
  const child = await processes.start({ program: '/bin/sh', args, cwd, env: { ...env, PWD: cwd } })
  const output = bounded(outputCharacters)
  child.stdout.setEncoding('utf8').on('data', output.add)
  child.stdin.end('\n')

  const exit = await within(timeoutMinutes * 60_000, child.ended, signal)
  if (!exit) await child.end()
  signal?.throwIfAborted()
  const durationMs = Math.round(performance.now() - startedAtMs)
  return { command, exitCode: exit?.code ?? null, timedOut: !exit, durationMs, output: output.text() }
}

/** Kept past each cut until the text is masked, so that no half of a secret is left. */
const MARGIN = 8000

function bounded(characters: number) {
  const startSize = Math.floor(characters * SHARE_OF_START)
  const endSize = characters - startSize
  let start = ''
  let end = ''
  let seen = 0
  return {
    add(chunk: string) {
      const room = startSize + MARGIN - start.length
      seen += chunk.length
      start += chunk.slice(0, room)
      end = (end + chunk.slice(room)).slice(-endSize - MARGIN)
    },
    text() {
      const clean = (text: string) => maskSecrets(stripVTControlCharacters(text))
      const isJoined = seen === start.length + end.length
      const [head, tail] = isJoined ? [clean(start + end), clean(start + end)] : [clean(start), clean(end)]
      if (isJoined && head.length <= characters) return storable(head).trimEnd()
      return storable(
        `${head.slice(0, startSize)}\n[${Math.max(1, seen - characters)} characters left out]\n${tail.slice(-endSize)}`,
      ).trimEnd()
    },
  }
}
