import { oneLine } from '../../lib/text.ts'
import { BullpenError } from '../../protocol/core/errors.ts'
import type { WorkerHandoff } from '../../protocol/features/runs/run.ts'
import { commitAt, git } from '../../workspace/git/git.ts'
import { commitTree } from '../../workspace/worktree/trees.ts'
import { type Context, workspaceOf } from './context.ts'
import type { RunState } from './state.ts'

const SUBJECT_CHARACTERS = 72
const ENDS_IN_TRAILERS = /\n(\n[\w-]+: .*)+$/

/** Puts exactly the tree that was checked on the run's branch. Safe to repeat. */
export async function commit({ id }: Context, state: RunState): Promise<void> {
  const { root, branch } = workspaceOf(state)
  if (!branch) return
  const ref = `refs/heads/${branch}`
  const tip = await commitAt(root, ref)
  if (!tip) throw new BullpenError('conflict', `The branch ${branch} has been deleted.`)
  const tree = state.evidence?.tree as string
  const message = commitMessageOf(id, state.handoff)
  // The worker's message is for the whole of its work, so that is one commit however often it is revised.
  if (state.handoff?.commitMessage && (await isAmendable(root, ref, id))) {
    const isAsWanted = (await git(root, 'log', '-1', '--no-show-signature', '--format=%T%B', tip)) === tree + message
    if (!isAsWanted) await git(root, 'update-ref', ref, `${tip}^`, tip)
  }
  await commitTree(root, branch, tree, message)
}

/** The goal is left out, since it may hold a secret. */
export function commitMessageOf(id: string, handoff: WorkerHandoff | null): string {
  const written = (text: string | null | undefined) => (text ?? '').replace(/^Bullpen-Run:.*\n?/gim, '').trim()
  const summary = written(handoff?.summary)
  const subject = oneLine(summary.split(/\n|(?<=[.!?])\s/)[0] ?? '', SUBJECT_CHARACTERS)
  const fallback = subject === summary ? subject : `${subject}\n\n${summary}`
  const text = (written(handoff?.commitMessage) || fallback || `Run ${id}`).replace(/^(.*)\n+/, '$1\n\n')
  return `${text}${ENDS_IN_TRAILERS.test(text) ? '\n' : '\n\n'}Bullpen-Run: ${id}\n`
}

/** The tip is this run's own commit, and no other branch or tag has it. */
async function isAmendable(root: string, ref: string, id: string): Promise<boolean> {
  const [parents = '', ...lines] = (await git(root, 'log', '-1', '--no-show-signature', '--format=%P%n%B', ref)).split(
    '\n',
  )
  if (!/^\w+$/.test(parents) || !lines.includes(`Bullpen-Run: ${id}`)) return false
  const holders = ['--format=%(refname)', '--contains', ref, 'refs/heads', 'refs/remotes', 'refs/tags']
  return (await git(root, 'for-each-ref', ...holders)) === ref
}
