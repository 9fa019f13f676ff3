import { z } from 'zod'
import type { SessionOptions } from '../harness.ts'
import type { AppServer } from './app-server.ts'
import type { UserConfig } from './wire.ts'

const Ran = z.object({ exitCode: z.number() })

/** It hides nothing, so a thread opens under it with no sandbox. A writable one would mark the project trusted. */
export const PLAIN_PROFILE = ':read-only'

/**
 * Whether Codex has to do without its sandbox, and ask about everything instead. It brings its own bubblewrap, so its
 * sandbox may work where ours does not. Where that fails too, it cannot even open a thread under our profiles.
 */
export async function lacksSandbox(
  server: Pick<AppServer, 'ask'>,
  { sandbox, cwd }: Pick<SessionOptions, 'sandbox' | 'cwd'>,
  user: UserConfig,
) {
  // A profile of the user's own is never dropped.
  if (sandbox || user.permissions?.[user.default_permissions ?? '']) return false
  const probe = { command: ['/bin/sh', '-c', ':'], cwd, sandboxPolicy: { type: 'readOnly' } }
  const ran = await server.ask('command/exec', probe, Ran).catch(() => undefined)
  return ran?.exitCode !== 0
}
