import { dirname, join, resolve } from 'node:path'
import { explain } from '../../protocol/errors.ts'
import type { Rights } from '../../protocol/fields.ts'
import { isGranted } from '../../workspace/sandbox/prefixes.ts'
import { claudeHome } from '../../workspace/sandbox/secrets.ts'
import { READ_ONLY_REASON, type SessionOptions, type Verdict } from '../harness.ts'
import type { JsonLines } from '../json-lines.ts'
import { judge } from '../judge.ts'
import { PLAN_REASON } from '../modes.ts'
import { writingMode } from './arguments.ts'
import { editedPaths, fileAction } from './describe.ts'
import { GUARDED_TOOLS, readOnlyRefusal } from './read-only.ts'
import { permissionResponse, requestFor } from './requests.ts'
import { leavesSandbox, staysInside } from './sandbox.ts'
import { SandboxSwitch } from './sandbox-switch.ts'
import { ControlRequest, type ToolInput } from './wire.ts'

/** The hook sees a call before any rule or mode does, which is what makes a read-only turn hold. */
export const HOOKS = { PreToolUse: [{ matcher: GUARDED_TOOLS, hookCallbackIds: ['rights'] }] }

const GUARDED = GUARDED_TOOLS.split('|')
const RUN_COMMANDS = ['Bash', 'Monitor']
const ALLOW = { permissionDecision: 'allow' }

/** Answers what Claude Code asks before it uses a tool: by the turn's rights where they settle it, else by asking. */
export class Gate {
  rights: Rights = 'read'
  readonly #lines: JsonLines
  readonly #options: SessionOptions
  readonly #switch: SandboxSwitch | undefined
  readonly #open = new Map<string, { tool: string; input: ToolInput }>()
  /** Until someone approves a plan. Plan mode itself only asks before a change, and `full` would say yes. */
  #isPlanning: boolean

  constructor(lines: JsonLines, options: SessionOptions, sessionId: string) {
    this.#lines = lines
    this.#options = options
    this.#switch = options.sandbox && new SandboxSwitch(lines, options.sandbox, sessionId)
    this.#isPlanning = options.permissionMode === 'plan'
  }

  handle(requestId: string, body: unknown): void {
    const request = ControlRequest.safeParse(body).data
    if (request?.subtype === 'can_use_tool') {
      this.#ask(requestId, request.tool_name, request.input, request.decision_reason_type)
    } else if (request?.subtype === 'hook_callback') {
      void this.#before(request.input.tool_name, request.input.tool_input)
        .catch((error: unknown) => refusal(`The sandbox could not be set up. ${explain(error)}`))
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
    if (sandbox && verdict.allow && leavesSandbox(request.tool, request.input)) void sandbox.share().then(respond)
    else respond()
  }

  withdraw(requestId: string): void {
    if (this.#open.delete(requestId)) this.#options.onEvent({ type: 'permission-withdrawn', requestId })
  }

  withdrawAll(): void {
    for (const requestId of this.#open.keys()) this.withdraw(requestId)
  }

  /** The hook's decision. Claude Code still applies the user's `deny` and `ask` rules to what it allows. */
  async #before(tool: string, input: ToolInput): Promise<object | undefined> {
    const { sandbox, env } = this.#options
    const rights = this.#isPlanning ? 'read' : this.rights
    const settings = RUN_COMMANDS.includes(tool) ? await this.#switch?.to(rights) : undefined
    const command = String(input.command)
    const isInside = settings !== undefined && sandbox?.covers(rights) === true && staysInside(settings, command)
    if (rights === 'read') {
      const reason = readOnlyRefusal(tool, input, isInside)
      if (!reason) return isInside ? ALLOW : undefined
      if (this.rights === 'read') return refusal(reason)
      const isPlan = editedPaths(tool, input)?.every(
        (path) => dirname(resolve(path)) === join(claudeHome(env), 'plans'),
      )
      return isPlan ? undefined : refusal(PLAN_REASON)
    }
    if (tool !== 'Bash' || !isInside || leavesSandbox(tool, input)) return undefined
    if (this.#isGranted(command)) return { updatedInput: { ...input, dangerouslyDisableSandbox: true } }
    return writingMode(this.#options) === 'default' ? undefined : ALLOW
  }

  #isGranted(command: string): boolean {
    return isGranted(this.#options.sandbox?.policy.commands ?? [], command)
  }

  #ask(requestId: string, tool: string, input: ToolInput, cause: string | null | undefined): void {
    const { sandbox } = this.#options
    this.#open.set(requestId, { tool, input })
    const verdict = this.#settled(tool) ?? this.#settledByPolicy(tool, input, cause)
    if (verdict) this.answer(requestId, verdict)
    else this.#options.onEvent({ type: 'permission-asked', requestId, ...requestFor(tool, input, sandbox) })
  }

  #settled(tool: string): Verdict | undefined {
    const { teamServer, permissions } = this.#options
    if (tool.startsWith(`mcp__${teamServer.name}__`)) return { allow: true }
    if (tool === 'AskUserQuestion') return undefined
    if (tool === 'ExitPlanMode' && this.#isPlanning) {
      return this.rights === 'read' ? { allow: false, reason: READ_ONLY_REASON } : undefined
    }
    if (this.rights === 'write' && !this.#isPlanning) return permissions === 'full' ? { allow: true } : undefined
    if (GUARDED.includes(tool) && tool !== 'Bash') return { allow: false, reason: READ_ONLY_REASON }
    // Another server's tool may write for all we know, so in a read-only turn even `full` leaves that to a person.
    return permissions === 'full' && !tool.startsWith('mcp__') ? { allow: true } : undefined
  }

  /** Only where Claude Code asks for want of a rule. What a rule of the user's makes it ask is a person's to answer. */
  #settledByPolicy(tool: string, input: ToolInput, cause: string | null | undefined): Verdict | undefined {
    if (cause === 'sandboxOverride') return this.#isGranted(String(input.command)) ? { allow: true } : undefined
    const action = cause === 'workingDir' ? fileAction(tool, input) : undefined
    return action && judge(action, this.rights, this.#options)
  }

  #respond(requestId: string, response: object): void {
    this.#lines.write({ type: 'control_response', response: { subtype: 'success', request_id: requestId, response } })
  }
}

function refusal(reason: string): object {
  return { permissionDecision: 'deny', permissionDecisionReason: reason }
}
