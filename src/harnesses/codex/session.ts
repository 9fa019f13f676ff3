import { explain } from '../../protocol/core/errors.ts'
import type { Rights } from '../../protocol/core/fields.ts'
import { begunByItself, Compaction } from '../compaction.ts'
import { summarise } from '../describe.ts'
import type { Prompt, Session, SessionEvent, SessionOptions, Verdict } from '../harness.ts'
import { type AppServer, type RequestId, TITLE } from './app-server.ts'
import { completedEvent, outcomeOf, startedEvent } from './describe.ts'
import { Meter } from './meter.ts'
import { asksAlways, rightsUnder, type Thread, turnSettings, withoutSkillCalls } from './policy.ts'
import { type FileChange, type Handling, handlingOf } from './requests.ts'
import {
  BackgroundTerminals,
  type Item,
  type Notification,
  RequestParams,
  Skills,
  type Turn,
  TurnStarted,
} from './wire.ts'

/** One thread of a `codex app-server`. */
export class CodexSession implements Session {
  readonly id: string
  readonly resumed: boolean
  readonly signIn: string
  readonly #server: AppServer
  readonly #options: SessionOptions
  readonly #thread: Thread
  readonly #meter: Meter
  /** The ids of the commands that this turn has started. */
  readonly #commands = new Set<string>()
  readonly #changes = new Map<string, FileChange>()
  readonly #open = new Map<string, (verdict: Verdict) => void>()
  #emit: (event: SessionEvent) => void
  #skills: ReadonlySet<string> = new Set()
  /** The running turn's id, once Codex has said it. Undefined between turns. */
  #turn: Promise<string | undefined> | undefined
  #rights: Rights = 'read'
  #isInterrupted = false
  #finalText = ''
  #plan = ''
  #compaction: Compaction | undefined

  constructor(server: AppServer, options: SessionOptions, thread: Thread) {
    this.id = thread.id
    this.resumed = thread.resumed
    this.signIn = thread.signIn
    this.#server = server
    this.#options = options
    this.#thread = thread
    this.#meter = new Meter(thread.id)
    this.#emit = options.onEvent
    server.listen({
      onNotification: (notification) => this.#onNotification(notification),
      onRequest: (requestId, method, params) => this.#onRequest(requestId, method, params),
    })
    void server.lines.ended.then((reason) => {
      this.#compaction?.end(reason)
      this.#emit({ type: 'exited', reason })
    })
  }

  get pid(): number {
    return this.#server.lines.child.pid
  }

