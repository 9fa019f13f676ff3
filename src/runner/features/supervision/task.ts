import { clip } from '../../../lib/text.ts'
import { bodyOf } from '../../../protocol/core/envelope.ts'
import { maskSecrets } from '../../../protocol/core/secrets.ts'
import type { Wake } from '../../core/briefing.ts'

const TASK_CHARACTERS = 6000

/** What an agent has been asked once these deliveries reach it, for its supervisor. `joins` says that a turn is running. */
export function taskAfter(before: string, { deliveries }: Wake, joins: boolean): string {
  // An answer takes the agent back to the task that it asked about, which that answer does not state.
  const goesOn = joins || deliveries.every(({ cause }) => cause === 'answer')
  const asked = deliveries.map(
    ({ message }) => `${message.author}: ${clip(maskSecrets(bodyOf(message)), TASK_CHARACTERS)}`,
  )
  return clip([goesOn && clip(before, TASK_CHARACTERS / 2), ...asked].filter(Boolean).join('\n\n'), TASK_CHARACTERS)
}
