import { BullpenError } from '../../../protocol/core/errors.ts'
import type { MemberRow } from '../../../store/schema.ts'
import { adopt, archive, withNewCredential } from '../agents/membership.ts'
import { standDown } from '../agents/roster.ts'
import { assertOwnCredential } from '../credentials.ts'
import { runningAgents } from '../hosts/agents.ts'
import { harnessesOf } from '../hosts/placement.ts'
import { addMember, currentHolder, findMember, getMember } from '../members.ts'
import { type Handlers, reads, type Scope, type Tx, writes } from '../scope.ts'

export const runnerHandlers = {
  'runners.add': writes(async (tx, caller, { name }) => {
    assertOwnCredential(caller)
    return withNewCredential(tx, await addRunner(tx, name))
  }),

  'runners.list': reads(async (scope) => {
    const rows = await scope.db
      .selectFrom('members')
      .leftJoin('hosts', 'hosts.member_id', 'members.id')
      .select(['members.name as member', 'hosts.id', 'hosts.name', 'hosts.capabilities', 'hosts.live_until'])
      .where('members.role', '=', 'runner')
      .where('members.archived_at', 'is', null)
      .orderBy('members.created_at')
      .orderBy('members.name')
      .orderBy('hosts.name')
      .execute()
    const agents = await placedAgents(scope).execute()
    return rows.map(({ id, name, member, capabilities, live_until }) => ({
      name: name ?? member,
      member,
      live: (live_until ?? 0) > scope.now,
      harnesses: capabilities ? harnessesOf({ capabilities }) : [],
      agents: agents.filter((agent) => agent.host_id === id).map((agent) => agent.name),
    }))
  }),

  'runners.remove': writes(async (tx, _caller, { name }) => {
    const runner = await findMember(tx, name)
    if (runner?.role !== 'runner' || runner.archived_at !== null) {
      throw new BullpenError('not_found', `No runner named "${name}".`, '`bullpen runners` lists them, as MEMBER.')
    }
    const hosts = tx.db.selectFrom('hosts').select('id').where('member_id', '=', runner.id)
    for (const { id } of await placedAgents(tx).where('agents.host_id', 'in', hosts).execute())
      await standDown(tx, await getMember(tx, id))
    await tx.db.updateTable('hosts').set({ live_until: 0 }).where('member_id', '=', runner.id).execute()
    await archive(tx, runner)
  }),
} satisfies Partial<Handlers>

function placedAgents(scope: Scope) {
  return runningAgents(scope)
    .innerJoin('members', 'members.id', 'agents.member_id')
    .select(['members.id', 'members.name', 'agents.host_id'])
    .orderBy('members.name')
}

/** Makes a runner, or brings back one that was removed. */
export async function addRunner(tx: Tx, name: string): Promise<MemberRow> {
  const holder = await currentHolder(tx, name)
  if (holder?.role !== 'runner') return addMember(tx, { name, kind: 'service', role: 'runner' })
  if (holder.archived_at === null) {
    const hint = `Pick another name, or remove it first: \`bullpen runners remove ${holder.name}\`.`
    throw new BullpenError('conflict', `There is a runner named "${holder.name}" already.`, hint)
  }
  await adopt(tx, holder)
  return { ...holder, archived_at: null }
}
