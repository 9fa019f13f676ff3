import { BullpenError, explain } from '../../protocol/core/errors.ts'
import type { Rights } from '../../protocol/core/fields.ts'
import { leftRunning } from '../background.ts'
import { begunByItself } from '../compaction.ts'
import type { Prompt, Session, SessionEvent, SessionOptions, TurnOutcome, Verdict } from '../harness.ts'
import { instructionsFor, PermissionBroker } from '../permission-broker.ts'
import type { ShellShim } from '../shell-shim.ts'
import { sessionConfig } from './config.ts'
import { callEvent, failureOf, resultEvent, signInOf, usageEvent } from './describe.ts'
import type { Runtime } from './runtime.ts'
import { type SdkSession, TITLE } from './sdk.ts'
import { Event } from './wire.ts'

/** One session of a Copilot runtime. */
export class CopilotSession implements Session {
  readonly id: string
  readonly pid: number
  readonly resumed: boolean
  readonly signIn: string
  readonly #runtime: Runtime
  readonly #session: SdkSession
  readonly #broker: PermissionBroker
  readonly #cwd: string
  #emit: (event: SessionEvent) => void
  #isRunning = false
  #isInterrupted = false
  /** Copilot has gone idle, and the turn is open only for a steer that is on its way. */
  #isBetweenAnswers = false
  /** Prompts that have been sent and are not yet in the history. */
  #unreceived: Prompt[] = []
  #outcome: TurnOutcome | undefined
  #usage: { tokens: number; windowTokens: number | null } | undefined

  static async open(runtime: Runtime, options: SessionOptions, shim: ShellShim | undefined): Promise<CopilotSession> {
    const { client } = runtime
    const broker = new PermissionBroker(options, shim, options.onEvent)
    const config = sessionConfig({ ...options, instructions: instructionsFor(options, shim) }, broker)
    const earlier = options.resume && (await client.getSessionMetadata(options.resume)) ? options.resume : undefined
    const session = await (earlier ? client.resumeSession(earlier, config) : client.createSession(config))
    return new CopilotSession(runtime, session, broker, earlier !== undefined, options)
  }

  private constructor(
    runtime: Runtime,
    session: SdkSession,
    broker: PermissionBroker,
    resumed: boolean,
    options: SessionOptions,
  ) {
    this.id = session.sessionId
    this.pid = runtime.lines.child.pid
    this.resumed = resumed
    this.signIn = signInOf(options)
    this.#runtime = runtime
    this.#session = session
    this.#broker = broker
    this.#cwd = options.cwd
    this.#emit = options.onEvent
    session.on((message) => {
      const event = Event.safeParse(message).data
      if (event?.type === 'assistant.usage') this.#emit(usageEvent(event.data))
      // Sub-agents' events come through the same session.
      if (event && !event.agentId) this.#onEvent(event)
    })
    void runtime.lines.ended.then((reason) => {
      this.#emit({ type: 'exited', reason })
      this.#silence()
    })
  }

  start(prompt: Prompt, rights: Rights): void {
    this.#broker.beginTurn(rights)
    this.#isRunning = true
    this.#send(prompt, true)
  }

