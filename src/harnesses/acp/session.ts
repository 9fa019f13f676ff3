import { randomUUID } from 'node:crypto'
import type * as Acp from '@agentclientprotocol/sdk'
import { BullpenError } from '../../protocol/core/errors.ts'
import type { Rights } from '../../protocol/core/fields.ts'
import { leftRunning } from '../background.ts'
import type { Picture, Prompt, Session, SessionEvent, SessionOptions, TurnOutcome, Verdict } from '../harness.ts'
import { instructionsFor, PermissionBroker } from '../permission-broker.ts'
import { actionOf } from './calls.ts'
import { Canceller } from './canceller.ts'
import type { Connection } from './connection.ts'
import { failureOf } from './failure.ts'
import { Meter } from './meter.ts'
import type { Opened } from './opening.ts'
import type { Preparation } from './preset.ts'
import { Turn } from './turn.ts'

/** A model that answers every refusal by trying again would otherwise be prompted for ever. */
const FOLLOW_UPS_PER_TURN = 20
/** ACP does not announce a compaction. A context that shrinks to this part of its size has had one. */
const SHRUNK = 0.75

/** One session of an ACP agent. It has no `steer`: a second prompt cancels the first, or joins it with no receipt. */
export class AcpSession implements Session {
  readonly id: string
  readonly resumed: boolean
  readonly resumable: boolean
  readonly compact?: () => Promise<void>
  readonly #connection: Connection
  readonly #options: SessionOptions
  readonly #opened: Opened
  readonly #broker: PermissionBroker
  readonly #prepared: Preparation
  readonly #meter: Meter
  #canceller: Canceller | undefined
  #turn: Turn | undefined
  #usage: { tokens: number; windowTokens: number | null } | undefined
  /** ACP has no system prompt, so the instructions go with the first prompt, and again after a compaction. */
  #instructed = false
  #isOver = false

  constructor(connection: Connection, options: SessionOptions, prepared: Preparation, opened: Opened) {
    this.id = opened.id
    this.resumed = opened.resumed
    this.resumable = opened.resumable
    this.#connection = connection
    this.#options = options
    this.#opened = opened
    this.#prepared = prepared
    this.#meter = new Meter(opened.id, opened.model, prepared.sideChannel)
    this.#broker = new PermissionBroker(options, prepared.shim, (event) => this.#emit(event))
    const command = connection.preset?.compactCommand
    if (command) this.compact = () => this.#compact(command)
    connection.listener = {
      onUpdate: ({ sessionId, update }) => sessionId === this.id && this.#onUpdate(update),
      onPermission: (request, withdrawn) => this.#onPermission(request, withdrawn),
    }
    void connection.lines.ended.then((reason) => {
      this.#emit({ type: 'exited', reason })
      this.#isOver = true
    })
  }

  get pid(): number {
    return this.#connection.lines.child.pid
  }

  start(prompt: Prompt, rights: Rights): void {
    const canceller = this.#newCanceller()
    const instructs = !this.#instructed
    void this.#run(prompt, rights, canceller)
      .catch(failureOf)
      .then((reported) => {
        // An answer that was complete before the interruption came is kept.
        const outcome = reported.kind === 'completed' && reported.text ? reported : (canceller.outcome ?? reported)
        // Gemini CLI drops a prompt that it has not answered from its history.
        if (instructs && outcome.kind !== 'completed') this.#instructed = false
        this.#canceller = undefined
        this.#turn = undefined
        this.#broker.rights = 'read'
        this.#broker.withdrawAll()
        this.#emit({ type: 'turn-ended', outcome, more: false })
      })
  }

  interrupt(): void {
    this.#canceller?.cancel({ kind: 'interrupted' })
    this.#broker.withdrawAll()
  }

