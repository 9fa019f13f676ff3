import { z } from 'zod'
import { completedEvent, outcomeOf, startedEvent } from '../../harnesses/codex/describe.ts'
import { Meter } from '../../harnesses/codex/meter.ts'
import { withoutSkillCalls } from '../../harnesses/codex/policy.ts'
import { type FileChange, handlingOf } from '../../harnesses/codex/requests.ts'
import { BackgroundTerminals, Notification, RequestParams, Skills } from '../../harnesses/codex/wire.ts'
import type { Prompt } from '../../harnesses/harness.ts'
import { pause } from '../../lib/signals.ts'
import type { Rights } from '../../protocol/core/fields.ts'
import type { Route, TeamSide, Terminal } from '../terminal.ts'
import { type Access, personsAccess } from './access.ts'
import { CodexSocket, type Incoming } from './socket.ts'

const RECONNECT_MS = 1000

const Status = z.object({ type: z.string() })
const Thread = z.object({
  id: z.string(),
  parentThreadId: z.string().nullish(),
  ephemeral: z.boolean(),
  status: Status,
})
const WithThread = z.object({ thread: Thread })
const StatusChanged = z.object({ threadId: z.string(), status: Status })
const Prompted = z.object({
  item: z.object({ type: z.literal('userMessage'), content: z.array(z.object({ text: z.string().optional() })) }),
})
const Subscribed = WithThread.extend({
  cwd: z.string(),
  approvalPolicy: z.unknown(),
  sandbox: z.unknown(),
  activePermissionProfile: z.object({ id: z.string() }).nullish(),
  model: z.string().nullish(),
})

/**
 * An interactive Codex, known through the app server that it runs on.
 *
 * We subscribe to its thread only for the length of a turn: a subscriber keeps a thread alive after its terminal closes.
 */
