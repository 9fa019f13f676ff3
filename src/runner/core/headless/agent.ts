import type { SessionEvent } from '../../../harnesses/harness.ts'
import { pause } from '../../../lib/signals.ts'
import { clip, count, storable } from '../../../lib/text.ts'
import { explain, hasCode } from '../../../protocol/core/errors.ts'
import { currentBranch } from '../../../workspace/git/git.ts'
import type { Machine } from '../../machine/machine.ts'
import type { RunnerFeature } from '../feature.ts'
import { Lease } from '../lease.ts'
import { type LoopOwner, WakeLoop } from '../wake-loop.ts'
import { ContextChanges, type ContextOwner } from './context-changes.ts'
import { afterCrash } from './crashes.ts'
import { closeSession, type OpenSession, openSession, type TakenAgent } from './open-session.ts'

const RESTART_PAUSE_MS = 500

/** Keeps a harness running under one agent's wake loop: it opens, parks and restarts it, all in the lease's queue. */
export class HeadlessAgent implements LoopOwner, ContextOwner {
  readonly taken: TakenAgent
  readonly lease: Lease
  readonly loop: WakeLoop
  readonly context: ContextChanges
  open: OpenSession | undefined
  parked = false
  readonly #machine: Machine
  readonly #features: readonly RunnerFeature[]
  /** Kept so that a second stop also waits for the process to end. */
  #closing: Promise<void> | undefined
  /** A session whose sandbox no longer fits the policy. */
  #outdated: OpenSession | undefined
  #crashes: number[] = []
  #parkTimer: NodeJS.Timeout | undefined

  constructor(machine: Machine, features: readonly RunnerFeature[], taken: TakenAgent) {
    this.#machine = machine
    this.#features = features
    this.taken = taken
    this.lease = new Lease(taken.name, machine.connect(taken.token), {
      onRevoked: () => void this.stop(),
      onFailure: (error) => machine.log.error({ err: error, agent: taken.name }, 'agent step failed'),
    })
    this.loop = new WakeLoop(this.lease, this)
    this.context = new ContextChanges(machine, this)
  }