  hasBackgroundWork(): Promise<boolean> {
    return leftRunning(this.#connection.lines.child, this.#connection.preset?.commandVariable)
  }

  answer(requestId: string, verdict: Verdict): void {
    this.#broker.answer(requestId, verdict)
  }

  async contextUsage() {
    return this.#usage
  }

  async close(): Promise<void> {
    this.#isOver = true
    await this.#connection.lines.child.end()
  }

  #emit(event: SessionEvent): void {
    if (!this.#isOver) this.#options.onEvent(event)
  }

  async #run({ id, text, pictures = [] }: Prompt, rights: Rights, canceller: Canceller): Promise<TurnOutcome> {
    this.#broker.beginTurn(rights)
    this.#prepared.guard?.beginTurn(rights)
    await this.#opened.enterModeFor(rights)
    const instructs = !this.#instructed
    const turn = this.#begin(id, rights, (event) => {
      if (event.type === 'received' && instructs) this.#instructed = true
      this.#emit(event)
    })
    // Agents run a prompt that starts with / or $ as a command, unless an invisible word joiner comes first.
    let blocks = instructs
      ? [note(instructionsFor(this.#options, this.#prepared.shim)), text]
      : [text.replace(/^(?=\s*[/$])/, '\u2060')]
    for (let followUps = 0; ; followUps++) {
      const reason = await this.#prompt(
        blocks,
        followUps === 0 && this.#opened.takesPictures ? pictures : [],
        canceller,
      )
      const untold = turn.stopped(reason)
      if (!untold) return turn.outcome(reason)
      if (followUps === FOLLOW_UPS_PER_TURN)
        return { kind: 'failed', error: 'The agent kept trying what it was refused.' }
      blocks = [note(untold)]
    }
  }

  #begin(promptId: string, rights: Rights, emit: (event: SessionEvent) => void): Turn {
    const { name } = this.#options.teamServer
    const { preset } = this.#connection
    this.#turn = new Turn(promptId, rights, emit, {
      actionOf: (call) => preset?.actionOf?.(call, name) ?? actionOf(call, name),
      hasFailed: (call) => preset?.hasFailed?.(call) ?? false,
      isSandboxed: this.#prepared.shim !== undefined,
    })
    return this.#turn
  }

  #newCanceller(): Canceller {
    this.#canceller = new Canceller(
      this.#connection,
      this.id,
      this.#prepared.sideChannel,
      this.#options.retryPatienceSeconds,
    )
    return this.#canceller
  }

  async #prompt(blocks: string[], pictures: Picture[], canceller: Canceller): Promise<Acp.StopReason> {
    await this.#meter.beforePrompt()
    if (canceller.outcome) return 'cancelled'
    const prompt = [
      ...blocks.map((text) => ({ type: 'text' as const, text })),
      ...pictures.map(({ type, base64 }) => ({ type: 'image' as const, mimeType: type, data: base64 })),
    ]
    const request: Promise<Acp.PromptResponse> = this.#connection.agent.request('session/prompt', {
      sessionId: this.id,
      prompt,
    })
    let response: Acp.PromptResponse | undefined
    try {
      response = await canceller.watch(this.#connection.eventually(request))
      return response.stopReason
    } finally {
      // The SDK hands over a response sooner than the updates that came just before it.
      await new Promise(setImmediate)
      const usage = await this.#meter.afterPrompt(response)
      if (usage) this.#emit(usage)
    }
  }

  async #compact(command: string): Promise<void> {
    const turn = this.#begin(randomUUID(), 'read', () => undefined)
    this.#usage = undefined
    try {
      const reason = await this.#prompt([command], [], this.#newCanceller())
      turn.stopped(reason)
      const outcome = turn.outcome(reason)
      // OpenCode reports success whatever became of the model call. The summary is the proof.
      if (outcome.kind !== 'completed' || !outcome.text)
        throw new BullpenError(
          'harness_unavailable',
          `${this.#connection.title} wrote no summary, so nothing was compacted.`,
        )
      this.#onCompacted()
    } finally {
      this.#canceller = undefined
      this.#turn = undefined
      // What it reports now is the size of the request for the summary.
      this.#usage = undefined
    }
  }

  #onCompacted(): void {
    this.#instructed = false
    this.#emit({ type: 'compacted' })
  }

  #onUpdate(update: Acp.SessionUpdate): void {
    if (update.sessionUpdate === 'usage_update') {
      // A failed model call is reported as using nothing.
      if (update.used === 0) return
      if (this.#usage && update.used < this.#usage.tokens * SHRUNK) this.#onCompacted()
      this.#usage = { tokens: update.used, windowTokens: update.size || null }
      return
    }
    // A new tool call means that the model call before the present one has been added up.
    if (update.sessionUpdate === 'tool_call') void this.#meter.soFar().then((usage) => usage && this.#emit(usage))
    this.#turn?.take(update)
    if (this.#turn?.breach) this.#canceller?.cancel(this.#turn.outcome('cancelled'))
  }

  async #onPermission(
    { toolCall, options }: Acp.RequestPermissionRequest,
    withdrawn: AbortSignal,
  ): Promise<Acp.RequestPermissionResponse> {
    const turn = this.#turn
    if (!turn) return { outcome: { outcome: 'cancelled' } }
    const request = await turn.requestFor(toolCall)
    const isMoot = () => this.#turn !== turn || withdrawn.aborted || this.#canceller?.outcome !== undefined
    if (isMoot()) return { outcome: { outcome: 'cancelled' } }
    const requestId = randomUUID()
    withdrawn.addEventListener('abort', () => this.#broker.withdraw(requestId))
    const isRepeat = turn.wasAllowed(toolCall.toolCallId, request)
    const needsPerson = this.#options.permissions !== 'full' && this.#prepared.userAsks?.(request.action)
    const verdict: Verdict = isRepeat
      ? { allow: true }
      : await this.#broker.decide({ ...request, needsPerson }, requestId)
    if (isMoot()) return { outcome: { outcome: 'cancelled' } }
    turn.decided(toolCall.toolCallId, request, verdict)
    const { action } = request
    if (verdict.allow && action.kind === 'shell' && this.#broker.rights === 'read')
      this.#prepared.guard?.allow(action.command)
    // Never an "always": the agent would stop asking, in read-only turns too.
    const option = options.find(({ kind }) => kind === (verdict.allow ? 'allow_once' : 'reject_once'))
    return { outcome: option ? { outcome: 'selected', optionId: option.optionId } : { outcome: 'cancelled' } }
  }
}

function note(text: string): string {
  return `<bullpen-note>\n${text}\n</bullpen-note>\n\n`
}
