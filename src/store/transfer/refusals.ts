import { BullpenError } from '../../protocol/core/errors.ts'

export function noTeam(place: string): BullpenError {
  return new BullpenError('not_found', `There is no team in ${place}.`, 'Check BULLPEN_HOME and BULLPEN_DATABASE_URL.')
}

export function inUse(place: string): BullpenError {
  return new BullpenError('conflict', `A hub is running on ${place}.`, 'Stop every hub first: `bullpen down`.')
}

export function occupied(place: string): BullpenError {
  const hint = 'To replace it, and lose what it holds, confirm with --yes.'
  return new BullpenError('confirmation_required', `There is a team in ${place} already.`, hint)
}

export function badExport(fault: string): BullpenError {
  return new BullpenError('invalid_input', `The export cannot be used: ${fault}.`, 'The store has not been changed.')
}

export function shared(place: string, table: string): BullpenError {
  const message = `${place} also holds the table "${table}", which is not Bullpen's and would be lost.`
  return new BullpenError('conflict', message, 'Move it elsewhere first. The store has not been changed.')
}
