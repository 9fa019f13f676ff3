import type { z } from 'zod'
import type { Rights } from '../../protocol/core/fields.ts'
import { isGranted } from '../../workspace/sandbox/prefixes.ts'
import { READ_ONLY_REASON, type SessionOptions, type Verdict } from '../harness.ts'
import type { JsonLines } from '../json-lines.ts'
import { judge } from '../judge.ts'
import { writingMode } from './arguments.ts'
import { beforeTool, type HookDecision, RUN_COMMANDS, sandboxFailure } from './before-tool.ts'
import { fileAction } from './describe.ts'
import { GUARDED_TOOLS, isGuarded } from './read-only.ts'
import { permissionResponse, requestFor } from './requests.ts'
import { leavesSandbox, staysInside } from './sandbox.ts'
import { sandboxSwitch } from './sandbox-switch.ts'
import { ControlRequest, type ToolInput } from './wire.ts'

/** The hook sees a call before any rule or mode does, which is what makes a read-only turn hold. */
export const HOOKS = { PreToolUse: [{ matcher: GUARDED_TOOLS, hookCallbackIds: ['rights'] }] }

/** Answers what Claude Code asks before it uses a tool: by the turn's rights where they settle it, else by asking. */
export class Gate {
  rights: Rights = 'read'
  readonly #lines: JsonLines
  readonly #options: SessionOptions
  readonly #switchTo: ReturnType<typeof sandboxSwitch> | undefined
  readonly #open = new Map<string, { tool: string; input: ToolInput }>()
  /** Where each call of this turn would run. Only the hook is told. */
  readonly #directories = new Map<string | undefined, string | undefined>()
  /** Until someone approves a plan. Plan mode itself only asks before a change, and `full` would say yes. */
  #isPlanning: boolean

  constructor(lines: JsonLines, options: SessionOptions, sessionId: string) {
    this.#lines = lines
    this.#options = options
    this.#switchTo = options.sandbox && sandboxSwitch(lines, options.sandbox, sessionId)
    this.#isPlanning = options.permissionMode === 'plan'
  }

  beginTurn(rights: Rights): void {
    this.rights = rights
    this.#directories.clear()
  }

  handle(requestId: string, body: unknown): void {
    const request = ControlRequest.safeParse(body).data
    if (request?.subtype === 'can_use_tool') {
      this.#ask(requestId, request)
    } else if (request?.subtype === 'hook_callback') {
      this.#directories.set(request.input.tool_use_id, request.input.cwd)
      void this.#before(request.input.tool_name, request.input.tool_input)
        .catch(sandboxFailure)
        .then((decision) => {
          this.#respond(requestId, decision ? { hookSpecificOutput: { hookEventName: 'PreToolUse', ...decision } } : {})
        })
    } else {
      this.#lines.write({
        type: 'control_response',
        response: { subtype: 'error', request_id: requestId, error: 'Not supported' },
      })
    }
  }

  answer(requestId: string, verdict: Verdict): void {
    const request = this.#open.get(requestId)
    this.#open.delete(requestId)
    if (!request) return
    if (request.tool === 'ExitPlanMode' && verdict.allow) this.#isPlanning = false
    const respond = () => this.#respond(requestId, permissionResponse(request.input, verdict))
    const { sandbox } = this.#options
    if (sandbox && verdict.allow && leavesSandbox(request.tool, request.input))
      void sandbox.privateGit.share().then(respond)
    else respond()
  }

  withdraw(requestId: string): void {
    if (this.#open.delete(requestId)) this.#options.onEvent({ type: 'permission-withdrawn', requestId })
  }

  withdrawAll(): void {
    for (const requestId of this.#open.keys()) this.withdraw(requestId)
  }

  async #before(tool: string, input: ToolInput): Promise<HookDecision | undefined> {
    const options = this.#options
    const turn = { rights: this.rights, isPlanning: this.#isPlanning, asksAlways: writingMode(options) === 'default' }
    const rights = turn.isPlanning ? 'read' : turn.rights
    const settings = RUN_COMMANDS.includes(tool) ? await this.#switchTo?.(rights) : undefined
    const isCovered = settings !== undefined && options.sandbox?.covers(rights) === true
    const isInside = isCovered && staysInside(settings, String(input.command))
    return beforeTool(tool, input, { ...turn, isInside }, options)
  }

  #ask(requestId: string, request: Extract<z.infer<typeof ControlRequest>, { subtype: 'can_use_tool' }>): void {
    const { tool_name: tool, input, decision_reason_type: cause } = request
    const setting = {
      sandbox: this.#options.sandbox,
      own: this.#options.cwd,
      cwd: this.#directories.get(request.tool_use_id),
    }
    this.#open.set(requestId, { tool, input })
    const verdict = this.#settled(tool) ?? this.#settledByPolicy(tool, input, cause)
    if (verdict) this.answer(requestId, verdict)
    else this.#options.onEvent({ type: 'permission-asked', requestId, ...requestFor(tool, input, setting) })
  }

  #settled(tool: string): Verdict | undefined {
    const { teamServer, permissions } = this.#options
    if (tool.startsWith(`mcp__${teamServer.name}__`)) return { allow: true }
    if (tool === 'AskUserQuestion') return undefined
    if (tool === 'ExitPlanMode' && this.#isPlanning) {
      return this.rights === 'read' ? { allow: false, reason: READ_ONLY_REASON } : undefined
    }
    if (this.rights === 'write' && !this.#isPlanning) return permissions === 'full' ? { allow: true } : undefined
    if (isGuarded(tool) && tool !== 'Bash') return { allow: false, reason: READ_ONLY_REASON }
    // Another server's tool may write for all we know, so in a read-only turn even `full` leaves that to a person.
    return permissions === 'full' && !tool.startsWith('mcp__') ? { allow: true } : undefined
  }

  /** Only where Claude Code asks for want of a rule. What a rule of the user's makes it ask is a person's to answer. */
  #settledByPolicy(tool: string, input: ToolInput, cause: string | null | undefined): Verdict | undefined {
    const granted = this.#options.sandbox?.policy.commands ?? []
    if (cause === 'sandboxOverride') return isGranted(granted, String(input.command)) ? { allow: true } : undefined
    const action = cause === 'workingDir' ? fileAction(tool, input) : undefined
    return action && judge(action, this.rights, this.#options)
  }

  #respond(requestId: string, response: object): void {
    this.#lines.write({ type: 'control_response', response: { subtype: 'success', request_id: requestId, response } })
  }
}
