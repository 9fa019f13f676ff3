import { join } from 'node:path'
import { short } from '../../forges/rules.ts'
import { count, oneLine, storable } from '../../lib/text.ts'
import type { Evidence } from '../../protocol/features/runs/evidence.ts'
import { describeChanges } from '../../protocol/features/runs/report.ts'
import {
  closeWorktree,
  commandsFor,
  ensureSetUp,
  openWorktree,
  reviveWorktree,
  type Use,
} from '../../runner/worktrees/index.ts'
import { type Footing, footingOf, treeOf } from '../../workspace/change/footing.ts'
import { takeInBase } from '../../workspace/change/take-in.ts'
import { isStyleCheck } from '../../workspace/checks/detect.ts'
import { gatherEvidence, unmetChecks } from '../../workspace/checks/gate.ts'
import { commitsOf } from '../../workspace/commit/history.ts'
import { commitWork, hasSecretInHistory } from '../../workspace/commit/work.ts'
import { diffOf, patchWithin } from '../../workspace/diff/diff.ts'
import { askGit, commitAt, git, isAncestor } from '../../workspace/git/git.ts'
import { placeOf } from '../../workspace/git/private/places.ts'
import { baseOf, setBase } from '../../workspace/worktree/base.ts'
import { applyChange, mergeCommits } from '../../workspace/worktree/merges.ts'
import { snapshot } from '../../workspace/worktree/trees.ts'
import { worktreePath } from '../../workspace/worktree/worktrees.ts'
import { admit } from '../change/gate.ts'
import { checkCommit, keepingPasses, markAsSetUp } from '../change/passes.ts'
import { stopServing } from '../change/servers.ts'
import { setback } from '../change/setback.ts'
import { patchIdFor } from '../change/steps.ts'
import { bullets, results } from '../engine/briefs.ts'
import { textOf } from './board.ts'
import { branchOf, type IssueJob, known, settingsOf, tipOf } from './context.ts'
import type { IssueEvent, IssueState } from './state.ts'

// A milestone's effects on disk. Each is safe to repeat from any point.

const LISTED = 20

export function useOf({ machine, link, setup, state, signal }: IssueJob): Use {
  const origin = join(setup.checkout, setup.settings.checksIn)
  return { machine, origin, project: setup.root, permissions: state.settings.permissions, signal, workflow: link.id }
}

const nameOf = ({ names, issue }: IssueJob) => names.channel(issue.number).slice(1)

export async function openIssueWorktree(job: IssueJob, from: string): Promise<NonNullable<IssueState['workspace']>> {
  const start = { branch: branchOf(job), base: job.setup.base, from }
  const { root, cwd, branch } = await openWorktree(useOf(job), nameOf(job), start)
  // It may go on from an earlier pull request, which is all its own work.
  const since = await git(root, 'merge-base', 'HEAD', await tipOf(job, job.setup.base))
  await setBase(root, branch, { name: job.setup.base, since })
  markAsSetUp(root)
  return { root, cwd, branch }
}

/** A worktree that was deleted, or whose repository has moved, is made again. */
export async function revive(job: IssueJob): Promise<void> {
  const { workspace } = job.issue
  if (!workspace || placeOf(workspace.root)) return
  await reviveWorktree(useOf(job), workspace.root, job.setup.base)
  await ensureSetUp(useOf(job), workspace.root)
}

/** Gives the ref that holds whatever only the worktree had. */
export async function closeIssueWorktree(job: IssueJob, isMerged: boolean): Promise<string | null> {
  const { checkout, root: project } = job.setup
  const { root } =
    job.issue.workspace ?? (await worktreePath(checkout, job.machine.project(project).worktrees, nameOf(job)))
  await stopServing(job.machine, root)
  const ref = await closeWorktree(useOf(job), root)
  // No local branch holds a head that was merged on GitHub, but it is not lost.
  if (!ref || !isMerged || (await commitAt(checkout, ref)) !== job.issue.pushed) return ref
  await git(checkout, 'update-ref', '-d', ref)
  return null
}

/** 0.1.0 kept the base in the milestone's state alone. Whoever looked at the change first would have to guess it. */
export async function recordBase(job: IssueJob): Promise<void> {
  const { setup, issue } = job
  const branch = branchOf(job)
  if (!issue.workspace || (await baseOf(setup.checkout, branch))) return
  const since =
    issue.gated?.since ??
    (await askGit(setup.checkout, 'merge-base', `refs/heads/${branch}`, await tipOf(job, setup.base)))
  if (since) await setBase(setup.checkout, branch, { name: setup.base, since })
}

/** How the issue's worktree stands to the forge's newest commit of the base. */
export async function footingIn(job: IssueJob): Promise<Footing> {
  const { setup, issue } = job
  const [{ root }, branch] = [known(issue.workspace), branchOf(job)]
  // This fetches it.
  await tipOf(job, setup.base)
  return footingOf({ root, branch, origin: setup.checkout, onForge: setup.repo !== null })
}

/** Whether the worktree has anything but what passed the gate. */
export async function isEdited({ issue }: IssueJob): Promise<boolean> {
  const [{ root }, { head, patchId }] = [known(issue.workspace), known(issue.gated)]
  return patchId === undefined || (await snapshot(root)) !== (await treeOf(root, head))
}

