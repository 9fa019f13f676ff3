import { z } from 'zod'
import type { Remark } from '../../protocol/features/forges/forge.ts'
import type { Item, Note, Verdict } from '../forge.ts'
import { declined } from '../hosted/failures.ts'
import { commentBody, lineBody, verdictBody } from '../notes.ts'
import type { GitHubApi, Where } from './api.ts'
import { Authored, isOurs, loginOf, writeAccess } from './authors.ts'

const Comment = Authored.extend({ id: z.number(), created_at: z.string() })
const LineComment = Comment.extend({
  path: z.string(),
  line: z.int().nullish(),
  original_line: z.int().nullish(),
  pull_request_review_id: z.number().nullable(),
})
const Review = Authored.extend({
  id: z.number(),
  state: z.string(),
  commit_id: z.string().nullable(),
  submitted_at: z.string().nullish(),
})

const COMMENTS = '/repos/{owner}/{repo}/issues/{issue_number}/comments'
const REVIEWS = '/repos/{owner}/{repo}/pulls/{pull_number}/reviews'
const REVIEW_STATES: Record<string, Remark['review']> = {
  APPROVED: 'approved',
  CHANGES_REQUESTED: 'changes-requested',
  DISMISSED: 'dismissed',
}

export async function readRemarks(api: GitHubApi, where: Where, { kind, number }: Item): Promise<Remark[]> {
  const pull = { ...where, pull_number: number }
  const comments = await api.all(`GET ${COMMENTS}`, { ...where, issue_number: number }, Comment)
  const reviews = kind === 'pr' ? await api.all(`GET ${REVIEWS}`, pull, Review) : []
  const onLines =
    reviews.length > 0 ? await api.all('GET /repos/{owner}/{repo}/pulls/{pull_number}/comments', pull, LineComment) : []
  // On a shared login we can see a review that its author is still writing.
  const unsent = new Set<number | null>(reviews.filter(({ state }) => state === 'PENDING').map(({ id }) => id))

  const plain = { review: null, commit: null, place: null }
  const all = [
    ...comments.map((text) => ({ ...plain, id: `c${text.id}`, text, at: text.created_at })),
    ...reviews
      // An empty one only holds comments on lines.
      .filter(({ id, state, body }) => !unsent.has(id) && (state !== 'COMMENTED' || body !== ''))
      .map((text) => {
        const review = REVIEW_STATES[text.state] ?? 'commented'
        return { ...plain, id: `r${text.id}`, text, at: text.submitted_at ?? '', review, commit: text.commit_id }
      }),
    ...onLines
      .filter((text) => !unsent.has(text.pull_request_review_id))
      .map((text) => {
        const place = [text.path, text.line ?? text.original_line].filter(Boolean).join(':')
        return { ...plain, id: `l${text.id}`, text, at: text.created_at, place }
      }),
  ]
  const mayWrite = writeAccess(api, where)
  const remarks: Remark[] = []
  for (const { text, at: _, ...fields } of all.sort((a, b) => a.at.localeCompare(b.at))) {
    const own = await isOurs(api, text)
    const trusted = own || (await mayWrite(text))
    remarks.push({ ...fields, author: loginOf(text), body: text.body, url: text.html_url, own, trusted })
  }
  return remarks
}

export function postComment(api: GitHubApi, where: Where, { number }: Item, note: Note): Promise<void> {
  return postOnce(api, COMMENTS, { ...where, issue_number: number }, note.key, { body: commentBody(note) })
}

/** GitHub lets nobody approve their own pull request or ask for changes to it, but a review that comments is allowed. */
export async function postVerdict(api: GitHubApi, where: Where, number: number, verdict: Verdict): Promise<void> {
  const { key, commit, lines = [] } = verdict
  const post = (fields: object) =>
    postOnce(api, REVIEWS, { ...where, pull_number: number }, key, { event: 'COMMENT', commit_id: commit, ...fields })
  const comments = lines.map((one, at) => ({
    path: one.path,
    line: one.line,
    side: one.side === 'old' ? 'LEFT' : 'RIGHT',
    body: lineBody(verdict, one, at),
  }))
  try {
    await post({ body: verdictBody(verdict), comments })
  } catch (error) {
    // It refuses the whole review if one line is not in the diff.
    if (!declined(error, 422) || lines.length === 0) throw error
    await post({ body: verdictBody(verdict, lines) })
  }
}

async function postOnce(api: GitHubApi, path: string, place: object, key: string, fields: object): Promise<void> {
  for await (const text of api.each(`GET ${path}`, { ...place }, Authored)) if (await isOurs(api, text, key)) return
  await api.rest(`POST ${path}`, { ...place, ...fields }, z.unknown())
}
