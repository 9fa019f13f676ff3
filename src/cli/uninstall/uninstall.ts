import { chmodSync, existsSync, readdirSync, readFileSync, rmdirSync, rmSync } from 'node:fs'
import { dirname, join, relative, sep } from 'node:path'
import type { Home } from '../../config/home.ts'
import { orUndefined } from '../../lib/or-undefined.ts'
import { BullpenError, explain } from '../../protocol/core/errors.ts'
import { Settings } from '../../protocol/settings.ts'
import { tryLock } from '../../store/lock.ts'
import { applyEdits } from '../../terminal/setup/edit.ts'
import { Processes } from '../../workspace/exec/processes.ts'
import { git } from '../../workspace/git/git.ts'
import { readRecord } from '../../workspace/git/private/places.ts'
import { presentPath } from '../../workspace/worktree/moves.ts'
import { listWorktrees, removeWorktree, savedRef, saveWork, workIn } from '../../workspace/worktree/removal.ts'
import { down, runningHub } from '../hub/background.ts'
import { installedService, removeService } from '../hub/service/install.ts'
import { projectAt } from '../projects/project.ts'
import { localClient } from '../shell/connect.ts'
import type { Shell } from '../shell/shell.ts'
import { setupEdits } from '../terminal/setup.ts'
import { paneFile } from '../terminal/spawned.ts'

export interface Uninstalled {
  dryRun: boolean
  done: string[]
  /** What is still there, and why. */
  remains: string[]
  /** Whether something that was asked for could not be done. */
  incomplete: boolean
}

/** One thing to undo. It is described first, so that a dry run can stop there. */
interface Step {
  text: string
  run(): unknown
  leaves?: string | undefined
}

export async function uninstall(shell: Shell, { purge = false, dryRun = false }): Promise<Uninstalled> {
  shell.assertPerson('uninstall Bullpen')
  const { home } = shell
  const report: Uninstalled = { dryRun, done: [], remains: [], incomplete: false }
  async function carryOut(plan: () => Step[] | Promise<Step[]>): Promise<void> {
    try {
      for (const { text, run, leaves } of await plan()) {
        if (!dryRun) await run()
        report.done.push(text)
        if (leaves) report.remains.push(leaves)
      }
    } catch (error) {
      report.incomplete = true
      report.remains.push(explain(error))
    }
  }

  await carryOut(() => stopping(shell))
  for (const harness of ['claude', 'codex'] as const) await carryOut(() => reversingSetup(shell, harness))
  // An agent that is still running could be writing to its worktree.
  const mayRemove = purge && !report.incomplete
  for (const root of listWorktrees(home.worktrees)) await carryOut(() => leaving(shell, root, mayRemove))
  if (purge && !report.incomplete) await carryOut(() => purging(shell))
  else if (existsSync(home.root))
    report.remains.push(`${home.root} has the team's record and memory; --purge deletes it.`)
  report.remains.push("Each project's .bullpen/ directory, and any PostgreSQL database.")
  report.remains.push('The program itself: `npm uninstall -g bullpen-agents`.')
  return report
}

async function stopping(shell: Shell): Promise<Step[]> {
  const { home } = shell
  const hub = await runningHub(home)
  const service = installedService(shell)
  const steps = [
    ...(hub ? await stoppingTerminals(shell, hub.url) : []),
    service && { text: `Remove the service ${service.file}.`, run: () => removeService(shell, service) },
    hub && { text: `Stop the hub (pid ${hub.pid}) and its agents.`, run: () => down(shell) },
    existsSync(home.processes) && { text: 'End any process that a runner left behind.', run: () => endLeftovers(home) },
  ]
  return steps.filter((step) => typeof step === 'object')
}

/** Agents in tmux outlive their hub. On a shared store, those of other machines are not ours to stop. */
async function stoppingTerminals(shell: Shell, url: string): Promise<Step[]> {
  const client = localClient(shell.home, url)
  const inTmux = (await client.call('hosts.terminals', {})).filter(({ kind }) => kind === 'spawned')
  const agents = (await client.call('agents.list', {})).filter(({ id }) =>
    inTmux.some(({ memberId }) => memberId === id),
  )
  return agents
    .filter(({ id }) => existsSync(paneFile(shell, id)))
    .map(({ name }) => ({ text: `Stop ${name}, in tmux.`, run: () => client.call('agents.stop', { name }) }))
}

