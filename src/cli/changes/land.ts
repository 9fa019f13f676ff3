import { pause } from '../../lib/signals.ts'
import type { Change } from '../../protocol/features/changes/change.ts'
import { isMoving } from '../../protocol/features/changes/states.ts'
import { OfferNotices } from '../approvals/offer-notices.ts'
import type { Shell } from '../shell/shell.ts'
import { showEnd } from './wording.ts'

const POLL_MS = 1000

/** Ctrl-C only ends the wait: the hub has the approval. */
export async function landChanges(shell: Shell, refs: string[], base: string | undefined): Promise<void> {
  const changes = await shell.during('Checking and landing', untilSettled(shell, refs, base))
  shell.result(changes, () => changes.map(showEnd).join('\n'))
  if (changes.some(({ state }) => state !== 'landed')) process.exitCode = 1
}

async function untilSettled(shell: Shell, refs: string[], base: string | undefined): Promise<Change[]> {
  const client = await shell.client()
  const signal = new AbortController().signal
  const offers = new OfferNotices(shell)
  let changes = await shell.call('changes.land', { refs, base, waitSeconds: 5 })
  while (changes.some(({ state }) => isMoving(state))) {
    await offers.show(() => true)
    shell.warn(changes.flatMap(({ id, state, detail }) => (isMoving(state) && detail ? `${id}: ${detail}` : [])))
    await pause(POLL_MS)
    changes = await Promise.all(
      changes.map((one) => (isMoving(one.state) ? client.persist('changes.get', { ref: one.id }, signal) : one)),
    )
  }
  return changes
}
