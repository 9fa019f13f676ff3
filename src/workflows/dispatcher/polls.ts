import { isDeepStrictEqual } from 'node:util'
import { isTemporary } from '../../client/client.ts'
import { chooseForge } from '../../forges/index.ts'
import { RateLimited } from '../../forges/rules.ts'
import { kept } from '../../lib/maps.ts'
import { oneLine, storable } from '../../lib/text.ts'
import { BullpenError, explain } from '../../protocol/core/errors.ts'
import { FORGE_KINDS } from '../../protocol/features/watches/watch.ts'
import type { HubCall } from '../../runner/core/hub-call.ts'
import type { Machine } from '../../runner/machine/machine.ts'
import type { Forges } from '../forges/index.ts'
import { forgeSource } from './forge-source.ts'
import { moduleSource } from './module-source.ts'
import type { Found, Watched, Work } from './source.ts'

/** When a watch is next polled, unless it is changed before then. */
interface Due {
  revision: number
  atMs: number
}

const isOnForge = ({ kind }: Watched) => FORGE_KINDS.some((known) => known === kind)

/**
 * Polls the watches that are due, and hands what it finds to the hub. It remembers only when to look next: the cursors
 * are the hub's, and move in the transaction that posts, so a crash at any point costs nothing but a second look.
 */
export class Polls {
  readonly #machine: Machine
  readonly #forges: Forges
  readonly #now: () => number
  readonly #stopping = new AbortController()
  readonly #due = new Map<string, Due>()
  readonly #running = new Map<string, Promise<void>>()

  constructor(machine: Machine, forges: Forges, now: () => number = Date.now) {
    this.#machine = machine
    this.#forges = forges
    this.#now = now
  }

  /** Starts what is due. Each repository's watches of a kind go together, and a slow group holds up no other. */
  start(hub: HubCall, work: Work[]): Promise<void>[] {
    const ids = new Set(work.flatMap(({ watches }) => watches.map(({ id }) => id)))
    for (const id of this.#due.keys()) if (!ids.has(id)) this.#due.delete(id)
    return [...groupsOf(work)].flatMap(([key, { root, watches }]) => {
      const due = watches.filter((watch) => this.#dueAtMs(watch) <= this.#now())
      if (due.length === 0 || this.#running.has(key) || this.#stopping.signal.aborted) return []
      const polling = this.#poll(hub, root, due).finally(() => this.#running.delete(key))
      this.#running.set(key, polling)
      return polling
    })
  }

  /** How long until something that is not being polled falls due. */
  waitMs(work: Work[]): number {
    const waiting = [...groupsOf(work)].flatMap(([key, { watches }]) => (this.#running.has(key) ? [] : watches))
    return Math.min(...waiting.map((watch) => this.#dueAtMs(watch))) - this.#now()
  }

  /** A poll under way is not waited for. Whatever it finds is found again at the next start. */
  async stop(): Promise<void> {
    this.#stopping.abort()
    await this.#forges.stop()
  }

  #dueAtMs({ id, revision }: Watched): number {
    const due = this.#due.get(id)
    // A list that was read before our own report has an older revision.
    return due && due.revision >= revision ? due.atMs : 0
  }

  async #poll(hub: HubCall, root: string, watches: Watched[]): Promise<void> {
    const [first] = watches as [Watched]
    let { settings } = this.#machine
    const look = async () => {
      const project = this.#machine.project(root)
      settings = project.settings
      const source = isOnForge(first)
        ? forgeSource(await this.#forges.open(root, { repo: first.repo }), first.kind)
        : await moduleSource(project, first.kind, this.#stopping.signal)
      return source(watches)
    }
    const results = await look().catch((error: unknown) => watches.map(() => BullpenError.from(error)))
    const intervalMs =
      1000 * (isOnForge(first) ? chooseForge(settings, first).pollSeconds(settings) : settings.pollSeconds)
    for (const [at, result] of results.entries()) {
      if (this.#stopping.signal.aborted) return
      const watch = watches[at] as Watched
      // Set first, so that a hub that refuses everything is not asked without pause.
      this.#due.set(watch.id, { revision: watch.revision, atMs: this.#nextMs(intervalMs) })
      const failure =
        result instanceof BullpenError ? result : await this.#report(hub, watch, result).catch(BullpenError.from)
      if (failure) await this.#fail(hub, watch, failure, intervalMs)
    }
  }

  async #report(hub: HubCall, watch: Watched, { cursor, events, issues = [], more }: Found): Promise<undefined> {
    const { id, revision } = watch
    if (events.length === 0 && watch.failures === 0 && isDeepStrictEqual(cursor, watch.cursor)) return
    const { accepted } = await hub('watches.report', { id, revision, cursor, events, issues })
    const atMs = this.#due.get(id)?.atMs ?? 0
    if (accepted) this.#due.set(id, { revision: revision + 1, atMs: more ? 0 : atMs })
  }

  async #fail(hub: HubCall, { id, revision, failures }: Watched, error: BullpenError, intervalMs: number) {
    const { watchFailures, watchBackoff } = this.#machine.settings
    const isLasting = failures + 1 >= watchFailures && !isTemporary(error)
    const atMs =
      error instanceof RateLimited ? error.retryAtMs : this.#nextMs(intervalMs * (isLasting ? watchBackoff : 1))
    this.#due.set(id, { revision: revision + 1, atMs })
    await hub('watches.fail', { id, revision, error: storable(oneLine(explain(error), 1000)) })
  }

  /** On a grid, so that watches that were added at different times share their requests. */
  #nextMs(intervalMs: number): number {
    return (Math.floor(this.#now() / intervalMs) + 1) * intervalMs
  }
}

function groupsOf(work: Work[]): Map<string, { root: string; watches: Watched[] }> {
  const groups = new Map<string, { root: string; watches: Watched[] }>()
  for (const { project, root, watches } of work) {
    for (const watch of watches) {
      const key = JSON.stringify([project, watch.kind, watch.repo])
      kept(groups, key, () => ({ root, watches: [] })).watches.push(watch)
    }
  }
  return groups
}