async function endLeftovers(home: Home): Promise<void> {
  const unlock = tryLock(home.runnerLock)
  if (!unlock) throw new BullpenError('conflict', '`bullpen runner` is still running.', 'Stop it, and uninstall again.')
  await new Processes(home.processes, Settings.parse({}).stopGraceSeconds).endLeftovers().finally(unlock)
}

/** What another home has set up is left alone. */
function reversingSetup(shell: Shell, harness: 'claude' | 'codex'): Step[] {
  const isOurs = (path: string) => existsSync(path) && readFileSync(path, 'utf8').includes(shell.home.launcher)
  const edits = setupEdits(shell, harness).filter(({ path }) => isOurs(path))
  const files = applyEdits(edits, true)
  return files.length > 0 ? [{ text: `Take Bullpen out of ${files.join(' and ')}.`, run: () => applyEdits(edits) }] : []
}

async function leaving(shell: Shell, root: string, remove: boolean): Promise<Step[]> {
  // This repairs a worktree whose repository has moved to where it can be found.
  const origin = presentPath(shell.home.worktrees, readRecord(root, 'origin') || root)
  const { dirty, unmerged } = await workIn(root)
  const repository = await git(root, 'rev-parse', '--path-format=absolute', '--git-common-dir')
  const leaves = `${savedRef(root)} in ${repository} has unmerged work.`
  return [
    ...(dirty || unmerged ? [{ text: `Save the work in ${root}.`, run: () => saveWork(root), leaves }] : []),
    ...(remove
      ? [
          {
            text: `Remove the worktree ${root}.`,
            run: () => removeWorktree(repository, root),
            leaves: notTornDown(shell, origin, root),
          },
        ]
      : []),
  ]
}

/** With no hub, nothing can ask for a sandbox's grants. */
function notTornDown(shell: Shell, origin: string, root: string): string | undefined {
  try {
    const command = projectAt(shell, origin).settings.worktreeTeardown
    return command && `Whatever \`${command}\` would have torn down for ${root}.`
  } catch {
    // Broken settings must not keep anyone from uninstalling.
    return undefined
  }
}

/** Only what Bullpen puts there: BULLPEN_HOME may name a directory that holds other things. */
function purging({ home, env }: Shell): Step[] {
  const { root, ...paths } = home
  if (!existsSync(root)) return []
  // Names such as bin and logs are Bullpen's only in a directory that it has made its own.
  if (root === env.HOME || !existsSync(dirname(home.ownerCredential))) {
    throw new BullpenError('conflict', `${root} is not Bullpen's alone, so nothing in it was deleted.`)
  }
  const ours = new Set(Object.values(paths).map((path) => relative(root, path).split(sep)[0]))
  const entries = readdirSync(root)
  const others = entries.filter((name) => !ours.has(name))
  const run = () => {
    // Attachments lie in a directory that cannot be listed.
    orUndefined(() => chmodSync(join(root, 'run', 'files'), 0o700))
    for (const name of entries) if (ours.has(name)) rmSync(join(root, name), { recursive: true, force: true })
    if (others.length === 0) rmdirSync(root)
  }
  const leaves = others.length > 0 ? `${root} still has what is not Bullpen's: ${others.join(', ')}.` : undefined
  return [{ text: `Delete the team's record, memory and settings in ${root}.`, run, leaves }]
}

export function showUninstalled({ dryRun, done, remains }: Uninstalled): string {
  const list = (heading: string, items: string[]) => [heading, ...items.map((item) => `  ${item}`)].join('\n')
  const steps = done.length > 0 ? list(dryRun ? 'It would:' : 'Done:', done) : 'There is nothing to undo.'
  return `${steps}\n\n${list(dryRun ? 'What would remain:' : 'What remains:', remains)}`
}
