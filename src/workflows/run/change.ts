import { relative } from 'node:path'
import type { ChangeState, Setback } from '../../protocol/features/changes/change.ts'
import type { Evidence } from '../../protocol/features/runs/evidence.ts'
import { runTitle } from '../../protocol/features/runs/names.ts'
import { ensureSetUp } from '../../runner/worktrees/index.ts'
import { type Footing, footingOf } from '../../workspace/change/footing.ts'
import { commitWork } from '../../workspace/commit/work.ts'
import { git } from '../../workspace/git/git.ts'
import { commitOf } from '../../workspace/worktree/trees.ts'
import { type Admission, admit, Judge } from '../change/gate.ts'
import { setback } from '../change/setback.ts'
import { commitMessageOf, isAmendable } from './commit.ts'
import { type Context, checksOf, useOf, workspaceOf } from './context.ts'
import type { RunState, Workspace } from './state.ts'

// The work of a run in a worktree is a change. This is where the two meet.

export async function follow(
  context: Context,
  { settings }: RunState,
  workspace: Workspace | null,
  state: ChangeState,
  passed?: { commit: string; message: string },
): Promise<void> {
  if (!workspace?.branch) return
  const { root, branch } = workspace
  const place = { root, branch, origin: context.cwd, onForge: false }
  await context.link.hub('changes.follow', {
    ...place,
    author: settings.worker.name,
    title: runTitle(context.goal),
    state,
    ...passed,
  })
}

/** Keeps the results of a run's checks with its change. */
export async function noteEvidence(context: Context, state: RunState, { checks }: Evidence): Promise<void> {
  const { root, branch } = workspaceOf(state)
  if (!branch) return
  const { handoff, decisions, excused } = state
  const rounds = [...decisions.map(({ summary }) => summary), handoff?.summary]
  await context.link.hub('changes.note', {
    root,
    description: handoff?.commitMessage ?? [...new Set(rounds)].filter(Boolean).join('\n\n'),
    checks: checks.map((check) => ({ ...check, excused: excused.includes(check.command) })),
  })
}

function footingIn({ cwd }: Context, state: RunState): Promise<Footing> {
  return footingOf({ ...workspaceOf(state), origin: cwd })
}

export async function admitWork(context: Context, state: RunState, signal: AbortSignal): Promise<Admission> {
  const use = useOf(context, state, signal)
  const footing = await footingIn(context, state)
  await ensureSetUp(use, footing.root)
  return admit(use, footing, commitMessageOf(context.id, state.handoff))
}

/** Why the tree that passed in the worktree would fail by itself. Nothing runs again unless the worker has written an ignored file. */
export async function failsAlone(context: Context, state: RunState, signal: AbortSignal): Promise<Setback | null> {
  const { root, cwd, commands } = checksOf(context, state, signal)
  const { head, since } = await footingIn(context, state)
  const checks = commands
    .filter((command) => !state.excused.includes(command))
    .map((command) => ({ command, directory: relative(root, cwd) }))
  const commit = await commitOf(root, state.evidence?.tree as string, [head], 'To be checked')
  const verdict = await new Judge(useOf(context, state, signal)).verdict(commit, since, [], checks)
  if (verdict.colour === 'unknown') throw new Error(verdict.reason)
  if (verdict.colour === 'green') return null
  const { reason, details } = verdict.setback
  const cause = 'A new checkout has only what git does not ignore, and what the setting `worktree_setup` installs.'
  return setback(`in a new checkout of the work, ${reason}`, `${cause}\n\n${details}`)
}

/** Puts exactly the tree that was checked on the run's branch, and makes its change ready. Safe to repeat. */
export async function handOver(context: Context, state: RunState): Promise<void> {
  const { root, branch, since, tip } = await footingIn(context, state)
  const { id } = context
  const tree = state.evidence?.tree as string
  const message =
    state.admission && 'message' in state.admission ? state.admission.message : commitMessageOf(id, state.handoff)
  const ref = `refs/heads/${branch}`
  // The worker's message is for the whole of its work, so that is one commit however often it is revised.
  if (state.handoff?.commitMessage && (await isAmendable(root, ref, id, since)))
    await git(root, 'update-ref', ref, `${ref}^`)
  const commit = await commitWork(root, { branch, tree, message, since, keep: [tip] })
  await follow(context, state, state.workspace, 'ready', { commit, message })
}
