import { randomUUID } from 'node:crypto'
import { rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { BullpenError } from '../../protocol/core/errors.ts'
import type { Rights } from '../../protocol/core/fields.ts'
import { begunByItself, Compaction } from '../compaction.ts'
import type { Failure } from '../failures.ts'
import type { Prompt, Session, SessionEvent, SessionOptions, TurnOutcome, Verdict } from '../harness.ts'
import { JsonLines } from '../json-lines.ts'
import { cheapest } from '../prices.ts'
import { limitIn, planOf, signInOf } from './account.ts'
import { claudeArguments, mcpServers } from './arguments.ts'
import { blockEvent, outcomeOf, summarise, usageEvents } from './describe.ts'
import { Gate, HOOKS } from './gate.ts'
import { inProject } from './project.ts'
import { sandboxEnvironment } from './sandbox.ts'
import { agentSettings } from './settings.ts'
import { UsageSoFar } from './so-far.ts'
import { ContextUsage, Initialized, Line, PreCompact, type Result, ServersSet } from './wire.ts'

export const TITLE = 'Claude Code'

/** A resident `claude` process that speaks stream-json both ways. */
export class ClaudeSession implements Session {
  readonly id: string
  readonly resumed: boolean
  readonly awaitsSandbox = true
  signIn: string | undefined
  readonly #lines: JsonLines
  readonly #gate: Gate
  readonly #options: SessionOptions
  /** Prompts that were written and not yet taken in, with the rights that they bring. */
  readonly #waiting = new Map<string, Rights>()
  /** This turn's tool calls by id, to say what a denial was about. */
  readonly #calls = new Map<string, string>()
  #emit: (event: SessionEvent) => void = () => undefined
  #rights: Rights = 'read'
  #running = false
  #compaction: Compaction | undefined
  /** How the turn is to end, once we have told Claude Code to stop it. */
  #stoppedAs: TurnOutcome | undefined
  readonly #soFar = new UsageSoFar()
  #limit: Failure['quota']
  /** What Claude Code calls the provider's latest refusal. */
  #errorCode: unknown
  #backgroundTasks: string[] = []
  /** Those that were running when this turn began. */
  #earlierTasks: string[] = []

  static async open(options: SessionOptions, resume: string | undefined): Promise<ClaudeSession> {
    const id = resume ?? randomUUID()
    const files = join(options.sandbox?.directory.path ?? tmpdir(), `bullpen-project-${randomUUID()}`)
    const project = inProject(options, agentSettings(options, [`mcp__${options.teamServer.name}`], id), files)
    const args = claudeArguments(options, { id, resume: resume !== undefined }, project.args)
    // Tool search offers a placeholder tool even when there is nothing to search.
    const env = {
      ...options.env,
      ...project.env,
      ...(options.toolless && { ENABLE_TOOL_SEARCH: 'false' }),
      ...(options.sandbox && sandboxEnvironment(options.sandbox)),
    }
    const command = { ...options, args, env }
    const starting = JsonLines.start(TITLE, options.processes, options.sandbox?.withLinksLocked(command) ?? command)
    const clear = () => rmSync(files, { recursive: true, force: true })
    void starting.then(({ ended }) => ended).then(clear, clear)
    const lines = await starting
    const session = new ClaudeSession(lines, options, id, resume !== undefined)
    try {
      await session.#configure(options, project.instructions)
      session.#emit = options.onEvent
      return session
    } catch (error) {
      await session.close()
      throw error
    }
  }

  private constructor(lines: JsonLines, options: SessionOptions, id: string, resumed: boolean) {
    this.id = id
    this.resumed = resumed
    this.#lines = lines
    this.#options = options
    this.#gate = new Gate(lines, { ...options, onEvent: (event) => this.#emit(event) }, id)
    lines.listen((message) => {
      const line = Line.safeParse(message).data
      if (line) this.#handle(line)
    })
    void lines.ended.then((reason) => {
      this.#compaction?.end(reason)
      this.#emit({ type: 'exited', reason })
    })
  }

  get pid(): number {
    return this.#lines.child.pid
  }

  start(prompt: Prompt, rights: Rights): void {
    this.#rights = rights
    // A turn that Claude Code has just begun by itself may have other rights, so this prompt must not join it.
    this.#send(prompt, { priority: 'later' })
  }

  steer(prompt: Prompt): void {
    if (this.#isBusy && !this.#stoppedAs) this.#send(prompt, {})
  }

  interrupt(): void {
    if (!this.#isBusy) return
    this.#stop({ kind: 'interrupted' })
    for (const id of this.#backgroundTasks.filter((task) => !this.#earlierTasks.includes(task))) {
      this.#control({ subtype: 'stop_task', task_id: id }).catch(() => undefined)
    }
  }

  async compact(keep?: string): Promise<void> {
    if (this.#running) throw begunByItself(TITLE)
    this.#compaction = new Compaction(TITLE, keep)
    // A command cannot be client_composed, so "@name" in it would pull in a file. What to keep goes by the hook instead.
    this.#lines.write({ type: 'user', parent_tool_use_id: null, message: { role: 'user', content: '/compact' } })
    await this.#compaction.ended
  }

  async contextUsage() {
    // At full detail Claude Code would call the API to count tokens.
    const answer = await this.#control({ subtype: 'get_context_usage', detail: 'summary' }).catch(() => undefined)
    const usage = ContextUsage.safeParse(answer).data
    return usage && { tokens: usage.totalTokens, windowTokens: usage.maxTokens ?? null }
  }

  async hasBackgroundWork(): Promise<boolean> {
    return this.#running || this.#backgroundTasks.length > 0
  }

  answer(requestId: string, verdict: Verdict): void {
    this.#gate.answer(requestId, verdict)
  }

  async close(): Promise<void> {
    this.#emit = () => undefined
    await this.#lines.child.end()
  }

  get #isBusy(): boolean {
    return this.#running || this.#waiting.size > 0
  }

  #stop(outcome: TurnOutcome): void {
    this.#stoppedAs = outcome
    this.#control({ subtype: 'interrupt', cancel_queued: true }).catch(() => undefined)
  }

  async #configure(options: SessionOptions, ofProject: string): Promise<void> {
    const hooks = { ...HOOKS, PreCompact: [{ hookCallbackIds: ['keep'] }] }
    const all = [options.instructions, options.sandboxGuide?.inside, ofProject]
    const { account, models } = Initialized.parse(
      await this.#control({ subtype: 'initialize', hooks, appendSystemPrompt: all.filter(Boolean).join('\n\n') }),
    )
    this.signIn = signInOf(account, options)
    const offered = models.map(({ value, resolvedModel }) => ({ name: value, model: resolvedModel ?? value }))
    const model = options.thrifty && (await cheapest(offered))
    if (model) await this.#control({ subtype: 'set_model', model })
    if (options.toolless) return
    const { errors } = ServersSet.parse(
      await this.#control({ subtype: 'mcp_set_servers', servers: mcpServers(options) }),
    )
    const [name, error] = Object.entries(errors)[0] ?? []
    if (name) throw new BullpenError('harness_unavailable', `${TITLE} cannot use the MCP server "${name}": ${error}`)
  }

  #control(request: object): Promise<unknown> {
    return this.#lines.request((id) => ({ type: 'control_request', request_id: id, request }))
  }

  #send({ id, text, pictures = [] }: Prompt, extra: object): void {
    this.#waiting.set(id, this.#rights)
    // Without client_composed, "@name" would pull in a file of that name and "/clear" would run.
    const images = pictures.map(({ type, base64 }) => ({
      type: 'image',
      source: { type: 'base64', media_type: type, data: base64 },
    }))
    const message = { role: 'user', content: images.length > 0 ? [...images, { type: 'text', text }] : text }
    this.#lines.write({ type: 'user', uuid: id, parent_tool_use_id: null, client_composed: true, message, ...extra })
  }

  #handle(line: Line): void {
    const spent = this.#compaction ? undefined : this.#soFar.take(line)
    if (spent) this.#emit(spent)
    switch (line.type) {
      case 'control_response':
        this.#lines.settle(line.response.request_id, { result: line.response.response, error: line.response.error })
        break
      case 'control_request':
        if (PreCompact.safeParse(line.request).success) this.#sayWhatToKeep(line.request_id)
        else this.#gate.handle(line.request_id, line.request)
        break
      case 'control_cancel_request':
        this.#gate.withdraw(line.request_id)
        break
      case 'command_lifecycle':
        this.#onReceipt(line.command_uuid, line.state)
        break
      case 'system':
        this.#onSystem(line)
        break
      case 'rate_limit_event':
        this.#limit = limitIn(line.rate_limit_info)
        this.#emit({ type: 'plan', plan: planOf(line.rate_limit_info) })
        break
      case 'assistant':
      case 'user':
        this.#errorCode = line.error
        if (!this.#compaction && !line.is_api_error_message) this.#onMessage(line)
        break
      case 'result':
        this.#onResult(line)
    }
  }

  #onMessage({ type, message }: Extract<Line, { type: 'assistant' | 'user' }>): void {
    for (const block of message.content) {
      // Structured output comes as a tool call, but it is the answer.
      if (block.type === 'tool_use' && block.name === 'StructuredOutput') continue
      if (block.type === 'tool_result' && !this.#calls.has(block.tool_use_id)) continue
      if (block.type === 'tool_use') this.#calls.set(block.id, summarise(block.name, block.input))
      const event = blockEvent(block, type, this.#options.cwd)
      if (event) this.#emit(event)
    }
  }

  #onResult(result: Result): void {
    for (const event of usageEvents(result)) this.#emit(event)
    if (this.#compaction) {
      this.#compaction.end(result.result ?? result.errors?.join('; ') ?? '')
      this.#compaction = undefined
      return
    }
    const outcome = outcomeOf(result, this.#errorCode, this.#limit)
    // An answer that was complete before the interruption came is kept. That then ends what was queued behind it.
    const stoppedAs = outcome.kind === 'completed' ? undefined : this.#stoppedAs
    if (stoppedAs) this.#waiting.clear()
    this.#endTurn(stoppedAs ?? outcome)
  }

  #endTurn(outcome: TurnOutcome): void {
    if (this.#stoppedAs) this.#gate.withdrawAll()
    this.#running = false
    if (this.#waiting.size === 0) this.#stoppedAs = undefined
    this.#earlierTasks = this.#backgroundTasks
    this.#calls.clear()
    // A prompt that missed the last tool result stays queued, and Claude Code runs it next.
    this.#emit({ type: 'turn-ended', outcome, more: this.#waiting.size > 0 })
  }

  /** Claude Code adds this hook's message to its instructions for the summary, whoever began the compaction. */
  #sayWhatToKeep(requestId: string): void {
    const response = { systemMessage: this.#compaction?.keep ?? this.#options.keepOnCompaction }
    this.#lines.write({ type: 'control_response', response: { subtype: 'success', request_id: requestId, response } })
  }

  #onReceipt(promptId: string, state: string): void {
    const rights = this.#waiting.get(promptId)
    if (!rights || state === 'queued') return
    this.#waiting.delete(promptId)
    if (state === 'started') {
      this.#running = true
      this.#gate.beginTurn(rights)
      this.#emit({ type: 'received', promptId })
    } else if (!this.#isBusy) {
      this.#endTurn(this.#stoppedAs ?? { kind: 'failed', error: `${TITLE} dropped the prompt (${state}).` })
    }
  }

  #onSystem(line: Extract<Line, { type: 'system' }>): void {
    const { subtype, tool_name, tool_use_id, message, tasks, error_status, retry_delay_ms = 0 } = line
    if (subtype === 'init' && !this.#running && !this.#compaction) {
      this.#running = true
      this.#emit({ type: 'self-started' })
    } else if (subtype === 'compact_boundary') {
      if (this.#compaction) this.#compaction.summarised = true
      this.#emit({ type: 'compacted' })
    } else if (subtype === 'background_tasks_changed') {
      this.#backgroundTasks = tasks?.map(({ task_id }) => task_id) ?? []
    } else if (
      subtype === 'api_retry' &&
      error_status === 429 &&
      retry_delay_ms > (this.#options.retryPatienceSeconds ?? Infinity) * 1000
    ) {
      const quota = { ...this.#limit, resetsAtMs: this.#limit?.resetsAtMs ?? Date.now() + Math.round(retry_delay_ms) }
      if (this.#running && !this.#stoppedAs)
        this.#stop({ kind: 'failed', error: `${TITLE} has hit a rate limit.`, quota })
    } else if (subtype === 'permission_denied') {
      const summary = this.#calls.get(tool_use_id ?? '') ?? tool_name ?? 'a tool call'
      this.#emit({ type: 'denied', summary, reason: String(message ?? 'No reason was given.') })
    }
  }
}
