import { once } from 'node:events'
import { connect } from 'node:net'
import { dirname } from 'node:path'
import { z } from 'zod'
import { FAILURES } from '../../harnesses/claude/account.ts'
import { ALLOW, type HookDecision, refusal, sandboxFailure } from '../../harnesses/claude/before-tool.ts'
import { summarise } from '../../harnesses/claude/describe.ts'
import { readOnlyRefusal } from '../../harnesses/claude/read-only.ts'
import { permissionResponse, requestFor } from '../../harnesses/claude/requests.ts'
import { failureBy } from '../../harnesses/failures.ts'
import type { Prompt, TurnOutcome } from '../../harnesses/harness.ts'
import { linkedAbort } from '../../lib/signals.ts'
import type { Request } from '../link.ts'
import type { Route, TeamSide, Terminal } from '../terminal.ts'
import type { AgentGate } from './agent-gate.ts'
import { dialogClosed } from './dialog.ts'
import { Steps } from './steps.ts'

type HookCall = Extract<Request, { kind: 'hook' }>

const Hook = z.object({
  hook_event_name: z.string(),
  session_id: z.string(),
  transcript_path: z.string().default(''),
  source: z.string().optional(),
  permission_mode: z.string().default('default'),
  background_tasks: z.array(z.unknown()).optional().catch(undefined),
  prompt: z.string().default(''),
  tool_name: z.string().default(''),
  tool_use_id: z.string().default(''),
  tool_response: z.unknown().optional(),
  cwd: z.string().default('/'),
  tool_input: z.record(z.string(), z.unknown()).default({}),
  last_assistant_message: z.string().nullish(),
  error: z.unknown().optional(),
})
type Hook = z.infer<typeof Hook>

/** Given an input with it, even the same one, Claude Code checks that again and may leave its dialog open. */
const PLAIN_YES = { behavior: 'allow' }
const STOPPED = 'Bullpen has stopped this turn.'

