// Comments on lines, between an issue's change and its pull request.

import { join, relative } from 'node:path'
import type { LineNote } from '../../forges/forge.ts'
import { maskSecrets } from '../../protocol/core/secrets.ts'
import type { Trees } from '../../protocol/features/changes/change.ts'
import { type Anchor, REVIEW_LIMITS } from '../../protocol/features/comments/comment.ts'
import { placeIn } from '../../protocol/features/comments/wording.ts'
import type { Remark } from '../../protocol/features/forges/forge.ts'
import { treeOf } from '../../workspace/change/footing.ts'
import { pin, trace } from '../../workspace/change/lines.ts'
import { cut } from '../engine/briefs.ts'
import type { Review } from './answers.ts'
import type { IssueJob } from './context.ts'
import { known, onForge } from './context.ts'

const NOTE_CHARACTERS = 2000
/** They pass through the milestone's state. The rest are in the verdict's text. */
const NOTES_POSTED = 20

/** Those of what last passed the gate, which is what the pull request shows. */
async function gatedTrees({ setup, issue }: IssueJob): Promise<Trees> {
  const { since, head } = known(issue.gated)
  return { from: await treeOf(setup.checkout, since), to: await treeOf(setup.checkout, head) }
}

async function anchorAt(job: IssueJob, text: string): Promise<Anchor | null> {
  const { root, cwd } = known(job.issue.workspace)
  const place = placeIn(text.replace(`${root}/`, ''))?.place
  if (!place) return null
  const trees = await gatedTrees(job)
  const inPackage = { ...place, path: join(relative(root, cwd), place.path) }
  return (await pin(job.setup.checkout, trees, place)) ?? pin(job.setup.checkout, trees, inPackage)
}

/** Puts a reviewer's findings on their lines, and gives them for the forge. */
export async function recordFindings(
  job: IssueJob,
  { summary, findings }: Review,
  approved: boolean,
): Promise<LineNote[]> {
  const { link, key, names, issue } = job
  const comments = []
  for (const { severity, place, text } of findings.slice(0, REVIEW_LIMITS.comments)) {
    const anchor = await anchorAt(job, place)
    comments.push({ anchor, severity, text: cut(anchor || !place ? text : `${place}: ${text}`, NOTE_CHARACTERS) })
  }
  await link.hub('comments.record', {
    ...{ root: known(issue.workspace).root, key, by: names.reviewer(issue.number), isAgent: true, comments },
    verdict: approved ? 'approve' : 'request-changes',
    text: cut(summary, NOTE_CHARACTERS),
  })
  const notes = comments.flatMap(({ anchor, severity, text }) =>
    anchor ? { path: anchor.path, line: anchor.line, side: anchor.side, text: `${severity}: ${text}` } : [],
  )
  return notes.slice(0, NOTES_POSTED)
}

/** Brings what people with write access have written on lines of the pull request into the change. */
export async function fetchComments(job: IssueJob): Promise<void> {
  const { pull, gated, heard, workspace } = job.issue
  if (!pull || !gated || heard.length === 0) return
  const remarks: Remark[] = await onForge(job, (forge) => forge.remarks({ kind: 'pr', number: pull.number }))
  for (const { id, author, body, place, trusted, own } of remarks) {
    if (!place || !trusted || own) continue
    const anchor = await anchorAt(job, place)
    await job.link.hub('comments.record', {
      ...{ root: known(workspace).root, key: `remark ${id}`, by: author, isAgent: false, verdict: 'comment', text: '' },
      comments: [{ anchor, severity: null, text: cut(anchor ? body : `${place}: ${body}`, NOTE_CHARACTERS) }],
    })
  }
}

/** Puts people's comments on the change, and the worker's answers, on their lines of the pull request. */
export async function sendComments(job: IssueJob): Promise<void> {
  const { link, setup, issue } = job
  const { root } = known(issue.workspace)
  const unsent = await link.hub('comments.forForge', { root, posted: [] })
  for (const { id, author, text, anchor } of unsent) {
    const { place } = await trace(setup.checkout, await gatedTrees(job), anchor)
    const note = { key: `${link.id}/${id}`, by: author, commit: known(issue.gated).head, approved: null }
    const lines = [{ path: place.path, line: place.line, side: place.side, text: maskSecrets(text) }]
    await onForge(job, (forge) =>
      forge.verdict(known(issue.pull).number, { ...note, text: 'A comment on the change.', lines }),
    )
    await link.hub('comments.forForge', { root, posted: [id] })
  }
}
