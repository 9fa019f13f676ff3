import { BullpenError } from '../protocol/core/errors.ts'
import type { Launch } from './harness.ts'

export const PLAN_REASON = 'You are in plan mode: change nothing, and say what you would do.'

export function checkMode(title: string, { permissionMode }: Launch, modes: string[]): void {
  if (!permissionMode || modes.includes(permissionMode)) return
  const hint = modes.length > 0 ? `It has ${modes.join(', ')}.` : 'It has none to choose from. Use --permissions.'
  throw new BullpenError('invalid_input', `${title} has no permission mode "${permissionMode}".`, hint)
}
