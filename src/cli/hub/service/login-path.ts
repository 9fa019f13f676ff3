import { createInterface } from 'node:readline'
import type { Readable } from 'node:stream'
import type { Env } from '../../../config/home.ts'
import { within } from '../../../lib/signals.ts'
import { start } from '../../../workspace/exec/exec.ts'

const BARE_PATH = '/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin'
const MARK = 'BULLPEN-LOGIN-PATH'
const PATIENCE_MS = 15_000

/**
 * The PATH that a new terminal would have, or undefined if the shell does not say. The shell is interactive, because
 * version managers load in its rc file, and starts from a bare PATH, so that nothing of this terminal's own stays in it.
 */
export async function loginPath(env: Env): Promise<string | undefined> {
  // Without a session of its own, an interactive shell would take over our terminal.
  const child = start(env.SHELL || '/bin/sh', ['-i', '-l', '-c', `echo; echo ${MARK}; printenv PATH`], {
    env: { ...env, PATH: BARE_PATH },
    stdio: ['ignore', 'pipe', 'ignore'],
    detached: true,
  })
  const stdout = child.stdout as Readable
  const failed = new Promise<undefined>((resolve) => child.on('error', () => resolve(undefined)))
  try {
    return await within(PATIENCE_MS, Promise.race([lineAfterMark(stdout), failed]))
  } finally {
    stdout.destroy()
    if (child.pid) child.kill('SIGKILL')
  }
}

/** A profile may print anything before it, and may leave a program running that never closes the pipe. */
async function lineAfterMark(input: NodeJS.ReadableStream): Promise<string | undefined> {
  let isNext = false
  for await (const line of createInterface({ input })) {
    if (isNext) return line
    isNext = line.endsWith(MARK)
  }
  return undefined
}
