import { sql } from 'kysely'
import { TerminalKind } from '../../../protocol/core/operations/hosts.ts'
import type { HostRow } from '../../../store/schema.ts'
import type { Call, Scope } from '../scope.ts'

/** Starts the note of a delivery whose terminal gave no receipt. */
export const UNWOKEN = 'could not be woken'

const ACCEPTS_TASKS = 'accepts-tasks'

type Host = { capabilities: string | null } | undefined

export function terminalCapabilities(kind: TerminalKind, acceptTasks: boolean): string[] {
  return [`terminal:${kind}`, ...(acceptTasks ? [ACCEPTS_TASKS] : [])]
}

function has(host: Host, capability: string): boolean {
  return (JSON.parse(host?.capabilities ?? '[]') as string[]).includes(capability)
}

export function terminalKindOf(host: Host): TerminalKind | undefined {
  return TerminalKind.options.find((kind) => has(host, `terminal:${kind}`))
}

/** For a query on `agents`: it was not placed in a terminal that is a person's own, or that a person has attached. */
export const isUnattended = sql<boolean>`not exists (
  select 1 from hosts as placed where placed.id = agents.host_id
  and (placed.capabilities like '%"terminal:own"%' or placed.capabilities like '%"terminal:attached"%')
)`

export function refusesTasks(host: Host): boolean {
  return terminalKindOf(host) === 'own' && !has(host, ACCEPTS_TASKS)
}

export function findHost({ db }: Scope, id: string): Promise<HostRow | undefined> {
  return db.selectFrom('hosts').selectAll().where('id', '=', id).executeTakeFirst()
}

export async function liveTerminals({ db, now }: Scope): Promise<{ memberId: string; kind: TerminalKind }[]> {
  const held = await db
    .selectFrom('leases')
    .innerJoin('hosts', 'hosts.id', 'leases.host_id')
    .select(['leases.member_id', 'hosts.capabilities'])
    .where('hosts.live_until', '>', now)
    .execute()
  return held.flatMap((row) => {
    const kind = terminalKindOf(row)
    return kind ? { memberId: row.member_id, kind } : []
  })
}

/** A terminal takes no host calls. It leaves once it has lost its lease and closed what it has to. */
export async function untilTerminalLeaves(call: Call, hostId: string): Promise<void> {
  await call.until(call.read().settings.hostCallSeconds, async (scope) => {
    const host = await findHost(scope, hostId)
    return host && terminalKindOf(host) && host.live_until > scope.now ? undefined : true
  })
}
