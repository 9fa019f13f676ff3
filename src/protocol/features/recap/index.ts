import { z } from 'zod'
import { Time } from '../../core/fields.ts'
import { quick, TEAM } from '../../core/operation.ts'

export const operations = {
  'visits.mark': quick(
    'Say that you are here, and learn when your last absence of half an hour or more began',
    TEAM,
    {},
    z.object({ awaySince: Time, isBack: z.boolean().describe('That absence has just ended') }),
  ),
  'failures.list': quick(
    'List the work that agents have given up on since a time, oldest first',
    TEAM,
    { since: z.iso.datetime({ offset: true }) },
    z.array(z.object({ agent: z.string(), text: z.string(), at: Time })),
  ),
}
