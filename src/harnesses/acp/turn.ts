import { once } from 'node:events'
import type { SessionUpdate, StopReason } from '@agentclientprotocol/sdk'
import type { Rights } from '../../protocol/core/fields.ts'
import { READ_ONLY_REASON, type SessionEvent, type TurnOutcome, type Verdict } from '../harness.ts'
import type { Action } from '../judge.ts'
import type { Request } from '../permission-broker.ts'
import { type Call, contentOf, inputOf, requestFor, updated } from './calls.ts'

const INPUT_WAIT_MS = 2000
const STOPS: Partial<Record<StopReason, string>> = {
  max_tokens: 'The model ran out of tokens.',
  max_turn_requests: 'The agent stopped after too many model calls in one turn.',
  refusal: 'The model refused to go on.',
  cancelled: 'The turn was cancelled.',
}

/** An edit, or a command that redirects into a file. */
function plainlyWrites(action: Action): boolean {
  if (action.kind !== 'shell') return action.kind === 'edit'
  return />(?!\s*(&|\/dev\/null))/.test(action.command.replace(/'[^']*'|"[^"]*"/g, ''))
}

function subjectOf({ action, detail }: Request): string {
  return action.kind === 'read' && action.paths.length > 0 ? action.paths.join('\n') : detail
}

/** How to read one agent's calls. */
export interface Reading {
  actionOf(call: Call): Action
  hasFailed(call: Call): boolean
  /** Whether its commands run in the sandbox, where those of a read-only turn can write only temporary files. */
  isSandboxed: boolean
}

/** Folds the updates of one turn into events. */
export class Turn {
  /** A change that the agent made in a read-only turn without asking. */
  breach: string | undefined
  readonly #rights: Rights
  readonly #emit: (event: SessionEvent) => void
  readonly #reading: Reading
  readonly #calls = new Map<string, Call>()
  readonly #announced = new Set<string>()
  readonly #ended = new Set<string>()
  readonly #allowed = new Map<string, string>()
  readonly #updates = new EventTarget()
  #unreceived: string | undefined
  #refusals: { summary: string; reason: string }[] = []
  #remarks: string[] = []
  #messageId: string | null | undefined
  #text = ''
  #finalText = ''

  constructor(promptId: string, rights: Rights, emit: (event: SessionEvent) => void, reading: Reading) {
    this.#unreceived = promptId
    this.#rights = rights
    this.#emit = emit
    this.#reading = reading
  }

  take(update: SessionUpdate): void {
    switch (update.sessionUpdate) {
      case 'agent_message_chunk':
        // OpenCode streams the summary of a compaction too, as a message of its own.
        if (update.messageId !== this.#messageId) this.#flushText()
        this.#messageId = update.messageId
        // Gemini CLI starts its answer again after a broken stream.
        if (update._meta?.reset) this.#text = ''
        if (update.content.type === 'text') this.#text += update.content.text
        break
      case 'tool_call':
      case 'tool_call_update':
        this.#onCall(update, update.status === 'in_progress')
        break
      case 'agent_thought_chunk':
      case 'plan':
        break
      default:
        return
    }
    this.#receive()
  }

  /** A permission request, completed from what was said about its call before. */
  async requestFor(update: Call): Promise<Request> {
    let call = this.#onCall(update, false)
    const isUnnamed = call.kind === 'other' || (call.kind === 'read' && !call.locations?.length)
    if (isUnnamed && call.rawInput === undefined && !contentOf(call)) {
      // OpenCode asks about an MCP tool or a read just before it says what the input is.
      await once(this.#updates, call.toolCallId, { signal: AbortSignal.timeout(INPUT_WAIT_MS) }).catch(() => undefined)
    }
    call = this.#onCall(update, true)
    return requestFor(call, this.#reading.actionOf(call))
  }

  /** Whether this very request was allowed before. OpenCode asks about a command's paths, and then about the command. */
  wasAllowed(callId: string, request: Request): boolean {
    return this.#allowed.get(callId) === subjectOf(request)
  }

  decided(callId: string, request: Request, verdict: Verdict): void {
    const { summary } = request
    if (verdict.allow) this.#allowed.set(callId, subjectOf(request))
    else this.#refusals.push({ summary, reason: verdict.reason })
    if (verdict.allow && verdict.remark) this.#remarks.push(`Allowed: ${summary}\n${verdict.remark}`)
  }

  /**
   * The agent has stopped. Gives what it still has to be told, if anything: an answer in ACP has no room for a reason
   * or a remark, and some agents end their turn at a refusal.
   */
  stopped(reason: StopReason): string | undefined {
    if (reason === 'end_turn') this.#receive()
    this.#finalText = this.#flushText()
    const refusals = this.#refusals.splice(0)
    const remarks = this.#remarks.splice(0)
    const isNews = remarks.length > 0 || refusals.some((one) => one.reason !== READ_ONLY_REASON)
    const wasCutShort = refusals.length > 0 && !this.#finalText
    if (reason !== 'end_turn' || this.breach || !(isNews || wasCutShort)) return undefined
    return [
      ...remarks,
      ...refusals.map((one) => `Refused: ${one.summary}\n${one.reason}`),
      'Go on with that in mind. Nothing that you said before has been posted, so end with your whole answer.',
    ].join('\n\n')
  }

  outcome(reason: StopReason): TurnOutcome {
    if (this.breach)
      return { kind: 'failed', error: `The agent changed files in a read-only turn without asking (${this.breach}).` }
    if (reason === 'end_turn') return { kind: 'completed', text: this.#finalText }
    return { kind: 'failed', error: STOPS[reason] ?? `The turn ended as ${reason}.` }
  }

  /** ACP has no receipt. The first thing that the model does in answer is proof that it has the prompt. */
  #receive(): void {
    if (this.#unreceived) this.#emit({ type: 'received', promptId: this.#unreceived })
    this.#unreceived = undefined
  }

  #flushText(): string {
    const text = this.#text.trim()
    this.#text = ''
    if (text) this.#emit({ type: 'text', text })
    return text
  }

  /** A call is announced only once it is `known`: it may first be sent while its input is still being written. */
  #onCall(update: Call, known: boolean): Call {
    const id = update.toolCallId
    this.#receive()
    if (!this.#calls.has(id)) this.#flushText()
    const call = updated(this.#calls.get(id), update)
    this.#calls.set(id, call)
    if (call.rawInput !== undefined) this.#updates.dispatchEvent(new Event(id))
    const ends = (call.status === 'completed' || call.status === 'failed') && !this.#ended.has(id)
    const { action, tool, summary } = requestFor(call, this.#reading.actionOf(call))
    if ((known || ends) && !this.#announced.has(id)) {
      this.#announced.add(id)
      const edits = action.kind === 'edit' ? action.paths : undefined
      this.#emit({
        type: 'tool-call',
        tool,
        summary,
        callId: id,
        input: inputOf(call, action),
        edits,
        diff: (edits && contentOf(call)) || undefined,
      })
    }
    if (ends) {
      this.#ended.add(id)
      const text = contentOf(call)
      const failed = call.status === 'failed' || text.trim() === READ_ONLY_REASON || this.#reading.hasFailed(call)
      this.#emit({ type: 'tool-result', text, failed, callId: id })
      const ranUnasked = !failed && !this.#allowed.has(id)
      const wasHeld = action.kind === 'shell' && this.#reading.isSandboxed
      if (this.#rights === 'read' && ranUnasked && !wasHeld && plainlyWrites(action)) this.breach ??= summary
    }
    return call
  }
}