  steer(prompt: Prompt): void {
    // Between turns it would start one.
    if (this.#isRunning && !this.#isInterrupted) this.#send(prompt, false)
  }

  interrupt(): void {
    if (!this.#isRunning || this.#isInterrupted) return
    this.#isInterrupted = true
    this.#abort()
  }

  answer(requestId: string, verdict: Verdict): void {
    this.#broker.answer(requestId, verdict)
  }

  async compact(keep?: string): Promise<void> {
    if (this.#isRunning) throw begunByItself(TITLE)
    const failure = await this.#session.rpc.history
      .compact({ customInstructions: keep })
      .then(({ success }) => (success ? undefined : 'It gave no reason.'), explain)
    if (failure) throw new BullpenError('harness_unavailable', `${TITLE} did not compact. ${failure}`)
  }

  async contextUsage() {
    return this.#usage
  }

  async hasBackgroundWork(): Promise<boolean> {
    const listed = await this.#runtime.lines.inTime(this.#session.rpc.tasks.list()).catch(() => undefined)
    if (this.#isRunning || listed?.tasks.some(({ status }) => status === 'running')) return true
    return leftRunning(this.#runtime.lines.child)
  }

  async close(): Promise<void> {
    this.#silence()
    await this.#runtime.lines.child.end()
  }

  #abort(): void {
    this.#session.abort().catch(() => undefined)
  }

  #silence(): void {
    this.#emit = () => undefined
    this.#broker.close()
  }

  #send(prompt: Prompt, startsTurn: boolean): void {
    this.#unreceived.push(prompt)
    // The other mode, `enqueue`, would wait for every background command to end.
    const attachments = prompt.pictures?.map(({ type, base64 }) => ({
      type: 'blob' as const,
      mimeType: type,
      data: base64,
    }))
    this.#session
      .send({ prompt: prompt.text, mode: 'immediate', ...(attachments?.length && { attachments }) })
      .catch((error: unknown) => {
        this.#unreceived = this.#unreceived.filter((other) => other !== prompt)
        if (startsTurn) this.#outcome = { kind: 'failed', error: explain(error) }
        if (startsTurn || this.#isBetweenAnswers) this.#endAnswer(false)
      })
  }

  #endAnswer(more: boolean): void {
    const outcome = this.#outcome ?? (this.#isInterrupted ? { kind: 'interrupted' } : { kind: 'completed', text: '' })
    if (!more) this.#isInterrupted = false
    this.#outcome = undefined
    this.#isRunning = more
    this.#isBetweenAnswers = more
    this.#broker.withdrawAll()
    this.#emit({ type: 'turn-ended', outcome, more })
  }

  #onPrompt(text: string): void {
    const prompt = this.#unreceived.find((one) => one.text === text)
    if (!prompt) return
    this.#unreceived = this.#unreceived.filter((other) => other !== prompt)
    // An answer that was complete before this prompt came must not be lost to the next one.
    if (this.#outcome) this.#endAnswer(true)
    this.#isBetweenAnswers = false
    this.#emit({ type: 'received', promptId: prompt.id })
  }

  #onEvent({ type, data }: Event): void {
    switch (type) {
      case 'user.message':
        this.#onPrompt(data.content)
        break
      case 'assistant.turn_start':
        if (!this.#isRunning) this.#emit({ type: 'self-started' })
        this.#isRunning = true
        // An abort that came before the prompt was taken up has done nothing.
        if (this.#isInterrupted) this.#abort()
        break
      case 'assistant.message':
        this.#outcome = data.toolRequests?.length ? undefined : { kind: 'completed', text: data.content }
        if (data.content) this.#emit({ type: 'text', text: data.content })
        break
      case 'tool.execution_start':
        this.#emit(callEvent(data, this.#cwd))
        break
      case 'tool.execution_complete':
        this.#emit(resultEvent(data))
        break
      case 'session.usage_info':
        this.#usage = { tokens: data.currentTokens, windowTokens: data.tokenLimit || null }
        break
      case 'assistant.usage':
        // `usage_info` is Copilot's own estimate, from before the call.
        if (this.#usage && data.inputTokens > 0)
          this.#usage = { ...this.#usage, tokens: data.inputTokens + data.outputTokens }
        break
      case 'session.compaction_complete':
        if (data.compactionTokensUsed) this.#emit(usageEvent(data.compactionTokensUsed))
        if (!data.success) break
        this.#usage = undefined
        this.#emit({ type: 'compacted' })
        break
      case 'session.error':
        if (this.#isRunning) this.#outcome = failureOf(data)
        break
      case 'assistant.idle':
        if (!this.#isRunning) break
        if (data.aborted) {
          this.#outcome = this.#isInterrupted ? undefined : { kind: 'failed', error: 'The turn was aborted.' }
          // What was queued is dropped, and would be waited for in vain.
          this.#unreceived = []
        }
        this.#endAnswer(this.#unreceived.length > 0)
    }
  }
}
