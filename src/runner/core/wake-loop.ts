import { randomUUID } from 'node:crypto'
import type { SessionEvent, TurnOutcome } from '../../harnesses/harness.ts'
import { explain } from '../../protocol/core/errors.ts'
import type { Rights } from '../../protocol/core/fields.ts'
import type { HubEvent } from '../../protocol/events.ts'
import type { Prompts } from '../machine/prompts.ts'
import type { Confinement } from '../sandbox/confinement.ts'
import { brief, type Wake } from './briefing.ts'
import type { CombinedHooks } from './combine-hooks.ts'
import type { AgentSession } from './feature.ts'
import type { Lease } from './lease.ts'
import { Turn, unsavedCommits } from './turn.ts'

/** The session that a loop wakes. */
export interface WakeTarget {
  session: AgentSession
  hooks: CombinedHooks
  prompts: Prompts
  /** Undefined for a terminal, which enters and leaves its sandbox by itself: not all of its turns are the team's. */
  confinement: Pick<Confinement, 'enter' | 'leave' | 'restoredLinks'> | undefined
  /** Goes ahead of the first briefing. The digest is reported once the harness has taken that in. */
  news?: { text: string; digest: string } | undefined
}

/** Whoever provides a loop's session: a headless agent or a terminal. */
export interface LoopOwner {
  mayStartTurn(): boolean
  beforeClaim?(): Promise<void>
  /** A parked agent has no session until `reopen` is called. */
  readonly parked?: boolean
  reopen?(): Promise<void>
}

const LONGEST_WAIT_MS = 3_600_000

/** Any event about a member, such as a new delivery, makes its loop try a claim. The host sees each event first. */
export async function wakeOnEvents(
  events: AsyncIterable<HubEvent>,
  loopOf: (memberId: string) => WakeLoop | undefined,
  onEvent: (event: HubEvent) => void,
): Promise<void> {
  for await (const event of events) {
    onEvent(event)
    if ('memberId' in event) loopOf(event.memberId)?.nudge()
  }
}

/**
 * Carries one member's deliveries into its session, and the answers out: claim, brief, hand over, seen, finish.
 * Call its asynchronous methods only from the lease's queue.
 */
export class WakeLoop {
  readonly #lease: Lease
  readonly #owner: LoopOwner
  #target: WakeTarget | undefined
  #turn: Turn | undefined
  /** Those of the last turn, which a turn that the harness starts by itself inherits. */
  #rights: Rights = 'read'
  #isFresh = true
  #claimQueued = false
  #timer: NodeJS.Timeout | undefined

