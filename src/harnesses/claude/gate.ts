import type { Rights } from '../../protocol/fields.ts'
import { READ_ONLY_REASON, type SessionOptions, type Verdict } from '../harness.ts'
import type { JsonLines } from '../json-lines.ts'
import { GUARDED_TOOLS, onlyReads } from './read-only.ts'
import { permissionResponse, requestFor } from './requests.ts'
import { ControlRequest, type ToolInput } from './wire.ts'

/** The hook sees a call before any rule or mode does, which is what makes a read-only turn hold. */
export const HOOKS = { PreToolUse: [{ matcher: GUARDED_TOOLS, hookCallbackIds: ['rights'] }] }

const GUARDED = GUARDED_TOOLS.split('|')

/** Answers what Claude Code asks before it uses a tool: by the turn's rights where they settle it, else by asking. */
export class Gate {
  rights: Rights = 'read'
  readonly #lines: JsonLines
  readonly #options: SessionOptions
  readonly #open = new Map<string, ToolInput>()

  constructor(lines: JsonLines, options: SessionOptions) {
    this.#lines = lines
    this.#options = options
  }

  handle(requestId: string, body: unknown): void {
    const request = ControlRequest.safeParse(body).data
    if (request?.subtype === 'can_use_tool') {
      this.#ask(requestId, request.tool_name, request.input)
    } else if (request?.subtype === 'hook_callback') {
      const allowed = this.rights === 'write' || onlyReads(request.input.tool_name, request.input.tool_input)
      const refusal = {
        hookEventName: 'PreToolUse',
        permissionDecision: 'deny',
        permissionDecisionReason: READ_ONLY_REASON,
      }
      this.#respond(requestId, allowed ? {} : { hookSpecificOutput: refusal })
    } else {
      this.#lines.write({
        type: 'control_response',
        response: { subtype: 'error', request_id: requestId, error: 'Not supported' },
      })
    }
  }

  answer(requestId: string, verdict: Verdict): void {
    const input = this.#open.get(requestId)
    this.#open.delete(requestId)
    if (input) this.#respond(requestId, permissionResponse(input, verdict))
  }

  withdraw(requestId: string): void {
    if (this.#open.delete(requestId)) this.#options.onEvent({ type: 'permission-withdrawn', requestId })
  }

  #ask(requestId: string, tool: string, input: ToolInput): void {
    this.#open.set(requestId, input)
    const verdict = this.#settled(tool)
    if (verdict) this.answer(requestId, verdict)
    else this.#options.onEvent({ type: 'permission-asked', requestId, ...requestFor(tool, input) })
  }

  #settled(tool: string): Verdict | undefined {
    const { teamServer, permissions } = this.#options
    if (tool.startsWith(`mcp__${teamServer.name}__`)) return { allow: true }
    if (tool === 'AskUserQuestion') return undefined
    if (this.rights === 'write') return permissions === 'full' ? { allow: true } : undefined
    if (GUARDED.includes(tool) && tool !== 'Bash') return { allow: false, reason: READ_ONLY_REASON }
    // Another server's tool may write for all we know, so in a read-only turn even `full` leaves that to a person.
    return permissions === 'full' && !tool.startsWith('mcp__') ? { allow: true } : undefined
  }

  #respond(requestId: string, response: object): void {
    this.#lines.write({ type: 'control_response', response: { subtype: 'success', request_id: requestId, response } })
  }
}