  start(prompt: Prompt, given: Rights): void {
    const rights = rightsUnder(this.#options, given)
    this.#rights = rights
    this.#thread.shell?.prepare(rights)
    const begin = async () => {
      const params = { ...this.#input(prompt), ...turnSettings(this.#options, this.#thread, rights) }
      return this.#server.ask('turn/start', params, TurnStarted)
    }
    this.#isInterrupted = false
    this.#turn = begin().then(
      ({ turn }) => turn.id,
      (error: unknown) => {
        this.#turn = undefined
        this.#emit({ type: 'turn-ended', outcome: { kind: 'failed', error: explain(error) }, more: false })
        return undefined
      },
    )
  }

  steer(prompt: Prompt): void {
    if (!this.#isInterrupted) void this.#steer(prompt)
  }

  interrupt(): void {
    if (!this.#turn || this.#isInterrupted) return
    this.#isInterrupted = true
    void this.#sendInterrupt()
  }

  async compact(keep?: string): Promise<void> {
    if (this.#turn) throw begunByItself(TITLE)
    const threadId = this.id
    // The request takes no instructions, so they go into the history that is about to be summarised.
    if (keep) await this.#tell(keep)
    this.#compaction = new Compaction(TITLE, keep)
    try {
      await Promise.all([this.#server.send('thread/compact/start', { threadId }), this.#compaction.ended])
    } finally {
      this.#compaction = undefined
    }
  }

  async contextUsage() {
    return this.#meter.context
  }

  async hasBackgroundWork(): Promise<boolean> {
    const running = await this.#runningCommands()
    return this.#turn !== undefined || running.length > 0
  }

  answer(requestId: string, verdict: Verdict): void {
    const reply = this.#open.get(requestId)
    if (!reply) return
    this.#open.delete(requestId)
    // Codex's refusal has no room for a reason, so that goes ahead of it as a steer.
    if (verdict.allow) reply(verdict)
    else void this.#steer({ text: verdict.reason }).then(() => reply(verdict))
  }

  async close(): Promise<void> {
    this.#emit = () => undefined
    await this.#server.lines.child.end()
  }

  async learnSkills(): Promise<void> {
    const listed = await this.#server.ask('skills/list', { cwds: [this.#options.cwd] }, Skills).catch(() => undefined)
    if (listed) this.#skills = new Set(listed.data.flatMap(({ skills }) => skills.map(({ name }) => name)))
  }

  #input({ id: clientUserMessageId, text, pictures = [] }: Partial<Prompt> & { text: string }) {
    return {
      threadId: this.id,
      clientUserMessageId,
      input: [
        { type: 'text', text: withoutSkillCalls(text, this.#skills) },
        ...pictures.map(({ type, base64 }) => ({ type: 'image', url: `data:${type};base64,${base64}` })),
      ],
    }
  }

  async #steer(prompt: Partial<Prompt> & { text: string }): Promise<void> {
    const expectedTurnId = await this.#turn
    if (!expectedTurnId) return
    // Codex refuses if the turn has just ended. The prompt then gets no receipt, which says all there is to say.
    await this.#server.send('turn/steer', { ...this.#input(prompt), expectedTurnId }).catch(() => undefined)
  }

  async #sendInterrupt(): Promise<void> {
    const turnId = await this.#turn
    // Codex refuses if the turn has just ended, and also until it has said that the turn has started.
    if (turnId) await this.#server.send('turn/interrupt', { threadId: this.id, turnId }).catch(() => undefined)
  }

  async #runningCommands() {
    const listing = this.#server.ask('thread/backgroundTerminals/list', { threadId: this.id }, BackgroundTerminals)
    return (await listing.catch(() => undefined))?.data ?? []
  }

  /** Codex lets the commands of an interrupted turn run on. */
  async #endCommands(): Promise<void> {
    for (const { itemId, processId } of await this.#runningCommands()) {
      if (!this.#commands.has(itemId)) continue
      await this.#server
        .send('thread/backgroundTerminals/terminate', { threadId: this.id, processId })
        .catch(() => undefined)
    }
  }

  async #endTurn(turn: Turn): Promise<void> {
    const wasStopped = this.#isInterrupted && turn.status === 'interrupted'
    if (wasStopped) {
      for (const requestId of this.#open.keys()) this.#withdraw(requestId)
      await this.#endCommands()
    }
    // In plan mode the plan is cut out of the message that held it.
    const text = [this.#finalText.trim(), this.#plan].filter(Boolean).join('\n\n')
    const outcome = wasStopped ? ({ kind: 'interrupted' } as const) : outcomeOf(turn, text, this.#meter.limit)
    this.#turn = undefined
    this.#isInterrupted = false
    this.#finalText = ''
    this.#plan = ''
    this.#changes.clear()
    this.#commands.clear()
    this.#emit({ type: 'turn-ended', outcome, more: false })
  }

  #withdraw(requestId: string): void {
    if (this.#open.delete(requestId)) this.#emit({ type: 'permission-withdrawn', requestId })
  }

  #onNotification(notification: Notification): void {
    const measured = this.#meter.take(notification, this.#thread.opened.model)
    if (measured) this.#emit(measured)
    const { method, params } = notification
    if (method === 'serverRequest/resolved') {
      this.#withdraw(String(params.requestId))
    } else if (method === 'skills/changed') {
      void this.learnSkills()
    } else if (method === 'item/started' && params.item.type === 'fileChange') {
      this.#changes.set(params.item.id, params.item)
    }
    this.#thread.shell?.observe(notification)
    // Sub-agents have threads of their own in the same process.
    if (params.threadId !== this.id) return

    if (this.#compaction) {
      if (method === 'turn/completed') this.#compaction.end(params.turn.error?.message ?? '')
      if (method !== 'item/completed' || params.item.type !== 'contextCompaction') return
      this.#compaction.summarised = true
      this.#emit({ type: 'compacted' })
    } else if (method === 'turn/started' && !this.#turn) {
      this.#turn = Promise.resolve(params.turn.id)
      this.#emit({ type: 'self-started' })
    } else if (method === 'turn/started' && this.#isInterrupted) {
      void this.#sendInterrupt()
    } else if (method === 'turn/completed') {
      void this.#endTurn(params.turn)
    } else if (method === 'item/started' || method === 'item/completed') {
      this.#onItem(params.item, method === 'item/completed')
    } else if (method === 'item/autoApprovalReview/completed' && params.review.status !== 'approved') {
      const reason = params.review.rationale ?? `The automatic review ended as ${params.review.status}.`
      this.#emit({ type: 'denied', summary: summarise('action', params.action), reason })
    }
  }

  #onItem(item: Item, completed: boolean): void {
    if (completed && item.type === 'agentMessage' && item.phase !== 'commentary') this.#finalText = item.text
    if (completed && item.type === 'plan') this.#plan = item.text.trim()
    if (!completed && item.type === 'commandExecution') this.#commands.add(item.id)
    const event = completed ? completedEvent(item) : startedEvent(item)
    if (event) this.#emit(event)
  }

  #onRequest(id: RequestId, method: string, body: unknown): void {
    const { lines } = this.#server
    const params = RequestParams.safeParse(body).data
    const rules = this.#options
    const turn = { rights: this.#rights, asksAlways: asksAlways(rules), shell: this.#thread.shell, rules }
    const handling = params && handlingOf(method, params, this.#changes.get(params.itemId ?? ''), turn)
    if (!handling) {
      lines.write({ id, error: { code: -32601, message: `Bullpen does not handle ${method}` } })
    } else if ('result' in handling) {
      lines.write({ id, result: handling.result })
    } else if ('verdict' in handling) {
      void this.#settle(id, handling)
    } else {
      this.#open.set(String(id), async (verdict) => lines.write({ id, result: await handling.resultFor(verdict) }))
      this.#emit({ type: 'permission-asked', requestId: String(id), ...handling.ask })
    }
  }

  /** A refusal by the rules is nobody's message, so its reason goes into the history and not as a steer. */
  async #settle(id: RequestId, { verdict, resultFor }: Extract<Handling, { verdict: Verdict }>): Promise<void> {
    if (!verdict.allow) await this.#tell(verdict.reason).catch(() => undefined)
    this.#server.lines.write({ id, result: await resultFor(verdict) })
  }

  #tell(text: string): Promise<unknown> {
    const items = [{ type: 'message', role: 'developer', content: [{ type: 'input_text', text }] }]
    return this.#server.send('thread/inject_items', { threadId: this.id, items })
  }
}
