import type { WorktreeClaims } from '../../protocol/core/agent.ts'
import type { AgentRow } from '../../store/schema.ts'
import type { Scope } from '../scope.ts'
import { specOf } from './records.ts'

/**
 * A worktree belongs to a member, whose name can change. It stays that member's while it is stopped, archived or lent
 * to a workflow, since it can come back from each.
 */
export async function worktreeClaims({ db }: Scope, own: AgentRow | undefined): Promise<WorktreeClaims> {
  const placed = await db.selectFrom('agents').select(['member_id', 'spec']).execute()
  const lent = await db.selectFrom('hires').select('former').where('engaged', '=', 1).execute()
  const all = [...placed, ...lent.flatMap(({ former }) => (JSON.parse(former ?? 'null') as AgentRow | null) ?? [])]
  return {
    last: own && worktreeOf(own),
    taken: all.filter(({ member_id }) => member_id !== own?.member_id).flatMap((other) => worktreeOf(other) ?? []),
  }
}

function worktreeOf(agent: Pick<AgentRow, 'spec'>): string | undefined {
  const { worktree, cwd } = specOf(agent)
  return worktree ? cwd : undefined
}