/** An interactive Claude Code, known through its hooks. */
export class ClaudeTerminal implements Terminal {
  readonly harness = 'claude'
  readonly routes: Route[] = [
    { name: 'the inbox socket', deliver: (text) => this.#postToInbox(text) },
    { name: 'the re-wake hook', deliver: async (text) => this.#rewake(text) },
  ]
  team: TeamSide | undefined
  sessionId: string | undefined
  idle = false
  readonly #server: string
  readonly #gate: AgentGate | undefined
  /** The open permission dialogs, by the call that each is about. */
  readonly #dialogs = new Set<{ call: string; close(): void }>()
  /** Claude Code's yes cannot carry a remark, so that goes with the next tool result. */
  readonly #remarks: (Partial<Prompt> & { text: string })[] = []
  /** From a stop until the next prompt. Other calls of the stopped turn may still come, and it has no rights any more. */
  #wasStopped = false
  readonly #steps = new Steps((event) => this.team?.onEvent(event))
  /** The directory of its first hook. A `cd` moves those of later ones. */
  #beganIn: string | undefined
  #mustStop = false
  /** Only the hook of a turn that ends well says, so after any other a command may be left. */
  #mayHaveBackgroundWork = false
  #inbox: HookCall['inbox'] = {}
  #waiter: ((text?: string) => void) | undefined
  /** A turn's waiter is started in the background, and may call in only after the turn's end has been reported. */
  #forNextWaiter: string | undefined

  /** `server` is the name under which the session has our MCP server. Only an agent with a sandbox has a `gate`. */
  constructor(server: string, gate?: AgentGate) {
    this.#server = server
    this.#gate = gate
  }

  async hasBackgroundWork(): Promise<boolean> {
    return this.#mayHaveBackgroundWork
  }

  steer(prompt: Prompt): void {
    this.#remarks.push(prompt)
  }

  interrupt(): void {
    this.#mustStop = !this.idle
  }

  /** Gives the hook's output. */
  async onHook({ input, waits, inbox, harnessPid }: HookCall, hungUp: AbortSignal): Promise<unknown> {
    const hook = Hook.parse(input)
    const output = (fields: object) => ({ hookSpecificOutput: { hookEventName: hook.hook_event_name, ...fields } })
    this.#inbox = inbox
    if (waits) return this.#wait(hungUp)
    this.sessionId = hook.session_id
    this.#beganIn ??= hook.cwd
    this.#steps.meter(hook.transcript_path)

    switch (hook.hook_event_name) {
      case 'SessionStart':
        // A compaction can come in the middle of a turn.
        if (hook.source !== 'compact') this.#endTurn('')
        this.team?.onSession()
        return this.team && output({ additionalContext: this.team.instructions })
      case 'UserPromptSubmit':
        return this.#onPrompt(hook.prompt)
      case 'PreToolUse': {
        if (this.#mustStop || this.#wasStopped) return { ...this.#stop(), ...output(refusal(STOPPED)) }
        this.#steps.onCall(hook)
        const decision = await this.#beforeTool(hook)
        if (decision?.permissionDecision === 'deny') this.#steps.onResult(hook, decision.permissionDecisionReason, true)
        return decision && output(decision)
      }
      case 'PermissionRequest': {
        const decision = await this.#relay(hook, harnessPid, hungUp)
        return decision && output({ decision })
      }
      case 'PostToolUse':
      case 'PostToolUseFailure': {
        this.#closeDialogs(callOf(hook))
        const failure = typeof hook.error === 'string' ? hook.error : undefined
        if (hook.tool_name === 'Bash') this.#gate?.onCommandEnded(String(hook.tool_input.command), failure)
        this.#steps.onResult(hook, failure ?? hook.tool_response, failure !== undefined)
        if (this.#mustStop && failure === undefined) return this.#stop()
        const remarks = this.#remarks.splice(0)
        for (const { id } of remarks) if (id) this.team?.onEvent({ type: 'received', promptId: id })
        const additionalContext = remarks.map(({ text }) => text).join('\n')
        return additionalContext ? output({ additionalContext }) : undefined
      }
      case 'Stop':
        this.#mayHaveBackgroundWork = hook.background_tasks?.length !== 0
        return this.#endTurn(hook.last_assistant_message ?? '')
      case 'StopFailure':
        return this.#endTurn(failureBy(FAILURES, hook.last_assistant_message ?? String(hook.error), [hook.error]))
      default:
        // Interrupted, or idle at its prompt.
        return this.#endTurn('')
    }
  }

  async #onPrompt(prompt: string): Promise<object | undefined> {
    const selfStarted = prompt.startsWith('<task-notification>') && !prompt.includes('(Bullpen wake ')
    if (selfStarted) this.team?.onSelfStarted()
    else if (this.team?.onPrompt(prompt) === false) {
      return {
        decision: 'block',
        reason: 'Bullpen dropped a late copy of a team message.',
        suppressOriginalPrompt: true,
      }
    }
    this.idle = false
    this.#wasStopped = false
    this.#mayHaveBackgroundWork = true
    this.#forNextWaiter = undefined
    if (this.team) await this.#gate?.onTurnStarted(this.team.rights)
    return undefined
  }

  /** No hook tells of the end of a turn that a hook has stopped. */
  #stop(): object {
    if (!this.#wasStopped) this.#endTurn({ kind: 'interrupted' })
    this.#wasStopped = true
    return { continue: false, stopReason: STOPPED }
  }

  #endTurn(ending: string | TurnOutcome): void {
    this.idle = true
    this.#mustStop = false
    this.#steps.onTurnEnded()
    this.#remarks.length = 0
    this.#closeDialogs()
    this.#gate?.onTurnEnded()
    this.team?.onTurnEnded(typeof ending === 'string' ? { kind: 'completed', text: ending } : ending)
  }

  async #beforeTool({
    tool_name: tool,
    tool_input: input,
    permission_mode: mode,
  }: Hook): Promise<HookDecision | undefined> {
    const ours = `mcp__${this.#server}__`
    // Joining is the person's decision, so Claude Code asks them.
    if (tool === `${ours}join`) return undefined
    if (tool.startsWith(ours)) return ALLOW
    // An agent that has lost its place on the team is about to be closed.
    if (this.#gate) return this.#gate.before(tool, input, this.team?.rights ?? 'read', mode).catch(sandboxFailure)
    const reason = this.team?.rights === 'read' ? readOnlyRefusal(tool, input, false) : undefined
    return reason ? refusal(reason) : undefined
  }

  async #relay(hook: Hook, harnessPid: number, hungUp: AbortSignal): Promise<object | undefined> {
    if (!this.team) return undefined
    const { tool_name: tool, tool_input: input } = hook
    if (this.team.rights === 'write' && this.#gate?.isGranted(tool, input)) return PLAIN_YES
    const { signal, abort: close } = linkedAbort(hungUp)
    const dialog = { call: callOf(hook), close }
    this.#dialogs.add(dialog)
    // Transcripts are kept in CONFIG/projects/PROJECT/.
    void dialogClosed(dirname(dirname(dirname(hook.transcript_path))), harnessPid, signal).then(close)
    const setting = { sandbox: this.#gate?.sandbox, own: this.#beganIn ?? hook.cwd, cwd: hook.cwd }
    const verdict = await this.team.ask(requestFor(tool, input, setting), signal)
    this.#dialogs.delete(dialog)
    close()
    if (verdict?.allow && verdict.remark) this.#remarks.push({ text: verdict.remark })
    if (verdict?.allow && !verdict.answers) return PLAIN_YES
    return verdict && permissionResponse(input, verdict)
  }

  #closeDialogs(call?: string): void {
    for (const dialog of this.#dialogs) if (dialog.call === (call ?? dialog.call)) dialog.close()
  }

  /** Every turn starts another waiter, so the one before is sent home. */
  #wait(hungUp: AbortSignal): Promise<string | undefined> | string | undefined {
    const early = this.#forNextWaiter
    this.#forNextWaiter = undefined
    this.#waiter?.()
    if (!this.team) return undefined
    if (early) return early
    return new Promise((resolve) => {
      const waiter = (text?: string) => {
        if (this.#waiter === waiter) this.#waiter = undefined
        resolve(text)
      }
      this.#waiter = waiter
      hungUp.addEventListener('abort', () => waiter())
    })
  }

  #rewake(text: string): void {
    if (this.#waiter) this.#waiter(text)
    else this.#forNextWaiter = text
  }

  async #postToInbox(content: string): Promise<void> {
    const { path, token } = this.#inbox
    if (!path) throw new Error('this session has none')
    const socket = connect(path).on('error', () => undefined)
    await once(socket, 'connect')
    const lines = [
      { type: 'auth', token },
      { type: 'user', message: { role: 'user', content } },
    ]
    socket.resume().end(lines.map((line) => `${JSON.stringify(line)}\n`).join(''))
  }
}

/** A permission request carries no id of the call, and an answer can add to its input. */
function callOf({ tool_name: tool, tool_input: input }: Hook): string {
  return tool === 'AskUserQuestion' ? tool : summarise(tool, input)
}
