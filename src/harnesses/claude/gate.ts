import { dirname, join, resolve } from 'node:path'
import type { Rights } from '../../protocol/fields.ts'
import { READ_ONLY_REASON, type SessionOptions, type Verdict } from '../harness.ts'
import type { JsonLines } from '../json-lines.ts'
import { PLAN_REASON } from '../modes.ts'
import { editedPaths } from './describe.ts'
import { GUARDED_TOOLS, onlyReads } from './read-only.ts'
import { permissionResponse, requestFor } from './requests.ts'
import { claudeHome } from './settings.ts'
import { ControlRequest, type ToolInput } from './wire.ts'

/** The hook sees a call before any rule or mode does, which is what makes a read-only turn hold. */
export const HOOKS = { PreToolUse: [{ matcher: GUARDED_TOOLS, hookCallbackIds: ['rights'] }] }

const GUARDED = GUARDED_TOOLS.split('|')

/** Answers what Claude Code asks before it uses a tool: by the turn's rights where they settle it, else by asking. */
export class Gate {
  rights: Rights = 'read'
  readonly #lines: JsonLines
  readonly #options: SessionOptions
  readonly #open = new Map<string, { tool: string; input: ToolInput }>()
  /** Until someone approves a plan. Plan mode itself only asks before a change, and `full` would say yes. */
  #isPlanning: boolean

  constructor(lines: JsonLines, options: SessionOptions) {
    this.#lines = lines
    this.#options = options
    this.#isPlanning = options.permissionMode === 'plan'
  }

  handle(requestId: string, body: unknown): void {
    const request = ControlRequest.safeParse(body).data
    if (request?.subtype === 'can_use_tool') {
      this.#ask(requestId, request.tool_name, request.input)
    } else if (request?.subtype === 'hook_callback') {
      const reason = this.#whyNot(request.input.tool_name, request.input.tool_input)
      const refusal = {
        hookEventName: 'PreToolUse',
        permissionDecision: 'deny',
        permissionDecisionReason: reason,
      }
      this.#respond(requestId, reason ? { hookSpecificOutput: refusal } : {})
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
    this.#respond(requestId, permissionResponse(request.input, verdict))
  }

  withdraw(requestId: string): void {
    if (this.#open.delete(requestId)) this.#options.onEvent({ type: 'permission-withdrawn', requestId })
  }

  withdrawAll(): void {
    for (const requestId of this.#open.keys()) this.withdraw(requestId)
  }

  #whyNot(tool: string, input: ToolInput): string | undefined {
    if (onlyReads(tool, input)) return undefined
    if (this.rights === 'read') return READ_ONLY_REASON
    if (!this.#isPlanning) return undefined
    const plans = join(claudeHome(this.#options.env), 'plans')
    return editedPaths(tool, input)?.every((path) => dirname(resolve(path)) === plans) ? undefined : PLAN_REASON
  }

  #ask(requestId: string, tool: string, input: ToolInput): void {
    this.#open.set(requestId, { tool, input })
    const verdict = this.#settled(tool)
    if (verdict) this.answer(requestId, verdict)
    else this.#options.onEvent({ type: 'permission-asked', requestId, ...requestFor(tool, input) })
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

  #respond(requestId: string, response: object): void {
    this.#lines.write({ type: 'control_response', response: { subtype: 'success', request_id: requestId, response } })
  }
}
