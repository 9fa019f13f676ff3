import type { Change } from '../changes/change.ts'
import { isFinished } from '../changes/states.ts'
import type { Comment, Place, Remark } from './comment.ts'

/** The caller's unsent comments and replies. */
export function draftsIn(comments: readonly Comment[]): Remark[] {
  return comments.flatMap((comment) => [comment, ...comment.replies]).filter(({ isDraft }) => isDraft)
}

/** Any person may refuse what an agent has offered. Only an owner may send back other work. */
export function maySendBack({ state, workflowId }: Pick<Change, 'state' | 'workflowId'>, isOwner: boolean): boolean {
  return !isFinished(state) && (isOwner || (workflowId === null && state === 'ready'))
}

/** Reads `FILE:LINE` or `FILE:FIRST-LAST` at the start of a text, and gives what follows. */
export function placeIn(text: string): { place: Place; rest: string } | undefined {
  const [whole, path, first, last] =
    /^`?((?:[^\s:`]+ )*?[^\s:`]+):(\d{1,8})(?:-(\d{1,8}))?(?::\d+)?`?:?(?:\s+|$)/.exec(text) ?? []
  if (!whole || !path || Number(first) < 1) return undefined
  const isRange = Number(last) > Number(first)
  const lines = isRange ? { startLine: Number(first), line: Number(last) } : { line: Number(first) }
  return { place: { path: path.replace(/^\.\//, ''), side: 'new', ...lines }, rest: text.slice(whole.length) }
}

export function placeText({ path, side, startLine, line }: Place): string {
  return `${path}:${startLine ? `${startLine}-` : ''}${line}${side === 'old' ? ' (as it was before)' : ''}`
}
