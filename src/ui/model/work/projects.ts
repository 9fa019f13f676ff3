import type { StoredGrant } from '../../../protocol/core/grant.ts'
import type { Output } from '../../../protocol/operations.ts'
import type { Query } from '../live.ts'
import { on } from '../live.ts'

export function allProjects(): Query<Output<'projects.list'>> {
  return { staleOn: on('project.'), load: (client, _, signal) => client.call('projects.list', {}, signal) }
}

export function allGrants(): Query<StoredGrant[]> {
  return { staleOn: on('grant.'), load: (client, _, signal) => client.call('grants.list', {}, signal) }
}
