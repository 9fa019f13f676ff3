import { BullpenError, type ErrorBody } from '../../../protocol/core/errors.ts'
import type { HostCall } from '../../../protocol/hosting.ts'
import type { HostRow } from '../../../store/schema.ts'
import { audienceOf } from '../audience.ts'
import { callId } from '../ids.ts'
import type { Call, Scope, Tx } from '../scope.ts'
import { terminalKindOf } from './terminals.ts'

interface Reply {
  result?: unknown
  error?: ErrorBody | undefined
}

export function liveRunners({ db, now }: Scope): Promise<HostRow[]> {
  return db
    .selectFrom('hosts')
    .innerJoin('members', 'members.id', 'hosts.member_id')
    .selectAll('hosts')
    .where('members.role', '=', 'runner')
    .where('live_until', '>', now)
    .orderBy('members.created_at')
    .execute()
}

/** The runner that an agent was placed on, if that is live. */
export async function liveRunnerOf(scope: Scope, agent: { host_id: string } | undefined): Promise<HostRow | undefined> {
  return agent && (await liveRunners(scope)).find(({ id }) => id === agent.host_id)
}

/** Asks a runner to do something, without waiting. Gives the call's id. */
export async function placeCall(tx: Tx, host: HostRow, request: HostCall): Promise<number> {
  const id = tx.nextSeq()
  const row = { id, host_id: host.id, call: JSON.stringify(request), reply: null }
  await tx.db.deleteFrom('host_calls').where('expires_at', '<', tx.now).execute()
  await tx.db
    .insertInto('host_calls')
    .values({ ...row, expires_at: tx.now + Math.ceil(tx.settings.hostCallSeconds * 1000) })
    .execute()
  // A terminal follows events as the agent that it hosts.
  const agentId = terminalKindOf(host) && 'of' in request ? request.of.agentId : undefined
  tx.emit({ type: 'host.called', callId: callId.format(id) }, audienceOf(host.member_id, agentId), id)
  return id
}

/** Asks a runner to do something and waits for its reply. Both pass through the store, so any hub can relay them. */
export async function callHost(call: Call, host: HostRow, request: HostCall): Promise<unknown> {
  const seconds = call.read().settings.hostCallSeconds
  const id = await call.write((tx) => placeCall(tx, host, request))

  const waiting = call.until(seconds, async ({ db }) => {
    const row = await db.selectFrom('host_calls').select('reply').where('id', '=', id).executeTakeFirst()
    return row?.reply ? (JSON.parse(row.reply) as Reply) : undefined
  })
  // A call can carry an agent's environment, so it is kept no longer than needed.
  const forget = () => call.write((tx) => tx.db.deleteFrom('host_calls').where('id', '=', id).execute())
  const reply = await waiting.finally(forget)
  if (!reply) {
    const hint = 'Check that it is running; its log is in BULLPEN_HOME/logs.'
    throw new BullpenError('timeout', `The runner "${host.name}" did not answer within ${seconds} s.`, hint)
  }
  if (reply.error) throw BullpenError.fromBody(reply.error)
  return reply.result
}

export async function openCalls({ db, now }: Scope, host: HostRow): Promise<{ id: string; call: HostCall }[]> {
  const rows = await db
    .selectFrom('host_calls')
    .select(['id', 'call'])
    .where('host_id', '=', host.id)
    .where('reply', 'is', null)
    .where('expires_at', '>', now)
    .orderBy('id')
    .execute()
  return rows.map((row) => ({ id: callId.format(row.id), call: JSON.parse(row.call) as HostCall }))
}

export async function recordReply(tx: Tx, host: HostRow, id: string, reply: Reply): Promise<void> {
  await tx.db
    .updateTable('host_calls')
    .set({ reply: JSON.stringify(reply) })
    .where('id', '=', callId.parse(id))
    .where('host_id', '=', host.id)
    .where('reply', 'is', null)
    .execute()
  tx.emit({ type: 'host.replied', callId: id }, host.member_id)
}
