import { READ_ONLY_OUTSIDE } from '../../workspace/sandbox/prelude.ts'
import { READ_ONLY_REASON } from '../harness.ts'
import { NOT_A_PLAIN_READER, onlyReads } from '../plain-readers.ts'
import { leavesSandbox } from './sandbox.ts'
import type { ToolInput } from './wire.ts'

/** Built-in tools that change files or run commands, as a hook matcher. */
export const GUARDED_TOOLS =
  'Write|Edit|MultiEdit|NotebookEdit|Bash|PowerShell|Monitor|EnterWorktree|ExitWorktree|CronCreate|CronDelete|ScheduleWakeup'

export const isGuarded = (tool: string) => GUARDED_TOOLS.split('|').includes(tool)

/** Why a call to a guarded tool cannot go on in a read-only turn. The user's own allow rules would let any through. */
export function readOnlyRefusal(tool: string, input: ToolInput, isSandboxed: boolean): string | undefined {
  if (tool !== 'Bash') return READ_ONLY_REASON
  if (isSandboxed) return leavesSandbox(tool, input) ? READ_ONLY_OUTSIDE : undefined
  return onlyReads(String(input.command)) ? undefined : NOT_A_PLAIN_READER
}
