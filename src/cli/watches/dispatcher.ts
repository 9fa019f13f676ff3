import { realpathSync } from 'node:fs'
import { loadProjectSettings } from '../../config/settings.ts'
import { dispatcherSetup } from '../../forges/index.ts'
import { toName } from '../../protocol/core/names.ts'
import { wantedName } from '../../protocol/core/project-names.ts'
import { ensureHub } from '../hub/ensure.ts'
import type { Shell } from '../shell/shell.ts'

/** Gives a command to the dispatcher of the project that we are in, which an owner's command first makes. */
export async function commandDispatcher(shell: Shell, text: string, on: string | undefined): Promise<void> {
  const { root, settings, warnings } = loadProjectSettings(shell.home, shell.env, realpathSync(shell.cwd))
  shell.warn(warnings)
  if (!shell.env.BULLPEN_TOKEN) await ensureHub(shell)

  const name = wantedName({ root, settings })
  const { me } = await shell.call('hub.info', {})
  const { project } =
    me.role === 'owner'
      ? await shell.call('dispatchers.ensure', { root, name, setup: dispatcherSetup(settings), on })
      : { project: toName(name, 'project') }
  if (project !== toName(name, 'project')) shell.note(`This hub knows the project as "${project}".`)
  shell.result(await shell.call('dispatchers.command', { project, text }), ({ reply }) => reply)
}
