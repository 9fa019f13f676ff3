import { guardedPaths } from '../../config/home.ts'
import { keepWorkspacesIn } from '../../workspace/exec/own-path.ts'
import { type Confine, confineGitCommandsWith } from '../../workspace/git/drivers.ts'
import { homeOf } from '../../workspace/paths.ts'
import type { Shell } from './shell.ts'

/** Keeps what this process starts for itself from running anything that an agent wrote. */
export function guardOwnPrograms(shell: Shell): void {
  const { home, env } = shell
  keepWorkspacesIn({ file: home.workspaces, always: [home.worktrees, home.caches], home: homeOf(env) })
  // Few repositories have a filter or a merge driver, so nothing is loaded until one does.
  let confine: Promise<Confine> | undefined
  confineGitCommandsWith(async (...driver) => {
    confine ??= confinementFor(shell)
    return (await confine)(...driver)
  })
}

async function confinementFor(shell: Shell): Promise<Confine> {
  const { home, env } = shell
  const [{ driverConfinement }, { Grants }, { loadProjectSettings }, { hubUrl }] = await Promise.all([
    import('../../runner/sandbox/git-drivers.ts'),
    import('../../runner/machine/grants.ts'),
    import('../../config/settings.ts'),
    import('./connect.ts'),
  ])
  const grants = async () => new Grants(await shell.client(), await hubUrl(shell))
  return driverConfinement({
    env,
    ...guardedPaths(home),
    project: (directory) => loadProjectSettings(home, env, directory),
    grants: () => grants().catch(() => undefined),
  })
}
