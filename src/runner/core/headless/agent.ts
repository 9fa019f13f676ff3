import pLimit from 'p-limit'
import type { SessionEvent } from '../../../harnesses/harness.ts'
import { HARNESSES } from '../../../harnesses/index.ts'
import { drained } from '../../../lib/queues.ts'
import { pause, within } from '../../../lib/signals.ts'
import { clip, count, storable } from '../../../lib/text.ts'
import type { ContextCall, ContextReport } from '../../../protocol/core/agent.ts'
import { BullpenError, explain, hasCode } from '../../../protocol/core/errors.ts'
import { currentBranch } from '../../../workspace/git/git.ts'
import type { Machine } from '../../machine/machine.ts'
import { ActivityFeed } from '../activity-feed.ts'
import { type HubCall, withRetry } from '../hub-call.ts'
import { afterCrash } from './crashes.ts'
import { type Lease, type Live, openLive } from './open-session.ts'
import { Scheduled } from './scheduled.ts'

const RESTART_PAUSE_MS = 500
/** The part of the hub's patience that we use before we answer that a compaction is still running. */
const SHARE_OF_HOST_CALL = 0.8

/** Keeps one agent ready to be woken for as long as we hold its lease. Everything that it does goes through one queue. */
export class HostedAgent {
  readonly #machine: Machine
  readonly #lease: Lease
  readonly #stopping = new AbortController()
  readonly #hub: HubCall
  readonly #activity: ActivityFeed
  readonly #scheduled: Scheduled
  readonly #queue = pLimit(1)
  #live: Live | undefined
  /** Kept so that a second stop also waits for the process to end. */
  #closing: Promise<unknown> | undefined
  /** A session whose sandbox no longer fits the policy. */
  #outdated: Live | undefined
  #parked = false
  #sessionId: string | undefined
  #crashes: number[] = []
  #lookQueued = false
  #timer: NodeJS.Timeout | undefined
  #parkTimer: NodeJS.Timeout | undefined

  constructor(machine: Machine, lease: Lease) {
    const client = machine.connect(lease.token)
    this.#machine = machine
    this.#lease = lease
    this.#sessionId = lease.sessionId ?? undefined
    this.#hub = withRetry(client, this.#stopping.signal)
    this.#activity = new ActivityFeed(client)
    this.#scheduled = new Scheduled(machine.scheduled, lease.memberId)
  }

  get parked(): boolean {
    return this.#parked
  }

  /** Resolves when the agent can be woken, and fails if its harness will not open. */
  start(): Promise<void> {
    this.#scheduled.dropAll()
    return this.#inTurn(() => this.#open())
  }

