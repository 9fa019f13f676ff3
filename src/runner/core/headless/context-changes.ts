import type { TurnOutcome } from '../../../harnesses/harness.ts'
import { HARNESSES } from '../../../harnesses/index.ts'
import { within } from '../../../lib/signals.ts'
import { count } from '../../../lib/text.ts'
import type { ContextCall, ContextReport } from '../../../protocol/core/agent.ts'
import { BullpenError, explain } from '../../../protocol/core/errors.ts'
import type { Machine } from '../../machine/machine.ts'
import type { Lease } from '../lease.ts'
import type { WakeLoop } from '../wake-loop.ts'
import type { OpenSession, TakenAgent } from './open-session.ts'
import { Scheduled } from './scheduled.ts'

/** The part of the hub's patience that we use before we answer that a compaction is still running. */
const SHARE_OF_HOST_CALL = 0.8

/** The agent whose context is changed. */
export interface ContextOwner {
  readonly taken: TakenAgent
  readonly lease: Lease
  readonly loop: WakeLoop
  readonly open: OpenSession | undefined
  readonly parked: boolean
  close(): Promise<void>
  reopen(): Promise<void>
  afterWork(): void
}

/** Compacts and clears an agent's context: at once if it is idle, and otherwise when its turn has ended. */
export class ContextChanges {
  readonly scheduled: Scheduled
  readonly #machine: Machine
  readonly #agent: ContextOwner
  #wasFull = false

  constructor(machine: Machine, agent: ContextOwner) {
    this.scheduled = new Scheduled(machine.scheduled, agent.taken.memberId)
    this.#machine = machine
    this.#agent = agent
  }

  async carryOut(call: ContextCall): Promise<ContextReport> {
    const agent = this.#agent
    if (call.action === 'usage') return { state: 'done', usage: (await agent.open?.session.contextUsage?.()) ?? null }
    const outcome = agent.lease.run(async () => {
      if (call.action === 'compact' && agent.open) this.#compactorOf(agent.open)
      if (!agent.loop.turn) return this.#change(call).then(() => 'done' as const)
      this.scheduled.add(call, agent.taken.sessionId ?? undefined)
      return 'scheduled' as const
    })
    const patienceMs = this.#machine.settings.hostCallSeconds * 1000 * SHARE_OF_HOST_CALL
    return { state: (await within(patienceMs, outcome)) ?? 'running', usage: null }
  }

  /** A full context is compacted before the turn is tried again. If that has not helped, a fresh session takes over. */
  afterTurn(outcome: TurnOutcome): void {
    const { open, taken } = this.#agent
    const isFull = outcome.kind === 'failed' && outcome.isContextFull === true
    const action = this.#wasFull || !open?.session.compact ? 'clear' : 'compact'
    if (isFull) this.scheduled.add({ kind: 'context', agentId: taken.memberId, action }, taken.sessionId ?? undefined)
    this.#wasFull = isFull
  }

  /** Nobody is waiting for these, so a failure is only in the activity feed. One that a stop cut short is kept. */
  async runScheduled(): Promise<void> {
    while (this.scheduled.next) {
      await this.#change(this.scheduled.next).catch(() => this.#agent.lease.assertHeld())
      this.scheduled.dropNext()
    }
  }

  async #change({ action, keep }: ContextCall): Promise<void> {
    try {
      await (action === 'clear' ? this.#clear() : this.#compact(keep))
    } catch (error) {
      this.#agent.lease.activity.add('status', `Could not ${action} the context: ${explain(error)}`)
      throw error
    }
  }

  /** Every harness clears by beginning another session. */
  async #clear(): Promise<void> {
    const agent = this.#agent
    const wasOpen = agent.open !== undefined
    await agent.close()
    agent.taken.sessionId = null
    await agent.lease.hub('agents.report', { sessionId: null })
    agent.lease.activity.add('status', 'Context cleared')
    if (wasOpen) await agent.reopen()
  }

  async #compact(asked: string | undefined): Promise<void> {
    const agent = this.#agent
    if (agent.parked) await agent.reopen()
    const { open, lease } = agent
    if (!open) throw new BullpenError('unavailable', `${lease.name}'s harness is restarting.`, 'Try again.')
    const compact = this.#compactorOf(open)
    const { compactMinutes } = this.#machine.settings
    await lease.hub('agents.report', { state: 'compacting' })
    try {
      const compacted = compact([open.keep, asked].filter(Boolean).join('\n') || undefined).then(() => true)
      if (await within(compactMinutes * 60_000, compacted, lease.ended)) return
      await agent.close()
      lease.enqueue(() => agent.reopen())
      throw new BullpenError('timeout', `The compaction was given up after ${count(compactMinutes, 'minute')}.`)
    } finally {
      lease.assertHeld()
      await lease.hub('agents.report', { state: 'ready' })
      agent.afterWork()
    }
  }

  #compactorOf({ session }: OpenSession): (keep?: string) => Promise<void> {
    if (session.compact) return session.compact.bind(session)
    const message = `${HARNESSES[this.#agent.taken.spec.harness].title} cannot be asked to compact.`
    throw new BullpenError('harness_unavailable', message, 'Clearing the context works with every harness.')
  }
}
