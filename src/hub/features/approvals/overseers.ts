import { posix } from 'node:path'
import type { Overseers } from '../../../protocol/core/agent.ts'
import { BullpenError } from '../../../protocol/core/errors.ts'
import { isNamed } from '../../../protocol/core/names.ts'
import type { MemberRow } from '../../../store/schema.ts'
import { findAgent, specOf } from '../../core/hosts/agents.ts'
import { selectMemberStatus } from '../../core/hosts/status.ts'
import { findMember, getActiveMember, isMachinery, selectOwners } from '../../core/members.ts'
import type { Scope } from '../../core/scope.ts'
import { messagesOf, pathsOf } from './records.ts'
import type { ApprovalRow } from './tables.ts'

function canOversee(member: MemberRow): boolean {
  return member.archived_at === null && member.kind !== 'service' && member.role !== 'guest' && !isMachinery(member)
}

/** Refuses, when an agent is set up, overseers who could never answer for it. */
export async function assertOverseers(
  scope: Scope,
  agentName: string,
  { permTarget, askTarget }: Overseers,
): Promise<void> {
  for (const name of [permTarget, askTarget].filter((given) => given !== undefined)) {
    if (isNamed(agentName, name) || !canOversee(await getActiveMember(scope, name))) {
      throw new BullpenError('invalid_input', `${name} cannot oversee ${agentName}.`, 'Name a human or another agent.')
    }
  }
}

export function firstOwner(scope: Scope): Promise<MemberRow> {
  return selectOwners(scope).executeTakeFirstOrThrow()
}

/** The member named, unless it has gone since or is the agent itself. */
export async function overseerNamed(scope: Scope, name: string | undefined, agent: MemberRow): Promise<MemberRow> {
  const named = name === undefined ? undefined : await findMember(scope, name)
  return named && named.id !== agent.id && canOversee(named) ? named : firstOwner(scope)
}

/** An agent may allow only what it could do itself without asking. */
export async function mayAllow(scope: Scope, member: MemberRow, approval: ApprovalRow): Promise<boolean> {
  if (member.kind === 'human' || approval.questions !== null) return true
  const own = await findAgent(scope, member.id)
  // A harness's own mode takes the place of `permissions`, and we cannot tell what it allows.
  if (!own || own.permission_mode || specOf(own).permissionMode) return false
  if (own.permissions === 'full') return true
  if (own.permissions !== 'edits' && own.permissions !== 'auto') return false
  if (approval.grants !== null) return false
  const { cwd } = specOf(own)
  const paths = pathsOf(approval).map((path) => posix.normalize(path))
  // Harnesses ask about their own settings and git's files even when edits are free; those all start with a dot.
  const isFreeEdit = (path: string) => path.startsWith(`${cwd}/`) && !path.slice(cwd.length).includes('/.')
  return paths.length > 0 && paths.every(isFreeEdit)
}

/** Why an agent overseer will not get to this request, if that is so. */
export async function whyUnavailable(scope: Scope, approval: ApprovalRow): Promise<string | undefined> {
  const row = await selectMemberStatus(scope)
    .innerJoin('deliveries', 'deliveries.member_id', 'members.id')
    .select([
      'members.kind',
      'members.archived_at',
      'agents.member_id as spawned',
      'deliveries.state',
      'deliveries.note',
    ])
    .where('members.id', '=', approval.overseer_id)
    .where('deliveries.message_seq', '=', messagesOf(approval)[0] ?? 0)
    .executeTakeFirst()
  if (!row || row.archived_at !== null) return 'has left the team'
  if (row.kind === 'human') return undefined
  if (row.state === 'held') return `is held (${row.note})`
  if (row.waits_for) return 'is itself waiting for an approval'
  if (row.spawned && (row.live_until ?? 0) <= scope.now) return 'is not running'
  if (row.state === 'acked' || row.state === 'dead') return 'gave no answer'
  const isOverdue = scope.now - approval.created_at >= scope.settings.overseerPatienceSeconds * 1000
  return row.state === 'pending' && isOverdue ? 'has not got to it' : undefined
}