  /** Carries on from where an earlier runner left off. Nobody is waiting to hear of a failure: that counts as a crash. */
  resume(): void {
    this.#scheduled.recover(this.#sessionId)
    this.#enqueue(async () => {
      this.#parked = (await this.#hub('agents.recall', {})).parked
      if (this.#parked) this.nudge()
      else await this.#reopen()
    })
  }

  /** There may be something to do. Safe to call at any time, any number of times. */
  nudge(): void {
    if (this.#lookQueued) return
    this.#lookQueued = true
    this.#enqueue(async () => {
      this.#lookQueued = false
      if (this.#parked) return this.#lookWhileParked()
      await this.#renewSandbox()
      await this.#live?.loop.look()
    })
  }

  /** The grants, the settings or the user's secrets may have changed. A wake does not stop to look. */
  review(): void {
    this.#enqueue(async () => {
      const live = this.#live
      if (live && !(await live.confinement.refresh())) this.#outdated = live
      await this.#renewSandbox()
    })
  }

  async carryOut(call: ContextCall): Promise<ContextReport> {
    if (call.action === 'usage') return { state: 'done', usage: (await this.#live?.session.contextUsage?.()) ?? null }
    const outcome = this.#inTurn(async () => {
      if (call.action === 'compact' && this.#live) this.#compactorOf(this.#live)
      if (!this.#live?.loop.busy) return this.#changeContext(call).then(() => 'done' as const)
      this.#scheduled.add(call, this.#sessionId)
      return 'scheduled' as const
    })
    const patienceMs = this.#machine.settings.hostCallSeconds * 1000 * SHARE_OF_HOST_CALL
    return { state: (await within(patienceMs, outcome)) ?? 'running', usage: null }
  }

  async stop(): Promise<void> {
    this.#stopping.abort()
    clearTimeout(this.#timer)
    await drained(this.#queue)
    await Promise.all([this.#close(), this.#activity.flush()])
  }

  /** Runs a job after those before it, for a caller that wants its outcome. */
  #inTurn<T>(job: () => Promise<T>): Promise<T> {
    return this.#queue(() => {
      this.#assertNotStopped()
      return job()
    })
  }

  #assertNotStopped(): void {
    if (this.#stopping.signal.aborted) throw new BullpenError('conflict', `${this.#lease.name} has been stopped.`)
  }

  #enqueue(job: () => Promise<unknown>): void {
    this.#inTurn(job).catch((error: unknown) => {
      if (this.#stopping.signal.aborted) return
      // The credential is revoked when the agent is stopped or another host takes it.
      if (hasCode(error, 'unauthorized')) void this.stop()
      else this.#machine.log.error({ err: error, agent: this.#lease.name }, 'agent step failed')
    })
  }

  async #open(): Promise<void> {
    await this.#hub('agents.report', { state: 'starting', pid: null })
    this.#live = await openLive(this.#lease, this.#sessionId, {
      machine: this.#machine,
      hub: this.#hub,
      activity: this.#activity,
      enqueue: (job) => this.#enqueue(job),
      onEvent: (event) => this.#onEvent(event),
      lookAgainIn: (ms) => this.#nudgeIn(ms),
      mayStartTurn: () => !this.#scheduled.next,
      onInterrupt: (turnId) => this.#insist(turnId),
    })
    const { session, facts } = this.#live
    this.#parked = false
    this.#sessionId = session.id

    this.#activity.add('status', `${session.resumed ? 'Resumed' : 'Started'} session ${session.id}`)
    await this.#hub('agents.report', { state: 'ready', ...facts, branch: await currentBranch(this.#lease.spec.cwd) })
    this.#afterWork()
  }

  async #reopen(): Promise<void> {
    this.#parked = false
    try {
      await this.#open()
    } catch (error) {
      if (this.#live || hasCode(error, 'unauthorized')) throw error
      await pause(RESTART_PAUSE_MS, this.#stopping.signal)
      await this.#onCrash(explain(error))
    }
  }

  async #close(): Promise<void> {
    if (this.#live) {
      const { session, companions, confinement } = this.#live
      this.#closing = Promise.all([session.close().finally(() => confinement.close()), companions.close()])
    }
    this.#live = undefined
    clearTimeout(this.#parkTimer)
    await this.#closing
  }

  /** A harness takes its paths and variables when it starts, so a change of those waits for the turn's end. */
  async #renewSandbox(): Promise<void> {
    const live = this.#live
    if (!live || live !== this.#outdated || live.loop.busy || live.session.resumable === false) return
    if (!live.confinement.isRegranted && (await live.session.hasBackgroundWork?.())) return
    await this.#close()
    this.#activity.add('status', 'Its sandbox has changed, so the harness is restarted')
    await this.#reopen()
  }

  #onEvent(event: SessionEvent): void {
    this.#activity.observe(event)
    const from = this.#live
    from?.confinement.observe(event)
    this.#enqueue(async () => {
      const live = this.#live
      // It may have been on its way while we closed that session ourselves.
      if (from && from !== live) return
      if (event.type === 'exited') {
        this.#live = undefined
        this.#enqueue(() => this.#onCrash(event.reason))
      }
      await live?.companions.observe(event)
      await live?.loop.handle(event)
      if (event.type === 'exited') await Promise.all([live?.companions.close(), live?.confinement.close()])
      if (event.type === 'turn-ended') this.#afterWork()
    })
    if (event.type === 'turn-ended') void this.#reportBranch()
  }

  /** A harness that has not obeyed an interrupt in time is ended, and its session resumed in a new process. */
  #insist(turnId: string): void {
    const live = this.#live
    const restart = async () => {
      if (!live || live !== this.#live || live.loop.turnId !== turnId) return
      await this.#close()
      this.#activity.add('status', 'The harness did not obey the interrupt, so it is restarted')
      await live.loop.abandon()
      await this.#reopen()
    }
    const patienceMs = live?.session.interrupt ? this.#machine.settings.interruptSeconds * 1000 : 0
    setTimeout(() => this.#enqueue(restart), patienceMs).unref()
  }

  /** Does what waited for a turn to end, and starts the count of idle time afresh. */
  #afterWork(): void {
    this.#enqueue(async () => {
      if (!this.#live || this.#live.loop.busy) return
      while (this.#scheduled.next) {
        // Nobody is waiting for these, so a failure is only in the activity feed. One that a stop cut short is kept.
        await this.#changeContext(this.#scheduled.next).catch(() => this.#assertNotStopped())
        this.#scheduled.dropNext()
      }
    })
    this.nudge()
    this.#parkLater()
    void this.#tidy()
  }

  /** A command that is still running rests on what the sandbox has put in the workspace. */
  async #tidy(): Promise<void> {
    const live = this.#live
    if (!live || (await live.session.hasBackgroundWork?.().catch(() => true))) return
    this.#enqueue(async () => live === this.#live && !live.loop.busy && live.confinement.tidy())
  }

  #parkLater(): void {
    const minutes = this.#lease.spec.parkMinutes ?? this.#machine.settings.parkMinutes
    clearTimeout(this.#parkTimer)
    if (minutes === 0 || this.#live?.session.resumable === false) return
    const timer = setTimeout(
      () => this.#enqueue(async () => timer === this.#parkTimer && this.#park()),
      minutes * 60_000,
    )
    this.#parkTimer = timer.unref()
  }

  async #park(): Promise<void> {
    if (!this.#live || this.#live.loop.busy) return
    if (await this.#live.session.hasBackgroundWork?.()) return this.#parkLater()
    await this.#close()
    this.#parked = true
    this.#activity.add('status', 'Parked')
    await this.#hub('agents.report', { state: 'parked', pid: null })
  }

  /** The harness is started only once the hub has granted a turn. The new loop's own claim is given the same one. */
  async #lookWhileParked(): Promise<void> {
    const { turn, dueInMs } = await this.#hub('turns.claim', {})
    if (turn) await this.#reopen()
    else if (dueInMs !== null) this.#nudgeIn(dueInMs)
  }

  async #changeContext({ action, keep }: ContextCall): Promise<void> {
    try {
      await (action === 'clear' ? this.#clear() : this.#compact(keep))
    } catch (error) {
      this.#activity.add('status', `Could not ${action} the context: ${explain(error)}`)
      throw error
    }
  }

  /** Every harness clears by beginning another session. */
  async #clear(): Promise<void> {
    const wasLive = this.#live !== undefined
    await this.#close()
    this.#sessionId = undefined
    await this.#hub('agents.report', { sessionId: null })
    this.#activity.add('status', 'Context cleared')
    if (wasLive) await this.#reopen()
  }

  async #compact(asked: string | undefined): Promise<void> {
    if (this.#parked) await this.#reopen()
    const live = this.#live
    if (!live) throw new BullpenError('unavailable', `${this.#lease.name}'s harness is restarting.`, 'Try again.')
    const compact = this.#compactorOf(live)
    const { compactMinutes } = this.#machine.settings
    await this.#hub('agents.report', { state: 'compacting' })
    try {
      const compacted = compact([live.keep, asked].filter(Boolean).join('\n') || undefined).then(() => true)
      if (await within(compactMinutes * 60_000, compacted, this.#stopping.signal)) return
      await this.#close()
      this.#enqueue(() => this.#reopen())
      throw new BullpenError('timeout', `The compaction was given up after ${count(compactMinutes, 'minute')}.`)
    } finally {
      this.#assertNotStopped()
      await this.#hub('agents.report', { state: 'ready' })
      this.#afterWork()
    }
  }

  #compactorOf({ session }: Live): (keep?: string) => Promise<void> {
    if (session.compact) return session.compact.bind(session)
    const message = `${HARNESSES[this.#lease.spec.harness].title} cannot be asked to compact.`
    throw new BullpenError('harness_unavailable', message, 'Clearing the context works with every harness.')
  }

  async #onCrash(reason: string): Promise<void> {
    const { settings, log } = this.#machine
    const { crashes, giveUp } = afterCrash(this.#crashes, Date.now(), settings)
    this.#crashes = crashes
    log.warn({ agent: this.#lease.name, reason }, 'harness crashed')
    if (!giveUp) return this.#enqueue(() => this.#reopen())
    const error = `It crashed ${count(crashes.length, 'time')} in ${count(settings.crashWindowMinutes, 'minute')}. ${reason}`
    await this.#activity.flush()
    await this.#hub('agents.report', { state: 'failed', error: storable(clip(error, 2000)) })
    void this.stop()
  }

  /** Runs git outside the queue, so that the next wake does not wait for it. */
  async #reportBranch(): Promise<void> {
    const branch = await currentBranch(this.#lease.spec.cwd)
    await this.#hub('agents.report', { branch }).catch(() => undefined)
  }

  #nudgeIn(ms: number): void {
    clearTimeout(this.#timer)
    this.#timer = setTimeout(() => this.nudge(), Math.min(ms, 3_600_000)).unref()
  }
}
