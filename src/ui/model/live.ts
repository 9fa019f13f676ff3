import type { Client } from '../../client/client.ts'
import { linkedAbort, pause } from '../../lib/signals.ts'
import { explain } from '../../protocol/core/errors.ts'
import type { HubEvent } from '../../protocol/events.ts'
import { type Readable, Store } from './store.ts'

/** Something to read from the hub, and what makes it out of date. */
export interface Query<T> {
  load(client: Client, previous: T | undefined, signal: AbortSignal): Promise<T>
  staleOn(event: HubEvent): boolean
  /** For what changes without an event. */
  pollMs?: number
}

/** Neither is set before the first load. After a failed reload, `value` is the last good one. */
export interface Loaded<T> {
  value: T | undefined
  error: string | undefined
}

export interface Live<T> extends Readable<Loaded<T>> {
  refresh(): void
}

/** Gives a listener every event, and `undefined` when the connection is back after a break. */
export type Changes = (listener: (event: HubEvent | undefined) => void) => () => void

const REST_MS = 100

/** Runs `work` whenever asked, but one at a time and with a rest between: a burst of events costs two runs. */
export function coalesced(work: () => Promise<void>, signal: AbortSignal): () => void {
  let wanted = false
  let running = false
  async function drain() {
    running = true
    while (wanted && !signal.aborted) {
      wanted = false
      await work()
      await pause(REST_MS, signal)
    }
    running = false
  }
  return () => {
    wanted = true
    if (!running) void drain()
  }
}

/** Keeps a query's result current for as long as anything subscribes to it. */
export function live<T>(query: Query<T>, client: Client, changes: Changes, closed: AbortSignal): Live<T> {
  const store = new Store<Loaded<T>>({ value: undefined, error: undefined })
  let subscribers = 0
  let active: { refresh(): void; stop(): void } | undefined

  async function load(signal: AbortSignal) {
    try {
      const value = await query.load(client, store.snapshot().value, signal)
      if (signal.aborted) return
      store.update((last) => (last.value === value && !last.error ? last : { value, error: undefined }))
    } catch (error) {
      if (!signal.aborted) store.update(({ value }) => ({ value, error: explain(error) }))
    }
  }

  function activate() {
    const { signal, abort } = linkedAbort(closed)
    const refresh = coalesced(() => load(signal), signal)
    const unsubscribe = changes((event) => {
      if (!event || query.staleOn(event)) refresh()
    })
    signal.addEventListener('abort', unsubscribe)
    refresh()
    if (query.pollMs) void every(query.pollMs, refresh, signal)
    return { refresh, stop: abort }
  }

  return {
    snapshot: store.snapshot,
    refresh: () => active?.refresh(),
    subscribe(listener) {
      const unsubscribe = store.subscribe(listener)
      if (subscribers++ === 0) active = activate()
      return () => {
        unsubscribe()
        if (--subscribers === 0) active?.stop()
      }
    },
  }
}

export async function every(ms: number, work: () => void, signal: AbortSignal): Promise<void> {
  while (await pause(ms, signal)) work()
}

/** A `staleOn` for the events whose type starts with one of these. */
export function on(...prefixes: string[]): (event: HubEvent) => boolean {
  return ({ type }) => prefixes.some((prefix) => type.startsWith(prefix))
}
