import type { Remark } from '../../protocol/features/forges/forge.ts'
import { appended } from './bounds.ts'
import type { IssueState } from './state.ts'

/** What a remark has for the agents. Outside text is never put into a brief, and an approval asks nothing. */
function wordsOf({ author, body, place, review, trusted, own }: Remark): string | null {
  const text = body.trim() || (review === 'changes-requested' ? 'Changes are requested.' : '')
  if (own || !trusted || !text || review === 'approved' || review === 'dismissed') return null
  return `${author}${place ? ` at ${place}` : ''}: ${text}`
}

export function isUnheard({ heard }: IssueState, remark: Remark): boolean {
  return wordsOf(remark) !== null && !heard.includes(remark.id)
}

export function withRemark(issue: IssueState, remark: Remark): IssueState {
  const words = wordsOf(remark)
  return words === null ? issue : { ...issue, remarks: appended(issue.remarks, words) }
}

/** On a pull request, a remark also asks the worker for an answer, and whoever approved the merge has not seen it. */
export function withRemarkOnPull(issue: IssueState, remark: Remark): IssueState {
  if (!isUnheard(issue, remark)) return issue
  return { ...withRemark(issue, remark), heard: [...issue.heard, remark.id], isAsked: true, approved: null }
}
