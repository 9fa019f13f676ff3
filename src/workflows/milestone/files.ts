import { short } from '../../forges/rules.ts'
import { count, oneLine, storable } from '../../lib/text.ts'
import type { Evidence } from '../../protocol/features/runs/evidence.ts'
import { describeChanges } from '../../protocol/features/runs/report.ts'
import { closeWorktree, commandsFor, openWorktree, type Use } from '../../runner/worktrees/index.ts'
import { gatherEvidence, unmetChecks } from '../../workspace/checks/gate.ts'
import { diffOf, patchWithin } from '../../workspace/diff/diff.ts'
import { commitAt, git, isAncestor } from '../../workspace/git/git.ts'
import { applyChange, mergeCommits } from '../../workspace/worktree/merges.ts'
import { commitOf, commitTree } from '../../workspace/worktree/trees.ts'
import { worktreePath } from '../../workspace/worktree/worktrees.ts'
import { bullets, results } from '../engine/briefs.ts'
import { textOf } from './board.ts'
import { type IssueJob, known, settingsOf, tipOf } from './context.ts'
import { setback } from './issue.ts'
import type { IssueEvent } from './state.ts'

// A milestone's effects on disk. Each is safe to repeat from any point.

const LISTED = 20

export function useOf({ machine, link, setup, state, signal }: IssueJob): Use {
  return { machine, origin: setup.checkout, permissions: state.settings.permissions, signal, workflow: link.id }
}

const nameOf = ({ names, issue }: IssueJob) => names.channel(issue.number).slice(1)

export async function openIssueWorktree(job: IssueJob, from: string): Promise<{ root: string; cwd: string }> {
  const { setup, names, issue } = job
  const { root, cwd } = await openWorktree(useOf(job), nameOf(job), {
    branch: names.branch(issue.number),
    base: setup.base,
    from,
  })
  return { root, cwd }
}

/** Gives the ref that holds whatever only the worktree had. */
export async function closeIssueWorktree(job: IssueJob, isMerged: boolean): Promise<string | null> {
  const { checkout } = job.setup
  const { root } = await worktreePath(checkout, job.machine.project(checkout).worktrees, nameOf(job))
  const ref = await closeWorktree(useOf(job), root)
  // No local branch holds a head that was squashed, or merged on GitHub, but it is not lost.
  if (!ref || !isMerged || (await commitAt(checkout, ref)) !== job.issue.pushed) return ref
  await git(checkout, 'update-ref', '-d', ref)
  return null
}

/** The evidence gate. Exactly the tree that passed it is committed. */
export async function check(job: IssueJob): Promise<IssueEvent> {
  const { setup, state, issue } = job
  const { root } = known(issue.workspace)
  const commands = state.settings.checks
  const since = await git(
    root,
    'merge-base',
    await tipOf(job, setup.base),
    'HEAD',
    ...(issue.merging ? [issue.merging] : []),
  )
  const { evidence } = await gatherEvidence({ run: commandsFor(useOf(job)), commands, root }, since)
  const obstacles = obstaclesIn(commands, evidence, issue.merging !== null)
  if (obstacles.length > 0) {
    const failed = evidence.checks.filter(({ exitCode }) => exitCode !== 0)
    const details = `${bullets(obstacles)}\n\n${results(failed, false)}`
    return { type: 'gate-shut', setback: setback(oneLine(obstacles[0] ?? '', 200).replace(/\.$/, ''), details) }
  }
  const head = await commit(job, evidence.tree)
  const concerns = evidence.concerns.slice(0, LISTED).map(({ text }) => oneLine(text, 200))
  const passed = commands.length > 0 ? `${count(commands.length, 'check')} passed on` : 'There is no check to run on'
  return {
    type: 'gated',
    gated: { head, since, concerns },
    words: `${passed} ${short(head)}: ${describeChanges(evidence.changes)}.`,
  }
}

/** Other concerns are for the reviewer to weigh, and so are markers that no merge of ours has left. */
function obstaclesIn(commands: string[], { tree, checks, unstable, concerns }: Evidence, isMerge: boolean): string[] {
  return [
    ...concerns
      .filter(({ kind }) => kind === 'empty-diff' || (isMerge && kind === 'conflict-markers'))
      .map(({ text }) => text),
    ...(unstable.length > 0
      ? [`the checks keep changing ${unstable.join(', ')}`]
      : unmetChecks(commands, tree, checks)),
  ]
}

async function commit({ setup, names, issue }: IssueJob, tree: string): Promise<string> {
  const { number, merging, summary } = issue
  const { root } = known(issue.workspace)
  const branch = names.branch(number)
  const ref = `refs/heads/${branch}`
  const tip = await git(root, 'rev-parse', ref)
  if (merging && !(await isAncestor(root, merging, tip))) {
    const isAhead = await isAncestor(root, tip, merging)
    const merge = isAhead
      ? merging
      : await commitOf(root, tree, [tip, merging], `Merge ${short(merging)} into ${branch}\n`)
    await git(root, 'update-ref', ref, merge, tip)
  }
  return commitTree(
    root,
    branch,
    tree,
    `${oneLine(textOf(setup, issue).title, 72)}\n\n${summary}\n\nBullpen-Issue: ${number}\n`,
  )
}

/** Puts a merge into the files, with git's markers where it conflicts. Nothing is committed before the gate. */
export async function update({ issue }: IssueJob, theirs: string): Promise<IssueEvent> {
  const { root } = known(issue.workspace)
  const { head } = known(issue.gated)
  const { tree, conflicts } = await mergeCommits(root, head, theirs)
  const more = await applyChange(root, await git(root, 'rev-parse', `${head}^{tree}`), tree)
  return { type: 'updated', conflicts: [...new Set([...conflicts, ...more])].slice(0, LISTED) }
}

/** The change that passed the gate, from the commits and not from the files. */
export async function patchOf(job: IssueJob): Promise<string> {
  const { since, head } = known(job.issue.gated)
  return storable(patchWithin(await diffOf(job.setup.checkout, since, head), settingsOf(job).runDiffCharacters))
}
