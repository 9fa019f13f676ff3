import type { Client } from '../../../client/client.ts'
import { BullpenError } from '../../../protocol/core/errors.ts'
import type { Input, Output } from '../../../protocol/operations.ts'

/** Every page of a diff as one. */
export async function wholeDiff(
  client: Pick<Client, 'call'>,
  wanted: Input<'changes.diff'>,
): Promise<Output<'changes.diff'>> {
  const whole = await client.call('changes.diff', wanted)
  while (whole.next !== null) {
    const { files, patch, next, patchId } = await client.call('changes.diff', {
      ...wanted,
      ref: whole.id,
      skip: whole.next,
    })
    if (patchId !== whole.patchId)
      throw new BullpenError('conflict', `${whole.id} changed while it was being shown.`, 'Try again.')
    Object.assign(whole, { files: [...whole.files, ...files], patch: whole.patch + patch, next })
  }
  return whole
}
