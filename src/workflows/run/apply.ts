import { oneLine } from '../../lib/text.ts'
import { BullpenError, explain } from '../../protocol/core/errors.ts'
import type { Run } from '../../protocol/features/runs/run.ts'
import { askGit, commitAt } from '../../workspace/git/git.ts'
import { mergeInto } from '../../workspace/worktree/merges.ts'
import { removeWorktree } from '../../workspace/worktree/removal.ts'

/** Merges a completed run's branch and removes its worktree. Gives what the person should know besides. */
export async function applyRun({ id, goal, checkout, workspace, evidence }: Run): Promise<string[]> {
  const branch = workspace?.branch
  const commit = branch && (await commitAt(checkout, `refs/heads/${branch}`))
  if (!workspace || !commit) {
    throw new BullpenError(
      'not_found',
      `The branch ${branch} is gone from ${checkout}.`,
      'It may have been applied already.',
    )
  }
  await mergeInto(checkout, commit, `Merge run ${id}: ${oneLine(goal, 60)}`).catch((error: unknown) => {
    const hint = `Commit or stash what is in the way and try again, or merge by hand: \`git merge ${branch}\`.`
    throw new BullpenError('conflict', `The run was not applied. ${explain(error)}`, hint)
  })
  const isAsChecked = (await askGit(checkout, 'rev-parse', 'HEAD^{tree}')) === evidence?.tree
  const left = await removeWorktree(checkout, workspace.root).then(
    (ref) => ref && `Other changes in the worktree are saved in ${ref}.`,
    (error: unknown) => `The worktree was not removed. ${explain(error)}`,
  )
  return [!isAsChecked && 'The merged tree is not the one that was checked, so run the checks again.', left].flatMap(
    (note) => note || [],
  )
}
