import { dirname, join, resolve } from 'node:path'
import { explain } from '../../protocol/core/errors.ts'
import type { Rights } from '../../protocol/core/fields.ts'
import { isGranted } from '../../workspace/sandbox/prefixes.ts'
import { claudeHome } from '../../workspace/sandbox/secrets.ts'
import type { SessionOptions } from '../harness.ts'
import { PLAN_REASON } from '../modes.ts'
import { editedPaths } from './describe.ts'
import { readOnlyRefusal } from './read-only.ts'
import { leavesSandbox } from './sandbox.ts'
import type { ToolInput } from './wire.ts'

/** What a PreToolUse hook says. Claude Code still applies the user's `deny` and `ask` rules to what it allows. */
export interface HookDecision {
  permissionDecision?: 'allow' | 'deny'
  permissionDecisionReason?: string
  updatedInput?: ToolInput
}

/** How things stand when a guarded tool is called. */
export interface Circumstances {
  rights: Rights
  isPlanning: boolean
  /** Whether the call's command would surely run in a sandbox that holds it to those rights. */
  isInside: boolean
  /** Whether the person wants to be asked about commands in the sandbox too. */
  asksAlways: boolean
}

export const RUN_COMMANDS = ['Bash', 'Monitor']
export const ALLOW: HookDecision = { permissionDecision: 'allow' }

/** The decision for a guarded tool, headless or in a terminal. Undefined leaves the call to Claude Code's own rules. */
export function beforeTool(
  tool: string,
  input: ToolInput,
  { rights, isPlanning, isInside, asksAlways }: Circumstances,
  { sandbox, env }: Pick<SessionOptions, 'sandbox' | 'env'>,
): HookDecision | undefined {
  if (rights === 'read' || isPlanning) {
    const reason = readOnlyRefusal(tool, input, isInside)
    if (!reason) return isInside ? ALLOW : undefined
    if (rights === 'read') return refusal(reason)
    const isPlan = editedPaths(tool, input)?.every((path) => dirname(resolve(path)) === join(claudeHome(env), 'plans'))
    return isPlan ? undefined : refusal(PLAN_REASON)
  }
  if (tool !== 'Bash' || !isInside || leavesSandbox(tool, input)) return undefined
  if (isGranted(sandbox?.policy.commands ?? [], String(input.command))) return outside(input)
  return asksAlways ? undefined : ALLOW
}

export function outside(input: ToolInput): HookDecision {
  return { updatedInput: { ...input, dangerouslyDisableSandbox: true } }
}

export function refusal(reason: string): HookDecision {
  return { permissionDecision: 'deny', permissionDecisionReason: reason }
}

export function sandboxFailure(error: unknown): HookDecision {
  return refusal(`The sandbox could not be set up. ${explain(error)}`)
}
