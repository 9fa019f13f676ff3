import { z } from 'zod'
import { Text } from '../../core/fields.ts'
import { LIMITS } from '../../core/limits.ts'
import { Done, internal, TEAM } from '../../core/operation.ts'

export const operations = {
  'edits.report': internal.quick(
    'Record files that the calling session changed, so that two agents in one file hear of each other',
    TEAM,
    { paths: z.array(Text.min(1).max(1000)).min(1).max(LIMITS.listItems) },
    Done,
  ),
}
