import { z } from 'zod'
import { Text } from '../../core/fields.ts'

export const CLIENT_TAG = /^\+(?:[A-Za-z0-9.-]+\/)?[A-Za-z0-9-]+$/

export const ClientTags = z
  .record(z.string().regex(CLIENT_TAG), Text)
  .refine(
    (tags) => new TextEncoder().encode(Object.entries(tags).flat().join(' ')).length <= 4094,
    'must be within 4,094 bytes',
  )

/** How a message was put on IRC, kept so that it is relayed and replayed the same way. */
export const IrcForm = z.strictObject({
  style: z.enum(['notice', 'action']).optional(),
  tags: ClientTags.optional(),
  breaks: z.array(z.int().min(1)).max(1000).optional().describe('Where the sender split a long line'),
})
