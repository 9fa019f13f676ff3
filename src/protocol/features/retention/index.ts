import { z } from 'zod'
import { HOSTS, internal } from '../../core/operation.ts'

export const operations = {
  'sessions.held': internal.quick(
    'List the ids of the members that a host holds, whose session files are in use',
    HOSTS,
    {},
    z.array(z.string()),
  ),
}
