import { tryJson } from '../../lib/json.ts'
import { orUndefined } from '../../lib/or-undefined.ts'
import type { Intent } from '../../protocol/core/fields.ts'
import type { Attachment } from '../../protocol/core/records.ts'
import type { Outgoing } from './state.ts'
import { type TeamState, without } from './state.ts'

/** Where drafts outlive the UI: a file, or a browser's storage. */
export interface DraftStorage {
  read(): string | null | undefined
  write(json: string): void
}

export function withDraft(state: TeamState, address: string, text: string): TeamState {
  if ((state.drafts[address] ?? '') === text) return state
  return { ...state, drafts: text === '' ? without(state.drafts, address) : { ...state.drafts, [address]: text } }
}

/** What a draft has besides its text. It is kept as a draft of its own, so that every store of drafts has it. */
export interface Extras {
  intent?: Intent | undefined
  title?: string | undefined
  replyTo?: string | undefined
  files?: Attachment[] | undefined
}

export const extrasKey = (address: string) => `with:${address}`
const OUTGOING = 'outgoing:'
/** After this, a message that is still waiting goes only if the person says so. */
export const SENT_UNASKED_MS = 10 * 60_000

export function extrasOf({ drafts }: Pick<TeamState, 'drafts'>, address: string): Extras {
  return (tryJson(drafts[extrasKey(address)] ?? '') ?? {}) as Extras
}

export function withExtras(state: TeamState, address: string, changes: Extras): TeamState {
  const { intent, title, replyTo, files } = { ...extrasOf(state, address), ...changes }
  const json = JSON.stringify({
    intent: intent === 'task' ? undefined : intent,
    title,
    replyTo,
    files: files?.length ? files : undefined,
  })
  return withDraft(state, extrasKey(address), json === '{}' ? '' : json)
}

/** Takes a message out of the outbox, and puts it back ahead of whatever has been typed since. */
export function withReturned(
  state: TeamState,
  { key, to, text, intent, title, replyTo, files = [] }: Outgoing,
): TeamState {
  const outbox = state.outbox.filter((one) => one.key !== key)
  const typed = withDraft({ ...state, outbox }, to, [text, state.drafts[to]].filter(Boolean).join('\n'))
  return withExtras(typed, to, { intent, title, replyTo, files: [...files, ...(extrasOf(state, to).files ?? [])] })
}

/** What the hub has not taken yet is saved with its key, so that sending it again cannot double it. */
export function savedDrafts({ drafts, outbox }: TeamState): string {
  return JSON.stringify({
    ...drafts,
    ...Object.fromEntries(outbox.map((one) => [OUTGOING + one.key, JSON.stringify(one)])),
  })
}

export function readDrafts(storage: Pick<DraftStorage, 'read'> | undefined): Record<string, string> {
  const saved = orUndefined(() => Object.entries(JSON.parse(storage?.read() ?? '{}') as Record<string, unknown>)) ?? []
  return Object.fromEntries(saved.filter((entry): entry is [string, string] => typeof entry[1] === 'string'))
}

export function restored(storage: DraftStorage | undefined): Pick<TeamState, 'drafts' | 'outbox'> {
  // An empty one stands for a draft that is gone, in a store that is merged with another.
  const saved = Object.entries(readDrafts(storage)).filter(([, text]) => text !== '')
  const waiting = saved.flatMap(([name, json]) =>
    name.startsWith(OUTGOING) ? ((tryJson(json) as Outgoing | undefined) ?? []) : [],
  )
  return {
    drafts: Object.fromEntries(saved.filter(([name]) => !name.startsWith(OUTGOING))),
    outbox: waiting
      .sort((a, b) => a.atMs - b.atMs)
      .map((one) => ({ ...one, isHeld: one.atMs < Date.now() - SENT_UNASKED_MS })),
  }
}

/** Every text that has been typed and not sent, with what it is for. */
export function unsentIn({ drafts, outbox }: TeamState): [purpose: string, text: string][] {
  const typed = Object.entries(drafts).filter(([name]) => !name.startsWith(extrasKey('')))
  return [...outbox.map(({ to, text }) => [to, text]), ...typed].map(([name = '', text = '']) => [name, text])
}