/** The gate. Exactly the tree that passed it is committed. */
export async function check(job: IssueJob): Promise<IssueEvent> {
  const { setup, state, issue } = job
  const { merging, pushed, number } = issue
  const footing = await footingIn(job)
  const { root, branch, tip } = footing
  const since = merging ? await git(root, 'merge-base', tip, 'HEAD', merging) : footing.since
  const use = useOf(job)
  await ensureSetUp(use, root)
  const written = issue.commitMessage || `${oneLine(textOf(setup, issue).title, 72)}\n\n${issue.summary}`
  const admitted = await admit(use, { ...footing, since }, `${written}\n\nBullpen-Issue: ${number}\n`)
  if ('setback' in admitted) return { type: 'gate-shut', ...admitted }

  const directory = setup.settings.checksIn
  const checks = { run: commandsFor(use), commands: state.settings.checks, root, cwd: join(root, directory) }
  const { evidence } = await keepingPasses(
    use,
    { root, directory },
    () => gatherEvidence(checks, since),
    (all) => all.evidence,
  )
  const excused = await failingBefore(job, since, evidence)
  const commands = checks.commands.filter((command) => !excused.includes(command))
  await job.link.hub('changes.note', {
    root,
    description: issue.description,
    checks: evidence.checks.map((one) => ({ ...one, excused: excused.includes(one.command) })),
  })
  const obstacles = obstaclesIn(commands, evidence)
  if (obstacles.length > 0) {
    const failed = evidence.checks.filter(({ command, exitCode }) => exitCode !== 0 && commands.includes(command))
    const details = `${bullets(obstacles)}\n\n${results(failed, false)}`
    return { type: 'gate-shut', setback: setback(oneLine(obstacles[0] ?? '', 200).replace(/\.$/, ''), details) }
  }

  // Before the commit, since a later one could not take a secret out of what is pushed.
  const found = evidence.concerns.flatMap(({ kind, text }) =>
    kind === 'secret' && !issue.passedSecrets?.includes(text) ? text : [],
  )
  if (found.length > 0) return { type: 'secret', found }

  const keep = [tip, pushed, merging].filter((commit) => commit !== null)
  // Someone else's commit on the branch is not the worker's to replace.
  const authors =
    issue.rewords && !merging ? (await commitsOf(root, 'HEAD', [since])).map(({ author }) => author.email) : []
  const asOne = new Set(authors).size === 1
  // A secret that the worker committed and then took out would be pushed with its history.
  const squashes = !asOne && (await hasSecretInHistory(root, [since, ...keep]))
  const onto = squashes && pushed && (await isAncestor(root, pushed, 'HEAD')) ? pushed : undefined
  const head = await commitWork(root, {
    asOne: asOne || squashes,
    onto,
    branch,
    tree: evidence.tree,
    message: admitted.message,
    since,
    keep,
    ...(merging && { merging }),
  })
  const patchId = await patchIdFor(
    await footingOf({ root, branch, origin: setup.checkout, onForge: setup.repo !== null }),
    head,
  )
  const before = excused.map((command) => `\`${command}\` fails, as it did before the work began.`)
  const concerns = [...before, ...evidence.concerns.slice(0, LISTED).map(({ text }) => oneLine(text, 200))]
  const passed = commands.length > 0 ? `${count(commands.length, 'check')} passed on` : 'There is no check to run on'
  const words = [`${passed} ${short(head)}: ${describeChanges(evidence.changes)}.`, ...before].join(' ')
  return {
    type: 'gated',
    gated: { head, patchId, since, concerns, isUnverified: commands.length === 0 },
    words,
    isRebuilt: asOne,
  }
}

/** The detected lint and type checks that fail now, and failed on the base as well. */
async function failingBefore(job: IssueJob, since: string, { checks }: Evidence): Promise<string[]> {
  const failed = settingsOf(job).checks
    ? []
    : checks.filter(({ command, exitCode }) => exitCode !== 0 && isStyleCheck(command))
  const before = await checkCommit(
    useOf(job),
    since,
    failed.map(({ command }) => ({ command, directory: job.setup.settings.checksIn })),
  )
  return before.flatMap(({ command, exitCode }) => (exitCode === 0 ? [] : command))
}

/** Other concerns are for the reviewer to weigh. */
function obstaclesIn(commands: string[], { tree, checks, unstable, concerns }: Evidence): string[] {
  return [
    ...concerns.filter(({ kind }) => kind === 'empty-diff').map(({ text }) => text),
    ...(unstable.length > 0
      ? [`the checks keep changing ${unstable.join(', ')}`]
      : unmetChecks(commands, tree, checks)),
  ]
}

/** Puts a merge into the files, with git's markers where it conflicts. Nothing is committed before the gate. */
export async function update(job: IssueJob, theirs: string): Promise<IssueEvent> {
  const footing = await footingIn(job)
  const { root, tip } = footing
  const { head, since } = known(job.issue.gated)
  if (!(await isAncestor(root, since, tip))) {
    const taken = await takeInBase(footing, 'always')
    return { type: 'updated', conflicts: 'files' in taken ? taken.files.slice(0, LISTED) : [], isRebuilt: true }
  }
  const { tree, conflicts } = await mergeCommits(root, head, theirs)
  const more = await applyChange(root, await treeOf(root, head), tree)
  return { type: 'updated', conflicts: [...new Set([...conflicts, ...more])].slice(0, LISTED) }
}

/** The change that passed the gate, from the commits and not from the files. */
export async function patchOf(job: IssueJob): Promise<string> {
  const { since, head } = known(job.issue.gated)
  return storable(patchWithin(await diffOf(job.setup.checkout, since, head), settingsOf(job).runDiffCharacters))
}
