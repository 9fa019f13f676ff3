import { BullpenError } from '../../../protocol/core/errors.ts'
import type { AgentRow, HostRow, MemberRow } from '../../../store/schema.ts'
import { awaitedOn, dropLease, leaseEnd, takeLease } from '../agents/leases.ts'
import { assertOwnCredential } from '../credentials.ts'
import { hooks } from '../feature.ts'
import { findAgent, RUNNING, runningAgents, specOf, updateAgent } from '../hosts/agents.ts'
import { openCalls, recordReply } from '../hosts/calls.ts'
import { hostOf } from '../hosts/holder.ts'
import { findHost, liveTerminals, terminalKindOf } from '../hosts/terminals.ts'
import { randomId } from '../ids.ts'
import { getActiveMember, getMember } from '../members.ts'
import { type Caller, type Handlers, reads, type Scope, type Tx, writes } from '../scope.ts'
import { openTerminal } from './open-terminal.ts'

export const hostHandlers = {
  'hosts.register': writes(async (tx, caller, { name, capabilities }) => {
    assertOwnCredential(caller)
    const fresh = { capabilities: JSON.stringify(capabilities), live_until: leaseEnd(tx) }
    const { id } = await tx.db
      .insertInto('hosts')
      .values({ id: randomId('h'), member_id: caller.id, name, ...fresh })
      .onConflict((conflict) => conflict.columns(['member_id', 'name']).doUpdateSet(fresh))
      .returning('id')
      .executeTakeFirstOrThrow()
    const agents = await runningAgents(tx).where('host_id', '=', id).execute()
    return { id, leaseSeconds: tx.settings.leaseSeconds, agentIds: agents.map((agent) => agent.member_id) }
  }),

  'hosts.heartbeat': writes(async (tx, caller, { hostId }) => {
    await setLiveUntil(tx, await ownHost(tx, caller, hostId), leaseEnd(tx))
    return { awaited: await awaitedOn(tx, hostId) }
  }),

  'hosts.leave': writes(async (tx, caller, { hostId }) => {
    const host = await ownHost(tx, caller, hostId)
    const held = await tx.db.selectFrom('leases').select('member_id').where('host_id', '=', host.id).execute()
    for (const { member_id } of held) await dropLease(tx, await getMember(tx, member_id))
    await setLiveUntil(tx, host, 0)
    // Someone may be waiting for a stopped agent's terminal to close.
    const hosted =
      terminalKindOf(host) &&
      (await tx.db.selectFrom('agents').select('member_id').where('host_id', '=', host.id).executeTakeFirst())
    if (hosted) await updateAgent(tx, hosted.member_id, { pid: null })
  }),

  'hosts.take': writes(async (tx, caller, input) => {
    const host = await ownHost(tx, caller, input.hostId)
    const member = await getActiveMember(tx, input.member)
    const agent = await findAgent(tx, member.id)
    assertMayHost(caller, host, member, agent)
    const holder = await hostOf(tx, member.id)
    if (holder && holder.id !== host.id && holder.live_until > tx.now) {
      throw new BullpenError(
        'conflict',
        `The host "${holder.name}" holds ${member.name}.`,
        'Its lease must lapse first.',
      )
    }
    await setLiveUntil(tx, host, leaseEnd(tx))
    const own = agent?.host_id === host.id ? agent : undefined
    const token = await takeLease(tx, host, member)
    return { token, name: member.name, spec: own ? specOf(own) : null, sessionId: own?.session_id ?? null }
  }),

  'hosts.openTerminal': writes(openTerminal),

  'hosts.terminals': reads(liveTerminals),

  'hosts.calls': reads(async (scope, caller, { hostId }) => openCalls(scope, await ownHost(scope, caller, hostId))),

  'hosts.reply': writes(async (tx, caller, { hostId, callId, result, error }) => {
    const host = await ownHost(tx, caller, hostId)
    await recordReply(tx, host, callId, { result, error })
    if (error) for (const hook of hooks(tx, 'hostCallFailed')) await hook(tx, host, callId, error)
  }),
} satisfies Partial<Handlers>

async function ownHost(scope: Scope, caller: Caller, id: string): Promise<HostRow> {
  assertOwnCredential(caller)
  const host = await findHost(scope, id)
  if (host?.member_id === caller.id) return host
  throw new BullpenError('not_found', `You have no host with the id "${id}".`, 'Call hosts.register first.')
}

async function setLiveUntil(tx: Tx, host: HostRow, time: number): Promise<void> {
  await tx.db.updateTable('hosts').set({ live_until: time }).where('id', '=', host.id).execute()
}

/** An agent may host itself and an owner any agent. A runner hosts only the agents that were placed on it. */
function assertMayHost(caller: Caller, host: HostRow, member: MemberRow, agent: AgentRow | undefined): void {
  const placedHere = agent?.host_id === host.id && RUNNING.includes(agent.state)
  const allowed = member.id === caller.id || caller.role === 'owner' || placedHere
  if (member.kind !== 'agent' || !allowed) throw new BullpenError('forbidden', `You cannot host ${member.name}.`)
}
