import { realpathSync } from 'node:fs'
import { dispatcherSetup } from '../../forges/index.ts'
import { toName } from '../../protocol/core/names.ts'
import { ensureHub } from '../hub/background.ts'
import { projectAt } from '../projects/project.ts'
import type { Shell } from '../shell/shell.ts'

/** Gives a command to the dispatcher of the project that we are in, which an owner's command first makes. */
export async function commandDispatcher(shell: Shell, text: string, on: string | undefined): Promise<void> {
  const { project: here, settings, warnings } = projectAt(shell, realpathSync(shell.cwd))
  shell.warn(warnings)
  if (!shell.env.BULLPEN_TOKEN) await ensureHub(shell)

  const wanted = toName(here.name, 'project')
  const { me } = await shell.call('hub.info', {})
  const { project } =
    me.role === 'owner'
      ? await shell.call('dispatchers.ensure', { ...here, setup: dispatcherSetup(settings), on })
      : { project: wanted }
  if (project !== wanted) shell.note(`This hub knows the project as "${project}".`)
  await shell.show('dispatchers.command', { project, text }, ({ reply }) => reply)
}
