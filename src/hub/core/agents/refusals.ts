import { BullpenError } from '../../../protocol/core/errors.ts'
import type { MemberRow } from '../../../store/schema.ts'

export function notSpawned({ name }: MemberRow): BullpenError {
  return new BullpenError('not_found', `${name} is not a spawned agent.`, '`bullpen list` shows those that are.')
}

export function notAnAgentsName({ name, kind }: MemberRow): BullpenError {
  return new BullpenError('conflict', `The name "${name}" belongs to a ${kind}.`, 'Pick another.')
}

export function alreadyRunning({ name }: MemberRow): BullpenError {
  const hint = `Pick another name, or stop it first: \`bullpen stop ${name}\`.`
  return new BullpenError('conflict', `${name} is already running.`, hint)
}
