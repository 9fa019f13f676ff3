import { usePart, useTeam } from '../hooks.ts'

/** Sets a field's draft apart from a conversation's, which is kept under its address. */
export const FIELD_DRAFT = 'field:'

/**
 * Typed text that outlives its field, as one of the member's drafts. Set it to '' once the hub has taken it.
 * `name` says what the text is for, in words, since it is shown beside text that could not be sent.
 */
export function useKept(name: string): [text: string, setText: (text: string) => void] {
  const team = useTeam()
  const key = FIELD_DRAFT + name
  return [usePart(({ drafts }) => drafts[key] ?? ''), (text) => team.setDraft(key, text)]
}
