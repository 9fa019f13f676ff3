import { z } from 'zod'
import { event } from '../../core/event.ts'
import { Id } from '../../core/fields.ts'
import { HOSTS, OWNERS, ofOwnersAndAgents, operation, quick } from '../../core/operation.ts'
import { Grant, ProjectRoot, StoredGrant } from './grant.ts'

export const operations = {
  'grants.list': quick(
    'List the stored grants, oldest first',
    HOSTS,
    { root: ProjectRoot.optional().describe("Only this project's, and those of every project") },
    z.array(StoredGrant),
  ),
  'grants.add': operation(
    "Widen a project's sandbox, as a person. Adding a grant again changes nothing",
    OWNERS,
    { root: ProjectRoot.nullable().describe('The root path of the project, or null for every project'), grant: Grant },
    StoredGrant,
  ),
  'grants.remove': ofOwnersAndAgents(
    quick(
      'Remove a stored grant. A runner, a session or a driver may remove only an `unsandboxed` one',
      HOSTS,
      { id: Id },
      StoredGrant,
    ),
  ),
}

export const events = [event('grant.changed', { root: z.string().nullable() })]
