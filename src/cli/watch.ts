import { realpathSync } from 'node:fs'
import { basename } from 'node:path'
import { loadProjectSettings } from '../config/settings.ts'
import { dispatcherSetup } from '../protocol/forge-choice.ts'
import { toName } from '../protocol/names.ts'
import { up } from './background.ts'
import { configuredUrl } from './connect.ts'
import type { Shell } from './shell.ts'

/** Gives a command to the dispatcher of the project that we are in, which an owner's command first makes. */
export async function commandDispatcher(shell: Shell, text: string, runner: string | undefined): Promise<void> {
  const { root, settings, warnings } = loadProjectSettings(shell.home, shell.env, realpathSync(shell.cwd))
  shell.warn(warnings)
  const isOwnHub = !shell.env.BULLPEN_SESSION && !shell.env.BULLPEN_TOKEN && !(await configuredUrl(shell))
  if (isOwnHub && (await up(shell)).started) shell.note('Started the hub.')

  const name = settings.project ?? basename(root)
  const { me } = await shell.call('hub.info', {})
  const { project } =
    me.role === 'owner'
      ? await shell.call('dispatchers.ensure', { root, name, setup: dispatcherSetup(settings), runner })
      : { project: toName(name, 'project') }
  if (project !== toName(name, 'project')) shell.note(`This hub knows the project as "${project}".`)
  shell.result(await shell.call('dispatchers.command', { project, text }), ({ reply }) => reply)
}