  constructor(lease: Lease, owner: LoopOwner) {
    this.#lease = lease
    this.#owner = owner
    lease.ended.addEventListener('abort', () => clearTimeout(this.#timer))
  }

  get turn(): Turn | undefined {
    return this.#turn
  }

  /** Undefined when the session has closed. */
  setTarget(target: WakeTarget | undefined): void {
    this.#target = target
    this.#turn = undefined
    this.#rights = 'read'
    this.#isFresh = true
  }

  /** The session's context is new or has been compacted. */
  onFreshContext(): void {
    this.#isFresh = true
  }

  /** There may be something to do. Safe to call at any time, any number of times. */
  nudge(): void {
    if (this.#claimQueued) return
    this.#claimQueued = true
    this.#lease.enqueue(async () => {
      this.#claimQueued = false
      await this.#owner.beforeClaim?.()
      await (this.#owner.parked ? this.#claimWhileParked() : this.#claim())
    })
  }

  nudgeIn(ms: number): void {
    clearTimeout(this.#timer)
    // A timer can fire a millisecond early.
    this.#timer = setTimeout(() => this.nudge(), Math.min(ms + 1, LONGEST_WAIT_MS)).unref()
  }

  /** Claims what the hub has for this session. It costs no model call if there is nothing. */
  async #claim(): Promise<void> {
    const target = this.#target
    if (!target || !(await target.hooks.poll(target.session))) return
    if (this.#turn ? !target.session.steer : !this.#owner.mayStartTurn()) return
    const { turn, ...claimed } = await this.#lease.hub('turns.claim', {})
    const deliveries = claimed.deliveries.filter(({ id }) => !this.#turn?.wasHanded(id))
    if (claimed.dueInMs !== null) this.nudgeIn(claimed.dueInMs)
    if (turn && deliveries.length > 0) return this.#handOver(target, { ...claimed, turn, deliveries })
    if (!turn || this.#turn) return
    // Its messages were dropped before the harness was given them.
    await new Turn(turn.id, this.#lease).finish({ kind: 'interrupted' })
    this.nudgeIn(0)
  }

  /** The harness is started only once the hub has granted a turn. The next claim is given the same one. */
  async #claimWhileParked(): Promise<void> {
    const { turn, dueInMs } = await this.#lease.hub('turns.claim', {})
    if (turn) await this.#owner.reopen?.()
    else if (dueInMs !== null) this.nudgeIn(dueInMs)
  }

  /** Briefs the session, which starts a turn or joins the running one. */
  async #handOver({ session, hooks, prompts, news }: WakeTarget, wake: Wake): Promise<void> {
    const { rights } = wake.turn
    const joins = this.#turn !== undefined
    const turn = this.#turn ?? new Turn(wake.turn.id, this.#lease)
    // A steer can go unseen, so what a fresh context needs waits for the start of a turn.
    const context = { hub: this.#lease.hub, prompts, wake, joins, fresh: this.#isFresh && !joins }
    const [briefing, failure] = await Promise.all([
      brief(context, hooks.section),
      joins || session.awaitsSandbox ? undefined : this.#enterSandbox(rights),
    ])
    if (failure) return turn.finish(failure)
    const pictures = await hooks.pictures(context)
    // A person may have sent a prompt of their own meanwhile.
    if (!joins && !this.#owner.mayStartTurn()) return turn.giveBack()
    if (!joins) this.#begin(turn, context.fresh)

    const id = randomUUID()
    const text = [!joins && news?.text, briefing, hooks.onPrompt(id, context)].filter(Boolean).join('\n\n')
    if (joins) session.steer?.({ id, text, pictures })
    else session.start({ id, text, pictures }, rights)
    // If this fails, the model is told why with its first command.
    if (!joins && session.awaitsSandbox) void this.#enterSandbox(rights)
    turn.onHanded(id, wake)
    hooks.onHanded(text)
  }

  /** For an event as it comes, ahead of `handle` and outside the queue. */
  glimpse(event: SessionEvent): void {
    this.#target?.hooks.glimpse(event)
  }

  /** Takes in what the session reports. */
  async handle(event: SessionEvent): Promise<void> {
    const target = this.#target
    if (!target) return
    await target.hooks.observe(event, target.session)
    if (event.type === 'received') await this.#onReceived(target, event.promptId)
    if (event.type === 'self-started') await this.#onSelfStarted(target)
    if (event.type === 'denied') await this.#turn?.onDenied(event.summary, event.reason)
    if (event.type === 'compacted') this.onFreshContext()
    if (event.type === 'exited') await this.finish({ kind: 'failed', error: event.reason })
    if (event.type === 'turn-ended') await this.finish(event.outcome, event.more).then(() => this.#claim())
  }

  /** With `more`, the harness has answered, and the turn goes on. */
  async finish(outcome: TurnOutcome, more = false): Promise<void> {
    const turn = this.#turn
    try {
      // Whoever hears the answer may look at the branch at once.
      if (!more) await this.#target?.confinement?.leave()
    } catch (error) {
      await turn?.notice(unsavedCommits(this.#lease.name, error))
    }
    for (const text of this.#target?.confinement?.restoredLinks() ?? []) await turn?.notice(text)
    if (!more) this.#turn = undefined
    await turn?.finish(outcome, more)
  }

  /** The session never took its prompt in. `reason` says what failed, if anything did. */
  async giveBack(reason?: string): Promise<void> {
    const turn = this.#turn
    this.#turn = undefined
    if (turn?.isFresh) this.onFreshContext()
    await turn?.giveBack(reason)
  }

  #begin(turn: Turn, isFresh = false): void {
    this.#turn = turn
    turn.isFresh = isFresh
    if (isFresh) this.#isFresh = false
    this.#target?.hooks.onTurnStarted(turn.id)
  }

  /** Gives the turn's outcome if that fails. */
  async #enterSandbox(rights: Rights): Promise<TurnOutcome | undefined> {
    this.#rights = rights
    return this.#target?.confinement?.enter(rights).then(
      () => undefined,
      (error: unknown) => ({ kind: 'failed', error: `Its sandbox could not be set up. ${explain(error)}` }),
    )
  }

  async #onReceived(target: WakeTarget, promptId: string): Promise<void> {
    if (!(await this.#turn?.onReceived(promptId))) return
    if (target.news) await this.#lease.hub('agents.report', { briefed: target.news.digest })
    target.news = undefined
    // An interrupt may have come while the harness was being started.
    await target.hooks.poll(target.session)
  }

  async #onSelfStarted({ session, hooks }: WakeTarget): Promise<void> {
    if (this.#turn) return
    await this.#enterSandbox(this.#rights)
    const { turnId } = await this.#lease.hub('turns.continue', {})
    if (!turnId) return
    const turn = new Turn(turnId, this.#lease)
    turn.hasBegun = true
    this.#begin(turn)
    hooks.onSelfStarted(turnId, this.#rights)
    await hooks.poll(session)
  }
}
