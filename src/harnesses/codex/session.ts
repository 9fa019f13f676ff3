import { BullpenError, explain } from '../../protocol/errors.ts'
import type { Rights } from '../../protocol/fields.ts'
import { Compaction } from '../compaction.ts'
import type { Prompt, Session, SessionEvent, SessionOptions, Verdict } from '../harness.ts'
import { type AppServer, type RequestId, TITLE } from './app-server.ts'
import { completedEvent, outcomeOf, startedEvent, summarise } from './describe.ts'
import { turnSettings, withoutSkillCalls } from './policy.ts'
import { type FileChange, handlingOf } from './requests.ts'
import {
  BackgroundTerminals,
  type Item,
  type Notification,
  RequestParams,
  Skills,
  TurnStarted,
  type UserConfig,
} from './wire.ts'

export interface Thread {
  id: string
  resumed: boolean
  user: UserConfig
}

/** One thread of a `codex app-server`. */
export class CodexSession implements Session {
  readonly id: string
  readonly resumed: boolean
  readonly #server: AppServer
  readonly #options: SessionOptions
  readonly #user: UserConfig
  readonly #changes = new Map<string, FileChange>()
  readonly #open = new Map<string, (verdict: Verdict) => void>()
  #emit: (event: SessionEvent) => void
  #skills: ReadonlySet<string> = new Set()
  /** The running turn's id, once Codex has said it. Undefined between turns. */
  #turn: Promise<string | undefined> | undefined
  #finalText = ''
  #compaction: Compaction | undefined
  #usage: { tokens: number; windowTokens: number | null } | undefined

  constructor(server: AppServer, options: SessionOptions, { id, resumed, user }: Thread) {
    this.id = id
    this.resumed = resumed
    this.#server = server
    this.#options = options
    this.#user = user
    this.#emit = options.onEvent
    server.listener = {
      onNotification: (notification) => this.#onNotification(notification),
      onRequest: (requestId, method, params) => this.#onRequest(requestId, method, params),
    }
    void server.lines.ended.then((reason) => {
      this.#compaction?.end(reason)
      this.#emit({ type: 'exited', reason })
    })
  }

  get pid(): number {
    return this.#server.lines.child.pid
  }

  start(prompt: Prompt, rights: Rights): void {
    const params = { ...this.#input(prompt.text, prompt.id), ...turnSettings(this.#options, this.#user, rights) }
    this.#turn = this.#server.ask('turn/start', params, TurnStarted).then(
      ({ turn }) => turn.id,
      (error: unknown) => {
        this.#turn = undefined
        this.#emit({ type: 'turn-ended', outcome: { kind: 'failed', error: explain(error) }, more: false })
        return undefined
      },
    )
  }

  steer({ id, text }: Prompt): void {
    void this.#steer(text, id)
  }

