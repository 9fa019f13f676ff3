import { randomUUID } from 'node:crypto'
import type { Session, SessionEvent, TurnOutcome } from '../../harnesses/harness.ts'
import { clip, oneLine, storable } from '../../lib/text.ts'
import { explain, hasCode } from '../../protocol/core/errors.ts'
import type { Rights } from '../../protocol/core/fields.ts'
import { LIMITS } from '../../protocol/core/limits.ts'
import { brief } from '../briefers.ts'
import { ApprovalRelay } from '../features/approvals/relay.ts'
import { Orders } from '../features/supervision/interventions.ts'
import { taskAfter } from '../features/supervision/task.ts'
import type { Learner } from '../learning/learner.ts'
import type { Prompts } from '../machine/prompts.ts'
import type { Confinement } from '../sandbox/confinement.ts'
import type { ActivityFeed } from './activity-feed.ts'
import type { Wake } from './briefing.ts'
import type { HubCall } from './hub-call.ts'

interface RunningTurn {
  id: string
  /** The deliveries in each prompt that the harness has been given. */
  handed: Map<string, string[]>
  /** Those that it has taken in since its last answer. */
  seen: string[]
  tookAny: boolean
  denials: Set<string>
  orders: Orders
}

export interface Surroundings {
  name: string
  hub: HubCall
  prompts: Prompts
  learner?: Learner | undefined
  activity: ActivityFeed
  confinement: Pick<Confinement, 'enter' | 'leave'>
  /** Asks for `look` to be called again after this long. */
  lookAgainIn(ms: number): void
  /** False while something has to happen between two turns. */
  mayStartTurn?(): boolean
  /** Called when a turn has been told to stop, in case the harness cannot or will not. */
  onInterrupt?(turnId: string): void
  /** Goes ahead of the first briefing. The digest is reported once the harness has taken that in. */
  news?: { text: string; digest: string } | undefined
}

const DENIALS_REPORTED_PER_TURN = 3

/** Carries deliveries into one session, and its answers out. Its methods must be called one at a time. */
export class WakeLoop {
  readonly #session: Session
  readonly #around: Surroundings
  readonly #approvals: ApprovalRelay
  #turn: RunningTurn | undefined
  #onTurnStarted: (turnId: string) => void = () => undefined
  #task = ''
  #rights: Rights = 'read'
  #needsStanding = true
  #news: Surroundings['news']

  constructor(session: Session, around: Surroundings) {
    this.#session = session
    this.#around = around
    this.#news = around.news
    this.#approvals = new ApprovalRelay(around.hub, session)
  }

  get busy(): boolean {
    return this.#turn !== undefined
  }

  get turnId(): string | undefined {
    return this.#turn?.id
  }

  /** What the latest turn was asked. */
  get task(): string {
    return this.#task
  }

  /** Whether a whisper is on its way into the running turn. */
  get isWhispering(): boolean {
    return this.#turn?.orders.isWhispering ?? false
  }

  whenTurnStarts(listener: (turnId: string) => void): void {
    this.#onTurnStarted = listener
  }

  /** Whispers into the running turn or interrupts it, as the hub orders. Says whether more may join it. */
  async obey(): Promise<boolean> {
    return !this.#turn || this.#turn.orders.obey(this.#turn.id)
  }

  /** Records that the turn was interrupted, once its session has been closed to that end. */
  abandon(): Promise<void> {
    return this.#finish({ kind: 'interrupted' }, false)
  }

