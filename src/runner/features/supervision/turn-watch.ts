import { randomUUID } from 'node:crypto'
import type { SessionEvent } from '../../../harnesses/harness.ts'
import { linkedAbort } from '../../../lib/signals.ts'
import { count, storable } from '../../../lib/text.ts'
import type { Input } from '../../../protocol/operations.ts'
import type { WatchedContext } from '../../core/feature.ts'
import { History } from './history.ts'
import type { Interventions } from './interventions.ts'
import { StallTimer } from './stall-timer.ts'

interface WatchedAgent extends WatchedContext {
  interventions: Interventions
  /** What it has been asked. */
  task(): string
}

type Report = Omit<Input<'supervision.report'>, 'key' | 'turnId'>

/** A model that cannot be reached is not started again at every fifth step of the turn. */
const ERRORS_BEFORE_REST = 3
const SIGNS_OF_LIFE: readonly SessionEvent['type'][] = [
  'text',
  'tool-call',
  'tool-result',
  'usage',
  'usage-so-far',
  'compacted',
]

/** Watches one turn, and tells the hub what it finds. The hub decides what comes of that. */
export class TurnWatch {
  readonly #agent: WatchedAgent
  readonly #turnId: string
  readonly #closed: AbortSignal
  readonly #over: ReturnType<typeof linkedAbort>
  readonly #startedAtMs = Date.now()
  readonly #history: History
  readonly #stallTimer: StallTimer
  readonly #clock: NodeJS.Timeout
  #hasAsked = false
  #stepsUnheard = 0
  #stepsSinceConsulting = 0
  #stepsSinceFinding = 0
  /** Goes up with each whisper. A verdict on steps from before one is no second strike. */
  #whispers = 0
  #modelErrors = 0
  #consulting: Promise<void> | undefined

  constructor(agent: WatchedAgent, turnId: string, closed: AbortSignal) {
    const { settings } = agent.project
    const { loopRepeats: repeats, loopRounds: rounds, loopErrors: errors, loopPollSeconds: pollSeconds } = settings
    this.#agent = agent
    this.#turnId = turnId
    this.#closed = closed
    this.#over = linkedAbort(closed)
    this.#history = new History({ repeats, rounds, errors, pollSeconds }, settings.supervisorWindow)
    this.#stallTimer = new StallTimer(settings)
    this.#clock = setInterval(() => agent.enqueue(() => this.#tick()), this.#stallTimer.tickMs).unref()
  }

  async observe(event: SessionEvent): Promise<void> {
    if (SIGNS_OF_LIFE.includes(event.type)) this.#stallTimer.reset()
    if (event.type === 'permission-asked') this.#hasAsked = true
    if (event.type === 'compacted') this.#history.forgetSteps()
    if (this.#history.add(event, Date.now())) await this.#onStep()
  }

  /** Settles when a consultation that is under way has ended too. */
  async end(): Promise<void> {
    clearInterval(this.#clock)
    this.#over.abort()
    await this.#consulting
  }

  async #onStep(): Promise<void> {
    const { hub, interventions } = this.#agent
    const { supervisorEverySteps, supervisorWindow, recoverySteps } = this.#agent.project.settings
    // A step that was decided on before the whisper was heard says nothing about whether it helped.
    if (interventions.isWhispering && ++this.#stepsUnheard <= supervisorWindow) return this.#history.forgetSteps()

    const finding = this.#history.findLoop()
    if (!finding && ++this.#stepsSinceFinding === recoverySteps) await hub('supervision.recovered', {})
    const isDue = ++this.#stepsSinceConsulting >= supervisorEverySteps && !this.#consulting
    if (finding || isDue) {
      const { mode, interrupt } = await hub('supervision.orders', { turnId: this.#turnId })
      const whispers = this.#whispers
      this.#stepsSinceConsulting = 0
      if (mode === 'off' || interrupt) return this.#history.forgetSteps()
      const action =
        finding && (await this.#report({ source: finding.rule, verdict: 'correction', text: finding.text }))
      if (mode === 'on' && action !== 'pause') this.#consult(whispers, finding?.text)
    }
  }

  async #tick(): Promise<void> {
    if (this.#over.signal.aborted) return
    const orders = () => this.#agent.hub('supervision.orders', { turnId: this.#turnId })
    const [call] = this.#history.running
    const isAsking = this.#hasAsked && (await orders()).asking
    const stall = this.#stallTimer.tick(isAsking ? 'asking' : call ? 'calling' : 'thinking')
    if (!stall || (await orders()).mode === 'off') return
    const time = count(stall.minutes, 'minute')
    const text = call
      ? `One call has been running for ${time}: ${call.title}.`
      : `The turn has been silent for ${time}, with no tool running.`
    await this.#report({ source: stall.rule, verdict: 'correction', text })
  }

  /** The model thinks beside the agent's queue, so the agent never waits for it. */
  #consult(whispers: number, suspicion: string | undefined): void {
    if (this.#consulting || this.#modelErrors >= ERRORS_BEFORE_REST) return
    const { task, enqueue, machine, name } = this.#agent
    const turn = { turnId: this.#turnId, task: task(), startedAtMs: this.#startedAtMs }
    const consultation = {
      ...turn,
      entries: [...this.#history.entries],
      suspicion,
      over: this.#over.signal,
      closed: this.#closed,
    }
    this.#consulting = import('./consult.ts')
      .then(({ consult }) => consult(this.#agent, consultation))
      .then((opinion) => {
        if (!opinion) return
        this.#modelErrors = opinion.verdict === 'error' ? this.#modelErrors + 1 : 0
        const text = opinion.verdict === 'think_deeper' ? machine.prompts('think-deeper', opinion) : opinion.text
        enqueue(() =>
          this.#report({ source: 'model', verdict: opinion.verdict, text, counts: whispers === this.#whispers }),
        )
      })
      .catch((error: unknown) => machine.log.warn({ err: error, agent: name }, 'the supervisor failed'))
      .finally(() => {
        this.#consulting = undefined
      })
  }

  async #report(report: Report) {
    const { hub, interventions, activity } = this.#agent
    // So that the feed shows the whisper after the steps that led to it.
    await activity.flush()
    const text = storable(report.text)
    const { action } = await hub('supervision.report', { ...report, text, key: randomUUID(), turnId: this.#turnId })
    if (report.source !== 'model') this.#history.forgetSteps()
    if (action !== 'whisper' && action !== 'pause') return action
    this.#whispers++
    this.#stepsUnheard = 0
    this.#stepsSinceConsulting = 0
    this.#stepsSinceFinding = 0
    this.#history.forgetSteps()
    this.#history.note({ atMs: Date.now(), kind: 'whispered', text })
    if (!this.#over.signal.aborted) await interventions.poll()
    return action
  }
}
