import { dirname } from 'node:path'
import { guardedPaths } from '../../src/config/home.ts'
import { loadProjectSettings } from '../../src/config/settings.ts'
import { Grants } from '../../src/runner/machine/grants.ts'
import { commandsFor, openWorktree } from '../../src/runner/worktrees/index.ts'
import { Processes } from '../../src/workspace/exec/processes.ts'
import { temporaryDirectory, writeFiles } from './files.ts'
import { runRig } from './runs.ts'

/** A hub, a runner and a repository, and the terms on which a run would open worktrees there, in the real sandbox. */
export async function useRig({ files = {}, env: more = {}, home: homeFiles = {} } = {}) {
  const rig = await runRig({ files, env: more })
  const { home } = rig.runner
  const env = { PATH: '/usr/bin:/bin', HOME: writeFiles(dirname(home.root), homeFiles), ...more }
  const warnings = []
  const machine = {
    env,
    log: { warn: ({ err }) => warnings.push(err.message) },
    processes: new Processes(temporaryDirectory(), 1),
    project: (cwd: string) => loadProjectSettings(home, env, cwd),
    grants: new Grants(rig.alice.client, 'http://127.0.0.1:1'),
    ...guardedPaths(home),
  }
  const use = { machine, origin: rig.repo.root, permissions: 'edits', signal: new AbortController().signal }
  /** Runs a script as a check, and gives what it printed. */
  async function sh(script: string, cwd: string) {
    const { exitCode, output } = await commandsFor(use)(`set -e; ${script}`, cwd)
    if (exitCode !== 0) throw new Error(`${script}: ${output}`)
    return output
  }
  rig.repo.git('config', 'user.name', 'Alice')
  rig.repo.git('config', 'user.email', 'alice@example.com')
  return {
    ...rig,
    home,
    env,
    machine,
    warnings,
    use,
    sh,
    open: (name = 'task', start = {}) => openWorktree(use, name, start),
  }
}
