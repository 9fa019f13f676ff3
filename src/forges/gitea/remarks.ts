import { z } from 'zod'
import type { Remark } from '../../protocol/features/forges/forge.ts'
import type { Item, Note, Verdict } from '../forge.ts'
import { commentBody, lineBody, verdictBody } from '../notes.ts'
import { Authored, type GiteaApi, listOf, loginOf, writeAccess } from './api.ts'

const Comment = Authored.extend({ id: z.number(), created_at: z.string() })
const LineComment = Comment.extend({ path: z.string(), position: z.int(), original_position: z.int() })
const Review = Authored.extend({
  id: z.number(),
  state: z.string(),
  commit_id: z.string(),
  dismissed: z.boolean(),
  comments_count: z.int(),
  submitted_at: z.string(),
})

const REVIEW_STATES: Record<string, Remark['review']> = {
  APPROVED: 'approved',
  REQUEST_CHANGES: 'changes-requested',
  COMMENT: 'commented',
}

/** The list also holds requests for reviews, and on a shared login reviews that are still being written. */
export async function reviewsOf(api: GiteaApi, number: number) {
  return (await api.all(`/pulls/${number}/reviews`, Review)).filter(({ state }) => state in REVIEW_STATES)
}

const commentsOf = (api: GiteaApi, number: number) => api.get(`/issues/${number}/comments`, listOf(Comment))

export async function readRemarks(api: GiteaApi, { kind, number }: Item): Promise<Remark[]> {
  type Found = Pick<Remark, 'id' | 'review' | 'commit' | 'place'> & { text: Authored; at: string }
  const plain = { review: null, commit: null, place: null }
  const all = (await commentsOf(api, number)).map(
    (text): Found => ({ ...plain, id: `c${text.id}`, text, at: text.created_at }),
  )
  for (const text of kind === 'pr' ? await reviewsOf(api, number) : []) {
    const review = text.dismissed ? 'dismissed' : (REVIEW_STATES[text.state] ?? null)
    // An empty one only holds comments on lines.
    if (review !== 'commented' || text.body !== '')
      all.push({ ...plain, id: `r${text.id}`, text, at: text.submitted_at, review, commit: text.commit_id || null })
    const lines =
      text.comments_count > 0 ? await api.get(`/pulls/${number}/reviews/${text.id}/comments`, listOf(LineComment)) : []
    for (const line of lines) {
      const place = `${line.path}:${line.position || line.original_position}`
      all.push({ ...plain, id: `l${line.id}`, text: line, at: text.submitted_at, place })
    }
  }
  const mayWrite = writeAccess(api)
  const remarks: Remark[] = []
  for (const { text, at: _, ...fields } of all.sort((a, b) => Date.parse(a.at) - Date.parse(b.at))) {
    const own = await api.isOurs(text)
    remarks.push({
      ...fields,
      author: loginOf(text),
      body: text.body,
      url: text.html_url,
      own,
      trusted: own || (await mayWrite(text)),
    })
  }
  return remarks
}

export async function postComment(api: GiteaApi, { number }: Item, note: Note): Promise<void> {
  for (const text of await commentsOf(api, number)) if (await api.isOurs(text, note.key)) return
  await api.send('POST', `/issues/${number}/comments`, { body: commentBody(note) }, z.unknown())
}

/** Nobody can approve their own pull request or ask for changes to it, but a review that comments is allowed. */
export async function postVerdict(api: GiteaApi, number: number, verdict: Verdict): Promise<void> {
  for (const text of await reviewsOf(api, number)) if (await api.isOurs(text, verdict.key)) return
  const comments = (verdict.lines ?? []).map((one, at) => ({
    path: one.path,
    [`${one.side}_position`]: one.line,
    body: lineBody(verdict, one, at),
  }))
  const fields = { event: 'COMMENT', commit_id: verdict.commit, body: verdictBody(verdict), comments }
  await api.send('POST', `/pulls/${number}/reviews`, fields, z.unknown())
}
