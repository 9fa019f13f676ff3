import { AgentSpec } from '../../../protocol/core/agent.ts'
import { BullpenError } from '../../../protocol/core/errors.ts'
import { parseInput } from '../../../protocol/core/parse.ts'
import type { Output, Parsed } from '../../../protocol/operations.ts'
import type { AgentRow, HostRow, MemberRow } from '../../../store/schema.ts'
import { leaseEnd, takeLease } from '../agents/leases.ts'
import { adopt, assertAdoptable } from '../agents/membership.ts'
import { holdWhatWaited } from '../agents/moving.ts'
import { teamPause } from '../agents/pause.ts'
import { alreadyRunning, notAnAgentsName } from '../agents/refusals.ts'
import { channelsOf, ensureChannel, join } from '../channels/channels.ts'
import { ensureProject } from '../channels/projects.ts'
import { assertOwnCredential } from '../credentials.ts'
import { settleHolds } from '../deliveries/holds.ts'
import { checkSpec, findAgent, placeAgent, RUNNING, specOf } from '../hosts/agents.ts'
import { findHost, terminalCapabilities, terminalKindOf } from '../hosts/terminals.ts'
import { randomId } from '../ids.ts'
import { addMember, currentHolder } from '../members.ts'
import { alert } from '../messages/notices.ts'
import type { Caller, Tx } from '../scope.ts'

type Opening = Parsed<'hosts.openTerminal'>

/** Puts a member into a terminal: its host, its place on the roster and its lease, all or none. */
export async function openTerminal(tx: Tx, caller: Caller, input: Opening): Promise<Output<'hosts.openTerminal'>> {
  assertOwnCredential(caller)
  const existing = await currentHolder(tx, input.name)
  if (caller.role !== 'owner' && existing?.id !== caller.id) {
    throw new BullpenError('forbidden', `Only an owner can join as ${input.name}.`)
  }
  await checkSpec(tx, input.name, input.spec)
  const before = existing && (await findAgent(tx, existing.id))
  const formerHost = before && (await findHost(tx, before.host_id))
  if (existing) await takeOver(tx, caller, existing, { before, formerHost }, input)
  const member = existing ?? (await addMember(tx, { name: input.name, kind: 'agent', role: 'member' }))

  const { spec, sessionId } = continued(input, before)
  // What a person's own session asks is theirs to see, and would run on their machine.
  if (input.kind === 'own' && caller.kind === 'human') spec.permTarget ??= caller.name
  const host = await addHost(tx, caller, input)
  const placed = { host_id: host.id, spec: JSON.stringify(spec), session_id: sessionId }
  // A person's own session takes over a name and an inbox, and none of the powers or restraints that went with them.
  const personal = { paused: 0, may_spawn: 0, spawner_id: null, permission_mode: null, checkout: null } as const
  const restraints = input.kind === 'own' ? personal : input.kind === 'spawned' && (await teamPause(tx))
  const agent = await placeAgent(tx, member.id, { ...placed, ...restraints })
  if (input.kind === 'own') await settleHolds(tx, { ...agent, spec: JSON.stringify({ ...spec, quietHours: 'off' }) })

  const staysPut = before !== undefined && specOf(before).cwd === spec.cwd
  // A person who takes over an inbox in their own session sees what comes of it.
  if (before && !staysPut && input.kind !== 'own')
    for (const words of await holdWhatWaited(tx, member, before)) await alert(tx, words)
  await joinChannels(tx, caller, member, input, staysPut)

  return {
    hostId: host.id,
    leaseSeconds: tx.settings.leaseSeconds,
    token: await takeLease(tx, host, member),
    memberId: member.id,
    name: member.name,
    channels: (await channelsOf(tx, member.id)).map(({ name }) => name),
    spec,
    sessionId,
    formerHost: formerHost && !terminalKindOf(formerHost) ? formerHost.name : null,
  }
}

interface Past {
  before: AgentRow | undefined
  formerHost: HostRow | undefined
}

async function takeOver(tx: Tx, caller: Caller, member: MemberRow, past: Past, input: Opening): Promise<void> {
  const { before, formerHost } = past
  if (member.kind !== 'agent') throw notAnAgentsName(member)
  // A terminal that has lost its lease still has the session open until it leaves.
  const stillHeld = before && (RUNNING.includes(before.state) || terminalKindOf(formerHost))
  if (stillHeld && formerHost && formerHost.live_until > tx.now) throw alreadyRunning(member)
  const isAlike = input.kind === 'own' ? terminalKindOf(formerHost) === 'own' : before !== undefined
  const isOurs = member.id === caller.id || (input.reuse && isAlike && member.archived_at === null)
  await assertAdoptable(tx, member, isOurs || input.adopt, 'Confirm with --adopt, or pick another name.')
  if (!isOurs) await adopt(tx, member)
}

/** A person's own session is never recorded, so that nothing of ours can resume it. */
function continued({ kind, spec: given }: Opening, before: AgentRow | undefined) {
  const earlier = before && kind !== 'own' ? specOf(before) : undefined
  const kept = (given.harness ?? earlier?.harness) === earlier?.harness ? earlier : undefined
  const stated = Object.entries(given).filter(([, value]) => value !== undefined)
  const spec = parseInput(AgentSpec, { ...kept, ...Object.fromEntries(stated) }, 'hosts.openTerminal')
  return { spec, sessionId: kept?.cwd === spec.cwd ? (before?.session_id ?? null) : null }
}

/** Each terminal is a host of its own, so that one which leaves late cannot drop its successor's lease. */
function addHost(tx: Tx, caller: Caller, { kind, acceptTasks }: Opening): Promise<HostRow> {
  const id = randomId('h')
  const capabilities = JSON.stringify(terminalCapabilities(kind, acceptTasks))
  return tx.db
    .insertInto('hosts')
    .values({ id, member_id: caller.id, name: `terminal ${id}`, capabilities, live_until: leaseEnd(tx) })
    .returningAll()
    .executeTakeFirstOrThrow()
}

async function joinChannels(
  tx: Tx,
  caller: Caller,
  member: MemberRow,
  input: Opening,
  staysPut: boolean,
): Promise<void> {
  const { project, channels } = input
  const isSettled = staysPut && member.archived_at === null
  const byDefault = async () =>
    project && !isSettled && caller.role === 'owner'
      ? [(await ensureProject(tx, caller, project.root, project.name)).channel]
      : []
  const current = async () => (input.wake ? await channelsOf(tx, member.id) : []).map(({ name }) => name)
  for (const name of channels ?? [...(await current()), ...(await byDefault())]) {
    const channel = await ensureChannel(tx, name)
    await join(tx, channel, member, input.wake)
    await join(tx, channel, caller)
  }
}