  async compact(keep?: string): Promise<void> {
    if (this.#turn) throw new BullpenError('conflict', `${TITLE} has just begun a turn by itself.`, 'Try again.')
    const threadId = this.id
    // The request takes no instructions, so they go into the history that is about to be summarised.
    const items = [{ type: 'message', role: 'developer', content: [{ type: 'input_text', text: keep }] }]
    if (keep) await this.#server.send('thread/inject_items', { threadId, items })
    this.#compaction = new Compaction(TITLE, keep)
    try {
      await Promise.all([this.#server.send('thread/compact/start', { threadId }), this.#compaction.ended])
    } finally {
      this.#compaction = undefined
    }
  }

  async contextUsage() {
    return this.#usage
  }

  async hasBackgroundWork(): Promise<boolean> {
    const listing = this.#server.ask('thread/backgroundTerminals/list', { threadId: this.id }, BackgroundTerminals)
    const running = await listing.catch(() => undefined)
    return this.#turn !== undefined || Boolean(running?.data.length)
  }

  answer(requestId: string, verdict: Verdict): void {
    const reply = this.#open.get(requestId)
    if (!reply) return
    this.#open.delete(requestId)
    // Codex's refusal has no room for a reason, so that goes ahead of it as a steer.
    if (verdict.allow) reply(verdict)
    else void this.#steer(verdict.reason).then(() => reply(verdict))
  }

  async close(): Promise<void> {
    this.#emit = () => undefined
    await this.#server.lines.child.end()
  }

  async learnSkills(): Promise<void> {
    const listed = await this.#server.ask('skills/list', { cwds: [this.#options.cwd] }, Skills).catch(() => undefined)
    if (listed) this.#skills = new Set(listed.data.flatMap(({ skills }) => skills.map(({ name }) => name)))
  }

  #input(text: string, clientUserMessageId: string | undefined) {
    return {
      threadId: this.id,
      clientUserMessageId,
      input: [{ type: 'text', text: withoutSkillCalls(text, this.#skills) }],
    }
  }

  async #steer(text: string, promptId?: string): Promise<void> {
    const expectedTurnId = await this.#turn
    if (!expectedTurnId) return
    // Codex refuses if the turn has just ended. The prompt then gets no receipt, which says all there is to say.
    await this.#server.send('turn/steer', { ...this.#input(text, promptId), expectedTurnId }).catch(() => undefined)
  }

  #onNotification({ method, params }: Notification): void {
    if (method === 'serverRequest/resolved') {
      const requestId = String(params.requestId)
      if (this.#open.delete(requestId)) this.#emit({ type: 'permission-withdrawn', requestId })
    } else if (method === 'skills/changed') {
      void this.learnSkills()
    } else if (method === 'item/started' && params.item.type === 'fileChange') {
      this.#changes.set(params.item.id, params.item)
    }
    // Sub-agents have threads of their own in the same process.
    if (params.threadId !== this.id) return

    if (method === 'thread/tokenUsage/updated') {
      const { last, modelContextWindow } = params.tokenUsage
      this.#usage = { tokens: last.totalTokens, windowTokens: modelContextWindow ?? null }
    } else if (this.#compaction) {
      if (method === 'turn/completed') this.#compaction.end(params.turn.error?.message ?? '')
      if (method !== 'item/completed' || params.item.type !== 'contextCompaction') return
      this.#compaction.summarised = true
      this.#emit({ type: 'compacted' })
    } else if (method === 'turn/started' && !this.#turn) {
      this.#turn = Promise.resolve(params.turn.id)
      this.#emit({ type: 'self-started' })
    } else if (method === 'turn/completed') {
      const outcome = outcomeOf(params.turn, this.#finalText)
      this.#turn = undefined
      this.#finalText = ''
      this.#changes.clear()
      this.#emit({ type: 'turn-ended', outcome, more: false })
    } else if (method === 'item/started' || method === 'item/completed') {
      this.#onItem(params.item, method === 'item/completed')
    } else if (method === 'item/autoApprovalReview/completed' && params.review.status !== 'approved') {
      const reason = params.review.rationale ?? `The automatic review ended as ${params.review.status}.`
      this.#emit({ type: 'denied', summary: summarise('action', params.action), reason })
    }
  }

  #onItem(item: Item, completed: boolean): void {
    if (completed && item.type === 'agentMessage' && item.phase !== 'commentary') this.#finalText = item.text
    const event = completed ? completedEvent(item) : startedEvent(item)
    if (event) this.#emit(event)
  }

  #onRequest(id: RequestId, method: string, body: unknown): void {
    const { lines } = this.#server
    const params = RequestParams.safeParse(body).data
    const handling = params && handlingOf(method, params, this.#changes.get(params.itemId ?? ''))
    if (!handling) {
      lines.write({ id, error: { code: -32601, message: `Bullpen does not handle ${method}` } })
    } else if ('result' in handling) {
      lines.write({ id, result: handling.result })
    } else {
      this.#open.set(String(id), (verdict) => lines.write({ id, result: handling.resultFor(verdict) }))
      this.#emit({ type: 'permission-asked', requestId: String(id), ...handling.ask })
    }
  }
}
