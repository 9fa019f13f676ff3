import { BullpenError } from '../../protocol/core/errors.ts'
import type { Caller, Scope } from '../scope.ts'
import { originOf } from '../turns/origin.ts'

/** Decisions and notes are told to every fresh context, so a question, which a guest may ask, cannot change them. */
export async function assertMayChange(scope: Scope, caller: Caller, deed: string): Promise<void> {
  if ((await originOf(scope, caller, undefined)).rights === 'write') return
  throw new BullpenError('forbidden', `${deed} needs a turn that may change things: a task.`, 'Say what you would do.')
}
