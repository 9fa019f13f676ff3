import { z } from 'zod'
import { isMapping } from '../../../lib/json.ts'
import { BullpenError, explain } from '../../core/errors.ts'
import { distinct, type Grant } from '../../core/grant.ts'
import { parseGrants } from './parser.ts'

const Entry = z.union([z.string(), z.number(), z.record(z.string(), z.unknown())], {
  error: 'Each entry is a kind and a value, as in "port 5432"',
})

const Written = z.array(Entry).transform((entries, context): Grant[] => {
  try {
    return distinct(entries.flatMap(parseGrants))
  } catch (error) {
    if (!(error instanceof BullpenError)) throw error
    context.addIssue(explain(error).replace(/\.$/, ''))
    return z.NEVER
  }
})

/** A mapping of kinds to values is a list of one entry. */
const asList = (given: unknown) => (isMapping(given) ? [given] : given)

export const perProject = {
  grants: z
    .preprocess(asList, Written)
    .default([])
    .describe(
      'What sandboxed commands may also use: `host NAME`, `port NUMBER`, `read PATH`, `write PATH`, `command PREFIX` or ' +
        '`variable NAME`. The lists of every file and of the variable add up',
    ),
}
