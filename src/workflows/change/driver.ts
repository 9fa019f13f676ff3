import { linkedAbort } from '../../lib/signals.ts'
import { clip, storable } from '../../lib/text.ts'
import { explain } from '../../protocol/core/errors.ts'
import type { ChangeOutcome, DueChange } from '../../protocol/features/changes/change.ts'
import { isFinished } from '../../protocol/features/changes/states.ts'
import type { HubCall } from '../../runner/core/hub-call.ts'
import type { Machine } from '../../runner/machine/machine.ts'
import { inTurn } from '../../workspace/change/take-in.ts'
import { land } from './queue.ts'
import { candidateOf, gate, tidy, useOf } from './steps.ts'

/** A driver's way to the hub, as its runner. */
export interface HubLink {
  hub: HubCall
  due(): Promise<DueChange[]>
  /** Has `follow` called again. */
  again(): void
}

const isSame = (one: DueChange) => (other: DueChange) => one.id === other.id && one.serial === other.serial

/** Does for a runner's changes what their states ask for, and stops what they no longer do. */
export class ChangeDriver {
  readonly #machine: Machine
  readonly #stopping: AbortSignal
  readonly #underway = new Map<string, { change: DueChange; abort(): void; ended: Promise<void> }>()

  constructor(machine: Machine, stopping: AbortSignal) {
    this.#machine = machine
    this.#stopping = stopping
  }

  follow(link: HubLink, due: DueChange[]): void {
    for (const { change, abort } of this.#underway.values()) if (!due.some(isSame(change))) abort()
    // Changes that were approved together wait for each other's hooks, and so make one batch.
    const coming = due.filter(({ state, approval }) => state === 'checking' && approval).map(({ origin }) => origin)
    for (const change of due) {
      if (
        this.#underway.has(change.id) ||
        this.#stopping.aborted ||
        (change.state === 'queued' && coming.includes(change.origin))
      )
        continue
      const { signal, abort } = linkedAbort(this.#stopping)
      const ended = this.#act(link, change, signal).then((isDone) => {
        abort()
        this.#underway.delete(change.id)
        // Otherwise the next heartbeat tries again.
        if (isDone) link.again()
      })
      this.#underway.set(change.id, { change, abort, ended })
    }
  }

  async settled(): Promise<void> {
    await Promise.all([...this.#underway.values()].map(({ ended }) => ended))
  }

  async #act(link: HubLink, change: DueChange, signal: AbortSignal): Promise<boolean> {
    const { id, serial } = change
    try {
      const outcome = await this.#perform(link, change, signal).catch((error: unknown) =>
        signal.aborted ? null : failed(change, error),
      )
      if (outcome) await link.hub('changes.report', { id, serial, outcome })
      return true
    } catch (error) {
      if (!this.#stopping.aborted) this.#machine.log.error({ err: error, change: id }, 'a change could not be reported')
      return false
    }
  }

  async #perform(link: HubLink, change: DueChange, signal: AbortSignal): Promise<ChangeOutcome | null> {
    const use = useOf(this.#machine, change, signal)
    if (change.state === 'checking') return gate(use, change)
    if (isFinished(change.state)) return inTurn(change.root, () => tidy(use, change))
    const isWanted = async () => (await link.due()).some(isSame(change))
    return land(
      this.#machine,
      candidateOf(use, change).then((candidate) => ({ ...candidate, isWanted })),
    )
  }
}

function failed({ state }: DueChange, error: unknown): ChangeOutcome {
  const words = storable(clip(explain(error), 2000))
  return isFinished(state)
    ? { type: 'tidied', words: `Its worktree is left as it is. ${words}` }
    : { type: 'held', reason: words }
}
