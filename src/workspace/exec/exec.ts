import {
  type ChildProcess,
  type ChildProcessWithoutNullStreams,
  type StdioOptions,
  spawn,
  spawnSync,
} from 'node:child_process'
import { once } from 'node:events'
import { constants } from 'node:os'
import { withOwnPath } from './own-path.ts'

// Every program that Bullpen starts is started here. `Processes` builds on this for those that must not outlive a crash.

export type Env = Record<string, string | undefined>

export interface Launch {
  cwd?: string | undefined
  /** The whole environment. Nothing is inherited. */
  env: Env
  /** In a session of its own it has no terminal to prompt on, and no signal to our process group reaches it. */
  detached?: boolean | undefined
}

export interface Execution extends Launch {
  timeoutSeconds: number
  input?: string | Buffer | undefined
  signal?: AbortSignal | undefined
  /** It is stopped once it has printed more than this. By default 64 MiB. */
  maxBytes?: number | undefined
}

export interface Outcome {
  /** Null if a signal ended it. */
  code: number | null
  signal: NodeJS.Signals | null
  stdout: string
  /** The last of what it wrote there. */
  stderr: string
  /** Why we stopped it, if we did. */
  stopped: 'timeout' | 'output' | null
}

export type Child = ChildProcess

const OUTPUT_BYTES = 64 * 1024 * 1024
const STDERR_CHARACTERS = 64 * 1024
const GRACE_MS = 2000

/**
 * Runs a program to its end. Whatever its exit, that is an outcome: this throws only if the program cannot be started
 * or the signal aborts. Stopping it stops its whole process group, unless `detached` is false. A program that
 * is given by name is not looked for where agents write.
 */
export async function execute(program: string, args: string[], execution: Execution): Promise<Outcome> {
  const { cwd, env, detached = true, timeoutSeconds, input, signal, maxBytes = OUTPUT_BYTES } = execution
  signal?.throwIfAborted()
  const child = startPiped(program, args, { cwd, env: program.includes('/') ? env : withOwnPath(env), detached })
  if (child.pid === undefined) throw (await once(child, 'error'))[0]

  let stopped: Outcome['stopped'] = null
  let ending: Promise<void> | undefined
  const stop = (reason: Outcome['stopped']) => {
    stopped ??= reason
    ending ??= end(child, detached)
  }
  const chunks: Buffer[] = []
  let bytes = 0
  child.stdout.on('data', (chunk: Buffer) => {
    if (bytes <= maxBytes) chunks.push(chunk)
    bytes += chunk.length
    if (bytes > maxBytes) stop('output')
  })
  let stderr = ''
  child.stderr.setEncoding('utf8').on('data', (chunk: string) => {
    stderr = (stderr + chunk).slice(-STDERR_CHARACTERS)
  })
  // Its exit says why it did not read.
  child.stdin.on('error', () => undefined).end(input)

  const cancel = () => stop(null)
  const timer = setTimeout(stop, timeoutSeconds * 1000, 'timeout')
  signal?.addEventListener('abort', cancel)
  try {
    await once(child, 'close')
    await ending
  } finally {
    clearTimeout(timer)
    signal?.removeEventListener('abort', cancel)
  }
  signal?.throwIfAborted()
  return { code: child.exitCode, signal: child.signalCode, stdout: Buffer.concat(chunks).toString(), stderr, stopped }
}

/** SIGTERM comes first, since git removes its locks on that. */
async function end(child: ChildProcessWithoutNullStreams, isGroup: boolean): Promise<void> {
  const send = (signal: NodeJS.Signals) =>
    isGroup ? signalProcess(-(child.pid as number), signal) : child.kill(signal)
  send('SIGTERM')
  await once(child, 'close', { signal: AbortSignal.timeout(GRACE_MS) }).catch(() => undefined)
  send('SIGKILL')
  // A process that left the group could hold the pipes open for ever.
  child.stdout.destroy()
  child.stderr.destroy()
}

/** Why a program failed, in its own words if it had any. */
export function failureOf({ code, signal, stdout, stderr, stopped }: Outcome): string {
  if (stopped) return stopped === 'timeout' ? 'it took too long' : 'it printed too much'
  return stderr || stdout || `it ended with ${signal ?? code}`
}

/** Starts a program that the caller talks to and ends. A failure to start is the child's `error` event. */
export function startPiped(program: string, args: string[], launch: Launch): ChildProcessWithoutNullStreams {
  return spawn(program, args, launch)
}

/** The same with other streams than pipes: `inherit` gives it our terminal, and `ignore` nothing. */
export function start(program: string, args: string[], launch: Launch & { stdio: StdioOptions }): Child {
  return spawn(program, args, launch)
}

/** The exit code as a shell would give it. Throws if the program could not be started. */
export async function exitCodeOf(child: Child): Promise<number> {
  const [code, signal] = (await once(child, 'exit')) as [number | null, NodeJS.Signals]
  return code ?? 128 + constants.signals[signal]
}

/** Gives our terminal to a program that a person talks to, and does nothing else until that ends. */
export function runInForeground(program: string, args: string[], { cwd, env }: Launch): number | null {
  const { status, error } = spawnSync(program, args, { cwd, env, stdio: 'inherit' })
  if (error) throw error
  return status
}

export function signalProcess(pid: number, signal: NodeJS.Signals): void {
  try {
    process.kill(pid, signal)
  } catch {
    // It has ended by itself, which is what we wanted.
  }
}