export class CodexTerminal implements Terminal {
  readonly harness = 'codex'
  readonly routes: Route[] = [
    { name: 'the app-server socket', deliver: (text, rights) => this.#startTurn(text, rights) },
    {
      name: 'a new connection to the app server',
      deliver: (text, rights) => this.#connect().then(() => this.#startTurn(text, rights)),
    },
  ]
  team: TeamSide | undefined
  sessionId: string | undefined
  idle = false
  access: Access = personsAccess()
  readonly #path: string
  /** Whether the server has one terminal only, so that any new thread on it is that terminal's. */
  readonly #follows: boolean
  readonly #closing = new AbortController()
  readonly #changes = new Map<string, FileChange>()
  readonly #steered = new Set<string>()
  readonly #dialogs = new Map<string, AbortController>()
  #socket: CodexSocket | undefined
  #connecting: Promise<void> | undefined
  #needsInstructions = true
  #waking = false
  /** Of the turn that we began. */
  #turn: { id?: string; meter: Meter; model: string | null; isStopped?: boolean } | undefined
  #finalText = ''

  /** Without a thread, it follows whichever one the server's terminal has open. */
  static async open(path: string, threadId?: string): Promise<CodexTerminal> {
    const terminal = new CodexTerminal(path, threadId)
    await terminal.#connect().catch((error: unknown) => {
      terminal.close()
      throw error
    })
    return terminal
  }

  private constructor(path: string, threadId: string | undefined) {
    this.#path = path
    this.#follows = threadId === undefined
    this.sessionId = threadId
  }

  close(): void {
    this.#closing.abort()
    this.#socket?.close()
  }

  send(method: string, params: object | undefined): Promise<unknown> {
    return (this.#socket as CodexSocket).send(method, params)
  }

  async ask<S extends z.ZodType>(method: string, params: object, result: S): Promise<z.output<S>> {
    return result.parse(await this.send(method, params))
  }

  /** Puts words of ours into a thread's history. */
  async tell(threadId: string | undefined, text: string): Promise<void> {
    const item = { type: 'message', role: 'developer', content: [{ type: 'input_text', text }] }
    await this.send('thread/inject_items', { threadId, items: [item] })
  }

  steer({ id: clientUserMessageId, text }: Prompt): void {
    const params = { threadId: this.sessionId, expectedTurnId: this.#turn?.id, clientUserMessageId }
    this.#steered.add(clientUserMessageId)
    // Codex refuses if the turn has just ended.
    this.send('turn/steer', { ...params, input: [{ type: 'text', text }] }).catch(() => undefined)
  }

  interrupt(): void {
    if (!this.#turn) return
    this.#turn.isStopped = true
    this.send('turn/interrupt', { threadId: this.sessionId, turnId: this.#turn.id }).catch(() => undefined)
  }

  async hasBackgroundWork(): Promise<boolean> {
    const params = { threadId: this.sessionId }
    const { data } = await this.ask('thread/backgroundTerminals/list', params, BackgroundTerminals)
    return !this.idle || data.length > 0
  }

  /** A wake and the loss of the connection may both want a new one, and the second would close the first. */
  #connect(): Promise<void> {
    this.#connecting ??= this.#connectAnew().finally(() => {
      this.#connecting = undefined
    })
    return this.#connecting
  }

  async #connectAnew(): Promise<void> {
    const socket = await CodexSocket.open(this.#path, (incoming) => {
      // The thread can be gone by the time that we ask about it.
      this.#onIncoming(incoming).catch(() => undefined)
    })
    if (this.#closing.signal.aborted) return socket.close()
    const former = this.#socket
    this.#socket = socket
    former?.close()
    void socket.closed.then(() => this.#reconnect(socket))
    if (!this.sessionId) return
    const { thread } = await socket.ask('thread/read', { threadId: this.sessionId }, WithThread)
    if (thread.status.type === 'active') await this.#onActive()
    else if (!this.idle) this.#endTurn({ kind: 'failed', error: 'The connection to Codex was lost during the turn.' })
  }

  /** An update restarts Codex's shared server. */
  async #reconnect(lost: CodexSocket): Promise<void> {
    while (this.#socket === lost && (await pause(RECONNECT_MS, this.#closing.signal))) {
      if (this.#socket === lost) await this.#connect().catch(() => undefined)
    }
  }

  #subscribe() {
    const params = { threadId: this.sessionId, excludeTurns: true }
    return (this.#socket as CodexSocket).ask('thread/resume', params, Subscribed)
  }

  async #instruct(): Promise<void> {
    if (!this.#needsInstructions || !this.team) return
    this.#needsInstructions = false
    await this.tell(this.sessionId, this.team.instructions).catch((error: unknown) => {
      this.#needsInstructions = true
      throw error
    })
  }

  async #startTurn(text: string, rights: Rights): Promise<void> {
    const socket = this.#socket as CodexSocket
    const threadId = this.sessionId as string
    const { thread } = await socket.ask('thread/read', { threadId }, WithThread)
    // Resuming would load it again, with nobody watching.
    if (thread.status.type === 'notLoaded') throw new Error('its thread is no longer open')
    await this.#instruct()
    const { cwd, approvalPolicy, sandbox, activePermissionProfile: profile, model = null } = await this.#subscribe()
    const skills = (await socket.ask('skills/list', { cwds: [cwd] }, Skills)).data.flatMap((place) => place.skills)
    const input = [{ type: 'text', text: withoutSkillCalls(text, new Set(skills.map(({ name }) => name))) }]
    const assertIdle = () => {
      // Started now, it would steer the person's turn.
      if (!this.idle) throw new Error('a turn is running')
    }
    assertIdle()
    await this.access.wake(threadId, rights, async (settings) => {
      assertIdle()
      this.#waking = true
      this.#turn = { meter: new Meter(threadId), model }
      await socket.send('turn/start', { threadId, input, ...settings }).catch((error: unknown) => {
        this.#waking = false
        throw error
      })
    })
    if (rights === 'write' || !this.access.needsRestoring) return
    // A turn's settings stick to the thread, so the person's are put back for the turns after this one.
    const own = profile ? { permissions: profile.id } : { sandboxPolicy: sandbox }
    await socket.send('thread/settings/update', { threadId, approvalPolicy, ...own })
  }

  async #onIncoming({ id, method, params }: Incoming): Promise<void> {
    if (id !== undefined) return this.#onRequest(id, method, params)
    if (method === 'thread/started') return this.#consider(WithThread.parse(params).thread)
    if (method === 'thread/status/changed') return this.#onStatus(StatusChanged.parse(params))
    const notification = Notification.safeParse({ method, params }).data
    if (notification) this.#onNotification(notification, params)
  }

  async #consider(thread: z.infer<typeof Thread>): Promise<void> {
    // Sub-agents, and the side calls that title a conversation, have threads too.
    if (!this.#follows || thread.parentThreadId || thread.ephemeral || thread.id === this.sessionId) return
    this.sessionId = thread.id
    this.#needsInstructions = true
    await this.#instruct().catch(() => undefined)
    // A first prompt from the command line has begun its turn meanwhile.
    const now = await this.#socket?.ask('thread/read', { threadId: thread.id }, WithThread).catch(() => undefined)
    if ((now?.thread ?? thread).status.type === 'active') await this.#onActive()
    else this.#endTurn({ kind: 'completed', text: '' })
    this.team?.onSession()
  }

  async #onStatus({ threadId, status }: z.infer<typeof StatusChanged>): Promise<void> {
    if (threadId !== this.sessionId) {
      if (!this.#follows || status.type === 'notLoaded' || !this.#socket) return
      return this.#consider((await this.#socket.ask('thread/read', { threadId }, WithThread)).thread)
    }
    if (status.type === 'active') return this.idle ? this.#onActive() : undefined
    // A turn of ours ends with `turn/completed`, which has the outcome. One of the person's may be over before we subscribe.
    if (!this.#waking) this.#endTurn({ kind: 'completed', text: '' })
  }

  /** A client that subscribes late is still sent the open requests. */
  async #onActive(): Promise<void> {
    this.idle = false
    if (!this.#waking) this.team?.onPrompt('')
    await Promise.all([this.#subscribe(), this.#waking || this.access.onTurn?.()])
    if (this.idle) this.#unsubscribe()
  }

  #unsubscribe(): void {
    this.#socket?.send('thread/unsubscribe', { threadId: this.sessionId }).catch(() => undefined)
  }

  #endTurn(outcome: Parameters<TeamSide['onTurnEnded']>[0]): void {
    this.idle = true
    this.#waking = false
    this.#turn = undefined
    this.#finalText = ''
    this.#changes.clear()
    for (const dialog of this.#dialogs.values()) dialog.abort()
    this.#unsubscribe()
    this.team?.onTurnEnded(outcome)
  }

  #onNotification(notification: Notification, raw: unknown): void {
    const { method, params } = notification
    const measured = this.#turn?.meter.take(notification, this.#turn.model)
    if (measured) this.team?.onEvent(measured)
    if (method === 'serverRequest/resolved') this.#dialogs.get(String(params.requestId))?.abort()
    if (params.threadId !== this.sessionId) return

    if (method === 'turn/started' && this.#turn) {
      this.#turn.id = params.turn.id
      if (this.#turn.isStopped) this.interrupt()
    } else if (method === 'turn/completed' && this.#waking) {
      const { turn } = params
      if (turn.status !== 'interrupted') this.#endTurn(outcomeOf(turn, this.#finalText, this.#turn?.meter.limit))
      // An interruption that is not ours is the person's decision, and the turn is not tried again.
      else this.#endTurn(this.#turn?.isStopped ? { kind: 'interrupted' } : { kind: 'completed', text: '' })
    } else if (method === 'item/started') {
      if (params.item.type === 'fileChange') this.#changes.set(params.item.id, params.item)
      const event = startedEvent(params.item)
      if (event) this.team?.onEvent(event)
    } else if (method === 'item/completed') {
      const { item } = params
      const event = completedEvent(item)
      if (event && event.type !== 'compacted') this.team?.onEvent(event)
      // A prompt with an id of ours is a whisper, and not the person speaking.
      const isOurs = event?.type === 'received' && this.#steered.delete(event.promptId)
      const prompt = !isOurs && Prompted.safeParse(raw).data?.item.content
      if (prompt) this.team?.onPrompt(prompt.map(({ text }) => text ?? '').join('\n'))
      if (item.type === 'agentMessage' && item.phase !== 'commentary') this.#finalText = item.text
      if (item.type !== 'contextCompaction') return
      this.#needsInstructions = true
      this.team?.onSession()
    }
  }

  /** The terminal is sent the same request, so whatever we leave unanswered is its to answer. */
  async #onRequest(id: string | number, method: string, body: unknown): Promise<void> {
    const params = RequestParams.parse(body)
    const handling = handlingOf(method, params, this.#changes.get(params.itemId ?? ''), this.access.circumstances)
    if (!handling || !('ask' in handling) || this.#dialogs.has(String(id))) return
    const dialog = new AbortController()
    const { threadId } = z.object({ threadId: z.string() }).parse(body)
    this.#dialogs.set(String(id), dialog)
    const verdict = await this.team?.ask(handling.ask, dialog.signal)
    this.#dialogs.delete(String(id))
    if (!verdict) return
    // Codex's answer cannot carry a reason or a remark, so that goes into the history ahead of it.
    const words = verdict.allow ? verdict.remark : verdict.reason
    if (words) await this.tell(threadId, words).catch(() => undefined)
    this.#socket?.write({ id, result: await handling.resultFor(verdict) })
  }
}