  /** Resolves when the agent can be woken, and fails if its harness will not open. */
  start(): Promise<void> {
    this.context.scheduled.dropAll()
    return this.lease.run(() => this.#open())
  }

  /** Carries on from where an earlier runner left off. Nobody is waiting to hear of a failure: that counts as a crash. */
  resume(): void {
    this.context.scheduled.recover(this.taken.sessionId ?? undefined)
    this.lease.enqueue(async () => {
      this.parked = (await this.lease.hub('agents.recall', {})).parked
      if (this.parked) this.loop.nudge()
      else await this.reopen()
    })
  }

  async stop(): Promise<void> {
    this.lease.end()
    await this.lease.drained()
    await Promise.all([this.close(), this.lease.activity.flush()])
  }

  mayStartTurn(): boolean {
    return !this.context.scheduled.next
  }

  /** The grants, the settings or the user's secrets may have changed. A wake does not stop to look. */
  reviewSandbox(): void {
    this.lease.enqueue(async () => {
      const { open } = this
      if (open && !(await open.confinement.refresh())) this.#outdated = open
      await this.beforeClaim()
    })
  }

  /** A harness takes its paths and variables when it starts, so a change of those restarts it between two turns. */
  async beforeClaim(): Promise<void> {
    const { open } = this
    // Its next turn makes the worktree again.
    if (open && !this.loop.turn && open.hasLostPlace()) return this.#parkNow()
    if (!open || open !== this.#outdated || this.loop.turn || open.session.resumable === false) return
    if (!open.confinement.isRegranted && (await open.session.hasBackgroundWork?.())) return
    await this.close()
    this.lease.activity.add('status', 'Its sandbox has changed, so the harness is restarted')
    await this.reopen()
  }

  async reopen(): Promise<void> {
    this.parked = false
    try {
      await this.#open()
    } catch (error) {
      if (this.open || hasCode(error, 'unauthorized')) throw error
      await pause(RESTART_PAUSE_MS, this.lease.ended)
      await this.#onCrash(explain(error))
    }
  }

  /** `last` is the loop's last dealing with the session, once its process has ended. */
  async close(last?: () => Promise<void>): Promise<void> {
    if (this.open) this.#closing = closeSession(this.open)
    this.open = undefined
    clearTimeout(this.#parkTimer)
    await this.#closing?.then(last).finally(() => this.loop.setTarget(undefined))
  }

  /** Does what waited for a turn to end, and starts the count of idle time afresh. */
  afterWork(): void {
    this.lease.enqueue(async () => this.open && !this.loop.turn && this.context.runScheduled())
    this.loop.nudge()
    this.#parkLater()
    void this.#tidy()
  }

  async #open(): Promise<void> {
    const { hub, activity } = this.lease
    await hub('agents.report', { state: 'starting', pid: null })
    this.open = await openSession(this.taken, {
      machine: this.#machine,
      features: this.#features,
      hub,
      activity,
      turnId: () => this.loop.turn?.id,
      interrupt: () => this.#interrupt(),
      enqueue: (job) => this.lease.enqueue(job),
      nudge: () => this.loop.nudge(),
      onEvent: (event) => this.#onEvent(event),
    })
    const { session, facts } = this.open
    this.loop.setTarget(this.open)
    this.taken.sessionId = session.id

    activity.add('status', `${session.resumed ? 'Resumed' : 'Started'} session ${session.id}`)
    await hub('agents.report', { state: 'ready', ...facts, branch: await currentBranch(this.taken.spec.cwd) })
    this.afterWork()
  }

  #onEvent(event: SessionEvent): void {
    const from = this.open
    this.lease.activity.observe(event)
    from?.confinement.observe(event)
    this.loop.glimpse(event)
    this.lease.enqueue(async () => {
      // It may have been on its way while we closed that session ourselves.
      if (from && from !== this.open) return
      if (event.type === 'exited') return this.#onExited(event)
      if (event.type === 'turn-ended') this.context.afterTurn(event.outcome)
      await this.loop.handle(event)
      if (event.type !== 'turn-ended') return
      // A new process reads the sign-in afresh.
      if (
        event.outcome.kind === 'failed' &&
        event.outcome.account &&
        !this.loop.turn &&
        from?.session.resumable !== false
      )
        await this.#parkNow()
      this.afterWork()
    })
    if (event.type === 'turn-ended') void this.#reportBranch()
  }

  async #onExited(event: Extract<SessionEvent, { type: 'exited' }>): Promise<void> {
    const { open } = this
    this.open = undefined
    this.lease.enqueue(() => this.#onCrash(event.reason))
    await this.loop.handle(event).finally(() => this.loop.setTarget(undefined))
    await Promise.all([open?.hooks.close(), open?.confinement.close()])
  }

  async #onCrash(reason: string): Promise<void> {
    const { settings, log } = this.#machine
    const { crashes, giveUp } = afterCrash(this.#crashes, Date.now(), settings)
    this.#crashes = crashes
    log.warn({ agent: this.lease.name, reason }, 'harness crashed')
    if (!giveUp) return this.lease.enqueue(() => this.reopen())
    const error = `It crashed ${count(crashes.length, 'time')} in ${count(settings.crashWindowMinutes, 'minute')}. ${reason}`
    await this.lease.activity.flush()
    await this.lease.hub('agents.report', { state: 'failed', error: storable(clip(error, 2000)) })
    void this.stop()
  }

  /** A harness that has not obeyed an interrupt in time is ended, and its session resumed in a new process. */
  #interrupt(): void {
    const { open, loop } = this
    const { turn } = loop
    open?.session.interrupt?.()
    const restart = async () => {
      if (!turn || turn !== loop.turn) return
      await this.close(() => {
        this.lease.activity.add('status', 'The harness did not obey the interrupt, so it is restarted')
        return loop.finish({ kind: 'interrupted' })
      })
      await this.reopen()
    }
    const patienceMs = open?.session.interrupt ? this.#machine.settings.interruptSeconds * 1000 : 0
    setTimeout(() => this.lease.enqueue(restart), patienceMs).unref()
  }

  /** A command that is still running rests on what the sandbox has put in the workspace. */
  async #tidy(): Promise<void> {
    const { open } = this
    if (!open || (await open.session.hasBackgroundWork?.().catch(() => true))) return
    this.lease.enqueue(async () => open === this.open && !this.loop.turn && open.confinement.tidy())
  }

  #parkLater(): void {
    const minutes = this.taken.spec.parkMinutes ?? this.#machine.settings.parkMinutes
    clearTimeout(this.#parkTimer)
    if (minutes === 0 || this.open?.session.resumable === false) return
    const park = async () => timer === this.#parkTimer && this.#park()
    const timer: NodeJS.Timeout = setTimeout(() => this.lease.enqueue(park), minutes * 60_000).unref()
    this.#parkTimer = timer
  }

  async #park(): Promise<void> {
    if (!this.open || this.loop.turn) return
    if (await this.open.session.hasBackgroundWork?.()) return this.#parkLater()
    await this.#parkNow()
  }

  async #parkNow(): Promise<void> {
    await this.close()
    this.parked = true
    this.lease.activity.add('status', 'Parked')
    await this.lease.hub('agents.report', { state: 'parked', pid: null })
  }

  /** Runs git outside the queue, so that the next wake does not wait for it. */
  async #reportBranch(): Promise<void> {
    const branch = await currentBranch(this.taken.spec.cwd)
    await this.lease.hub('agents.report', { branch }).catch(() => undefined)
  }
}
