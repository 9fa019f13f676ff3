import type { WorktreeClaims } from '../../../protocol/core/agent.ts'
import type { AgentRow } from '../../../store/schema.ts'
import { hooks } from '../feature.ts'
import { specOf } from '../hosts/agents.ts'
import type { Scope } from '../scope.ts'

/**
 * A worktree belongs to a member, whose name can change. It stays that member's while it is stopped, archived or lent
 * out, since it can come back from each.
 */
export async function worktreeClaims(scope: Scope, own: AgentRow | undefined): Promise<WorktreeClaims> {
  const all = await scope.db.selectFrom('agents').select(['member_id', 'spec']).execute()
  for (const hook of hooks(scope, 'formerPlaces')) all.push(...(await hook(scope)))
  return {
    last: own && worktreeOf(own),
    taken: all.filter(({ member_id }) => member_id !== own?.member_id).flatMap((other) => worktreeOf(other) ?? []),
  }
}

function worktreeOf(agent: Pick<AgentRow, 'spec'>): string | undefined {
  const { worktree, cwd } = specOf(agent)
  return worktree ? cwd : undefined
}
