import type { Env } from '../../config/home.ts'
import { within } from '../../lib/signals.ts'
import { exitCodeOf, start } from '../../workspace/exec/exec.ts'
import { withOwnPath } from '../../workspace/exec/own-path.ts'

/** An opener that has not failed by then is a browser that stays in the foreground. */
const OPENER_PATIENCE_MS = 1000

/** Opens a URL or a file, and says whether a browser could be started. */
export async function openInBrowser(env: Env, target: string): Promise<boolean> {
  const hasDesktop = env.DISPLAY || env.WAYLAND_DISPLAY
  const opener = env.BROWSER || (process.platform === 'darwin' ? 'open' : hasDesktop && 'xdg-open')
  if (!opener) return false
  const child = start(opener, [target], { env: withOwnPath(env), stdio: 'ignore', detached: true })
  child.unref()
  const succeeded = exitCodeOf(child).then(
    (exitCode) => exitCode === 0,
    () => false,
  )
  return (await within(OPENER_PATIENCE_MS, succeeded)) ?? true
}
