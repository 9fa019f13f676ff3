import type { Decision } from './decision.ts'

/** Whether a query is to be taken for a file's path: one word with a slash or a dot inside. */
export function looksLikePath(query: string): boolean {
  return /^\S*(\/\S*|\.\w+(:\d\S*)?)$/.test(query.trim())
}

/** A decision's place in its lineage, in a few words. */
export function statusOf({ supersededBy, reviewedIn }: Decision): string {
  if (supersededBy) return `superseded by ${supersededBy}`
  return reviewedIn.length > 0 ? `current, under review in ${reviewedIn.join(', ')}` : 'current'
}
