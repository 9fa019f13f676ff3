import { randomUUID } from 'node:crypto'
import type * as Acp from '@agentclientprotocol/sdk'
import { BullpenError, explain } from '../../protocol/errors.ts'
import type { Rights } from '../../protocol/fields.ts'
import type { Prompt, Session, SessionEvent, SessionOptions, TurnOutcome, Verdict } from '../harness.ts'
import { Referee } from '../referee.ts'
import { actionOf, type Call } from './calls.ts'
import type { Connection } from './connection.ts'
import type { Opened } from './opening.ts'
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
  readonly #referee: Referee
  #turn: Turn | undefined
  #usage: { tokens: number; windowTokens: number | null } | undefined
  /** ACP has no system prompt, so the instructions go with the first prompt, and again after a compaction. */
  #instructed = false
  #isOver = false

  constructor(connection: Connection, options: SessionOptions, opened: Opened) {
    this.id = opened.id
    this.resumed = opened.resumed
    this.resumable = opened.resumable
    this.#connection = connection
    this.#options = options
    this.#opened = opened
    this.#referee = new Referee(options, (event) => this.#emit(event))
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
    this.#referee.rights = rights
    void this.#run(prompt, rights)
      .catch((error: unknown): TurnOutcome => ({ kind: 'failed', error: explain(error) }))
      .then((outcome) => {
        this.#turn = undefined
        this.#referee.rights = 'read'
        this.#referee.withdrawAll()
        this.#emit({ type: 'turn-ended', outcome, more: false })
      })
  }

  answer(requestId: string, verdict: Verdict): void {
    this.#referee.answer(requestId, verdict)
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

  async #run({ id, text }: Prompt, rights: Rights): Promise<TurnOutcome> {
    await this.#opened.enterModeFor(rights)
    const instructs = !this.#instructed
    const turn = this.#begin(id, rights, (event) => {
      if (event.type === 'received' && instructs) this.#instructed = true
      this.#emit(event)
    })
    // Agents run a prompt that starts with / or $ as a command, unless an invisible word joiner comes first.
    let blocks = instructs ? [note(this.#options.instructions), text] : [text.replace(/^(?=\s*[/$])/, '\u2060')]
    for (let followUps = 0; ; followUps++) {
      const reason = await this.#prompt(blocks)
      const untold = turn.stopped(reason)
      if (!untold) return turn.outcome(reason)
      if (followUps === FOLLOW_UPS_PER_TURN)
        return { kind: 'failed', error: 'The agent kept trying what it was refused.' }
      blocks = [note(untold)]
    }
  }

  #begin(promptId: string, rights: Rights, emit: (event: SessionEvent) => void): Turn {
    const { name } = this.#options.teamServer
    const action = (call: Call) => this.#connection.preset?.actionOf?.(call, name) ?? actionOf(call, name)
    this.#turn = new Turn(promptId, rights, emit, action)
    return this.#turn
  }

  async #prompt(blocks: string[]): Promise<Acp.StopReason> {
    const prompt = blocks.map((text) => ({ type: 'text' as const, text }))
    const request: Promise<Acp.PromptResponse> = this.#connection.agent.request('session/prompt', {
      sessionId: this.id,
      prompt,
    })
    // The SDK hands over a response sooner than the updates that came just before it.
    return (await this.#connection.eventually(request).finally(() => new Promise(setImmediate))).stopReason
  }

  async #compact(command: string): Promise<void> {
    const turn = this.#begin(randomUUID(), 'read', () => undefined)
    this.#usage = undefined
    try {
      const reason = await this.#prompt([command])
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
    const hadBreach = this.#turn?.breach
    this.#turn?.take(update)
    if (this.#turn?.breach && !hadBreach)
      this.#connection.agent.notify('session/cancel', { sessionId: this.id }).catch(() => undefined)
  }

  async #onPermission(
    { toolCall, options }: Acp.RequestPermissionRequest,
    withdrawn: AbortSignal,
  ): Promise<Acp.RequestPermissionResponse> {
    const turn = this.#turn
    if (!turn) return { outcome: { outcome: 'cancelled' } }
    const request = await turn.requestFor(toolCall)
    if (this.#turn !== turn || withdrawn.aborted) return { outcome: { outcome: 'cancelled' } }
    const requestId = randomUUID()
    withdrawn.addEventListener('abort', () => this.#referee.withdraw(requestId))
    const isRepeat = turn.wasAllowed(toolCall.toolCallId, request)
    const verdict: Verdict = isRepeat ? { allow: true } : await this.#referee.decide(request, requestId)
    if (!withdrawn.aborted) turn.decided(toolCall.toolCallId, request, verdict)
    // Never an "always": the agent would stop asking, in read-only turns too.
    const option = options.find(({ kind }) => kind === (verdict.allow ? 'allow_once' : 'reject_once'))
    return { outcome: option ? { outcome: 'selected', optionId: option.optionId } : { outcome: 'cancelled' } }
  }
}

function note(text: string): string {
  return `<bullpen-note>\n${text}\n</bullpen-note>\n\n`
}
