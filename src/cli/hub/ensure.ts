import { configuredUrl } from '../shell/connect.ts'
import type { Shell } from '../shell/shell.ts'
import { up } from './background.ts'

/** Starts this home's hub, unless commands are meant for another. */
export async function ensureHub(shell: Shell): Promise<void> {
  if (shell.env.BULLPEN_SESSION || (await configuredUrl(shell))) return
  if ((await up(shell)).started) shell.note('Started the hub. `bullpen down` stops it.')
}
