import { z } from 'zod'
import { Limit, MemberRef, Time } from '../../core/fields.ts'
import { OWNERS, quick } from '../../core/operation.ts'

export const operations = {
  'audit.list': quick(
    'List who approved, granted, landed, erased or invited what, oldest first',
    OWNERS,
    {
      since: z.union([z.iso.datetime({ offset: true }), z.iso.date()]).optional(),
      by: MemberRef.optional(),
      limit: Limit.default(100).describe('The latest so many'),
    },
    z.array(z.object({ seq: z.int(), at: Time, by: z.string(), text: z.string() })),
  ),
}
