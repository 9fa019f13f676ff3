import { orUndefined } from '../../lib/or-undefined.ts'
import { type ByKey, type TeamState, without } from './state.ts'

/** Where drafts outlive the UI: a file, or a browser's storage. */
export interface DraftStorage {
  read(): string | null | undefined
  write(json: string): void
}

export function withDraft(state: TeamState, address: string, text: string): TeamState {
  if ((state.drafts[address] ?? '') === text) return state
  return { ...state, drafts: text === '' ? without(state.drafts, address) : { ...state.drafts, [address]: text } }
}

/** Puts what could not be sent back, ahead of whatever has been typed since. */
export function withReturned(state: TeamState, address: string, text: string): TeamState {
  return withDraft(state, address, [text, state.drafts[address]].filter(Boolean).join('\n'))
}

/** What the hub has not taken yet is saved as a draft, so that it is neither lost nor sent unasked days later. */
export function savedDrafts(state: TeamState): string {
  return JSON.stringify(state.outbox.reduceRight((all, { to, text }) => withReturned(all, to, text), state).drafts)
}

export function readDrafts(storage: DraftStorage | undefined): ByKey<string> {
  const saved = orUndefined(() => Object.entries(JSON.parse(storage?.read() ?? '{}') as Record<string, unknown>)) ?? []
  return Object.fromEntries(saved.filter((entry): entry is [string, string] => typeof entry[1] === 'string'))
}
