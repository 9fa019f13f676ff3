import { existsSync, mkdirSync, readFileSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { writePrivateFile } from '../../lib/private-file.ts'
import { BullpenError, explain } from '../../protocol/core/errors.ts'
import { draftsIn } from '../../protocol/features/comments/wording.ts'
import { sentInShort } from '../../ui/model/work/changes.ts'
import { readReview, reviewFile } from '../../ui/model/work/review-file.ts'
import { changeText } from '../../ui/model/work/review-text.ts'
import { wholeDiff } from '../../ui/model/work/whole-diff.ts'
import { runInForeground } from '../../workspace/exec/exec.ts'
import type { Shell } from '../shell/shell.ts'

export async function showChange(shell: Shell, ref: string): Promise<void> {
  const details = await shell.call('changes.show', { ref })
  const comments = await shell.call('comments.list', { ref: details.id })
  shell.result({ ...details, comments }, () => changeText(details, comments))
}

/** The file stays until the review has been sent, and the next try opens it again. */
export async function reviewInEditor(shell: Shell, ref: string): Promise<void> {
  const editor = shell.env.VISUAL || shell.env.EDITOR
  if (!editor)
    throw new BullpenError('invalid_input', 'No editor is set.', 'Set EDITOR, or use `bullpen revise` or the web UI.')
  const { id, patch, patchId } = await shell.during('Reading the change', wholeDiff(shell, { ref }))
  const [details, comments] = await Promise.all([
    shell.call('changes.show', { ref: id }),
    shell.call('comments.list', { ref: id, patchId }),
  ])

  // What was written about one patch must never be sent as a verdict on another.
  const path = join(shell.home.drafts, `review-${id}-${patchId.slice(0, 12)}.md`)
  mkdirSync(shell.home.drafts, { recursive: true, mode: 0o700 })
  if (!existsSync(path)) writePrivateFile(path, reviewFile(changeText(details, comments), patch))
  const kept = (problem: string) =>
    new BullpenError(
      'conflict',
      problem,
      `What you wrote is kept in ${path}, and the same command opens it again while the change stays as it is.`,
    )
  if (runInForeground('/bin/sh', ['-c', `${editor} "$1"`, 'sh', path], { cwd: shell.cwd, env: shell.env }) !== 0)
    throw kept('The editor failed, so nothing was sent.')

  const drafted: string[] = []
  try {
    const { verdict, text, comments: written } = readReview(readFileSync(path, 'utf8'), patch)
    if (verdict !== 'approve' && text === '' && written.length + draftsIn(comments).length === 0)
      shell.result({ id, sent: false }, () => 'You wrote nothing, so nothing was sent.')
    else {
      for (const comment of written)
        drafted.push((await shell.call('comments.draft', { ref: id, patchId, ...comment })).id)
      await shell.show(
        'comments.send',
        { ref: id, verdict, text, patchId },
        (sent) => `${sentInShort(sent)}${verdict === 'approve' ? ` \`bullpen land ${id}\` lands it.` : ''}`,
      )
    }
  } catch (error) {
    await Promise.allSettled(drafted.map((one) => shell.call('comments.discard', { id: one })))
    throw kept(explain(error))
  }
  rmSync(path)
}
