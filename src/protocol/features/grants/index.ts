import { z } from 'zod'
import { event } from '../../core/event.ts'
import { Id, Text } from '../../core/fields.ts'
import { Grant, Grants, ProjectRoot, StoredGrant } from '../../core/grant.ts'
import { Done, HOSTS, internal, OWNERS, ofOwnersAndAgents, operation, quick } from '../../core/operation.ts'
import { Approval } from '../approvals/approval.ts'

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
  'grants.offer': ofOwnersAndAgents(
    internal.quick(
      "Ask a person to store grants for a project. A repeat gives that request's state, and a refusal stands",
      HOSTS,
      {
        root: ProjectRoot,
        grants: Grants.min(1),
        reason: Text.max(4000).describe('What needs them'),
        workflow: Id.optional().describe("A run or milestone of the calling runner's, which waits for the answer"),
      },
      Approval,
    ),
  ),
  'grants.withdraw': ofOwnersAndAgents(
    internal.quick(
      'Cancel the open offers of consent to work with no sandbox on a machine, since one works there now',
      HOSTS,
      { machine: Text.max(260).describe('Its host name') },
      Done,
    ),
  ),
}

export const events = [event('grant.changed', { root: z.string().nullable() })]