  /** Sees whether the hub has anything for this session. It costs no model call if not. */
  async look(): Promise<void> {
    await this.#approvals.collect()
    if (!(await this.obey())) return
    if (this.#turn ? !this.#session.steer : this.#around.mayStartTurn?.() === false) return
    const claimed = await this.#around.hub('turns.claim', {})
    const handed = [...(this.#turn?.handed.values() ?? [])].flat()
    const deliveries = claimed.deliveries.filter(({ id }) => !handed.includes(id))
    if (claimed.turn && deliveries.length > 0) await this.#hand({ ...claimed, turn: claimed.turn, deliveries })
    else if (claimed.turn && !this.#turn) {
      // Its messages were dropped before the harness was given them.
      await this.#around.hub('turns.finish', { turnId: claimed.turn.id, outcome: { kind: 'interrupted' } })
      this.#around.lookAgainIn(0)
      return
    }
    if (claimed.dueInMs !== null) this.#around.lookAgainIn(claimed.dueInMs)
  }

  async handle(event: SessionEvent): Promise<void> {
    switch (event.type) {
      case 'received':
        return this.#onReceived(event.promptId)
      case 'self-started':
        return this.#onSelfStarted()
      case 'permission-asked':
        return this.#approvals.ask(event)
      case 'permission-withdrawn':
        return this.#approvals.withdraw(event.requestId)
      case 'denied':
        return this.#onDenied(event.summary, event.reason)
      case 'turn-ended':
        await this.#finish(event.outcome, event.more)
        return this.look()
      case 'exited':
        return this.#finish({ kind: 'failed', error: event.reason }, false)
      case 'compacted':
        this.#needsStanding = true
        return
      case 'text':
      case 'tool-call':
      case 'tool-result':
      case 'usage':
      case 'skill-used':
        return
    }
  }

  async #hand(wake: Wake): Promise<void> {
    const { hub, prompts } = this.#around
    // A steer can go unseen, so what stands waits for the start of a turn.
    const fresh = this.#needsStanding && !this.#turn
    const joins = this.#turn !== undefined
    const [text, error] = await Promise.all([
      brief({ hub, prompts, wake, fresh, learner: this.#around.learner }),
      joins || this.#session.awaitsSandbox ? undefined : this.#enter(wake.turn.rights),
    ])
    if (error) return void (await hub('turns.finish', { turnId: wake.turn.id, outcome: error }))
    if (fresh) this.#needsStanding = false
    const turn = this.#turn ?? this.#begin(wake.turn.id)
    const id = randomUUID()
    const parts = [!joins && this.#news?.text, text, turn.orders.wording(id, wake.whispers)]
    const prompt = { id, text: parts.filter(Boolean).join('\n\n') }
    if (joins) this.#session.steer?.(prompt)
    else this.#session.start(prompt, wake.turn.rights)
    // If this fails, the model is told why with its first command.
    if (!joins && this.#session.awaitsSandbox) void this.#enter(wake.turn.rights)
    this.#task = taskAfter(this.#task, wake, joins)
    turn.handed.set(
      prompt.id,
      wake.deliveries.map(({ id }) => id),
    )
    this.#around.activity.addWakes(wake.deliveries)
  }

  #enter(rights: Rights): Promise<TurnOutcome | undefined> {
    this.#rights = rights
    return failureOf(this.#around.confinement.enter(rights), 'Its sandbox could not be set up.')
  }

  #begin(id: string): RunningTurn {
    const orders = new Orders(this.#session, this.#around)
    this.#turn = { id, handed: new Map(), seen: [], tookAny: false, denials: new Set(), orders }
    this.#onTurnStarted(id)
    return this.#turn
  }

  async #onReceived(promptId: string): Promise<void> {
    await this.#turn?.orders.onReceived(promptId)
    const deliveryIds = this.#turn?.handed.get(promptId)
    if (!this.#turn || !deliveryIds) return
    this.#turn.seen.push(...deliveryIds)
    this.#turn.tookAny = true
    await this.#around.hub('turns.seen', { turnId: this.#turn.id, deliveryIds })
    if (this.#news) await this.#around.hub('agents.report', { briefed: this.#news.digest })
    this.#news = undefined
    // An order may have come while the harness was being started.
    await this.obey()
  }

  async #onSelfStarted(): Promise<void> {
    if (this.#turn) return
    await this.#enter(this.#rights)
    const { turnId } = await this.#around.hub('turns.continue', {})
    if (turnId) this.#begin(turnId).tookAny = true
    await this.obey()
  }

  async #onDenied(summary: string, reason: string): Promise<void> {
    const turn = this.#turn
    if (!turn || turn.denials.has(summary) || turn.denials.size >= DENIALS_REPORTED_PER_TURN) return
    turn.denials.add(summary)
    await this.#notice(
      turn,
      `${this.#around.name}'s harness refused ${summary} without asking. ${oneLine(reason, 400)}`,
    )
  }

  async #notice({ id }: RunningTurn, text: string): Promise<void> {
    await this.#around.hub('turns.notice', { turnId: id, text: storable(clip(text, 1000)) })
  }

  async #finish(reported: TurnOutcome, more: boolean): Promise<void> {
    const turn = this.#turn
    // Whoever hears the answer may look at the branch at once.
    const unsaved = more ? undefined : await this.#around.confinement.leave().catch(explain)
    if (!turn) return
    if (unsaved) await this.#notice(turn, `${this.#around.name}'s commits are not all in the repository. ${unsaved}`)
    if (!more) this.#turn = undefined
    const call = { turnId: turn.id, seen: turn.seen.splice(0), more }
    // Without this, a harness that swallows prompts would be handed the same ones for ever.
    const swallowed = reported.kind === 'completed' && !turn.tookAny && !more
    const outcome = swallowed
      ? failure('The harness ended its turn without taking the message in.')
      : fitForHub(reported)
    try {
      await this.#around.hub('turns.finish', { ...call, outcome })
    } catch (error) {
      if (!hasCode(error, 'limit_exceeded', 'invalid_input', 'internal')) throw error
      await this.#around.hub('turns.finish', {
        ...call,
        outcome: failure(`The answer was not posted. ${explain(error)}`),
      })
    }
  }
}

function failure(error: string): TurnOutcome {
  return { kind: 'failed', error: storable(clip(error, 2000)) }
}

function failureOf(work: Promise<void>, words: string): Promise<TurnOutcome | undefined> {
  return work.then(
    () => undefined,
    (error: unknown) => failure(`${words} ${explain(error)}`),
  )
}

function fitForHub(outcome: TurnOutcome): TurnOutcome {
  if (outcome.kind === 'interrupted') return outcome
  if (outcome.kind === 'failed') return { ...outcome, ...failure(outcome.error) }
  return { kind: 'completed', text: storable(clip(outcome.text, LIMITS.messageBytes + 1)) }
}
