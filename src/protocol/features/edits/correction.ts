import { z } from 'zod'
import { Message } from '../../core/records.ts'

/** A message that was edited or deleted after an agent had been given it, as it is now. */
export const Correction = z.object({ id: z.int(), message: Message })

export type Correction = z.infer<typeof Correction>
