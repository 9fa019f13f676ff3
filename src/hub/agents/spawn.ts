import { type AgentSpec, Prepared } from '../../protocol/agent.ts'
import { BullpenError, explain } from '../../protocol/errors.ts'
import type { Output, Parsed } from '../../protocol/operations/index.ts'
import type { AgentRow, HostRow, MemberRow } from '../../store/schema.ts'
import { assertOverseers } from '../approvals/overseers.ts'
import { TEAM } from '../audience.ts'
import { channelsOf, ensureChannel, join } from '../channels/channels.ts'
import { ensureProject } from '../channels/projects.ts'
import { callHost, liveRunners } from '../hosts/calls.ts'
import { chooseRunner } from '../hosts/placement.ts'
import { addMember, currentHolder } from '../members/directory.ts'
import { adopt, assertAdoptable } from '../members/lifecycle.ts'
import type { Call, Caller, Scope, Tx } from '../scope.ts'
import { findAgent, RUNNING, specOf, standDown, updateAgent, viewAgent } from './roster.ts'

type Spawn = Parsed<'agents.spawn'>

/** The runner checks the directory and the harness first, so that a spawn which cannot work leaves nothing behind. */
export async function spawn(call: Call, input: Spawn): Promise<Output<'agents.spawn'>> {
  const { agent: before } = await incumbent(call.read(), input.name)
  await assertOverseers(call.read(), input.name, input)
  const runner = await chooseRunner(call.read(), input.on, before?.host_id)
  const prepared = Prepared.parse(await callHost(call, runner, { kind: 'prepare', spec: wantedSpec(input, before) }))
  const member = await call.write((tx) => place(tx, call.caller, runner, input, prepared))
  try {
    await callHost(call, runner, { kind: 'start', agentId: member.id })
  } catch (error) {
    // Options that did not work must not stick to the name, nor cost it the session that it had.
    const { harness, cwd, permissions } = prepared.spec
    const kept = {
      spec: before?.spec ?? JSON.stringify({ harness, cwd, permissions }),
      session_id: before?.session_id ?? null,
    }
    await call.write((tx) => updateAgent(tx, member.id, kept).then(() => standDown(tx, member, explain(error))))
    throw error
  }
  const channels = (await channelsOf(call.read(), member.id)).map((channel) => channel.name)
  return { ...(await viewAgent(call.read(), member)), channels, warnings: prepared.warnings }
}

/** Who has the name now. Refuses one that cannot be spawned over. */
async function incumbent(scope: Scope, name: string): Promise<{ member?: MemberRow; agent?: AgentRow | undefined }> {
  const member = await currentHolder(scope, name)
  if (!member) return {}
  if (member.kind !== 'agent') {
    throw new BullpenError('conflict', `The name "${member.name}" belongs to a ${member.kind}.`, 'Pick another.')
  }
  const agent = await findAgent(scope, member.id)
  const isRunning = agent && RUNNING.includes(agent.state)
  if (isRunning && (await liveRunners(scope)).some((runner) => runner.id === agent.host_id)) {
    const hint = `Pick another name, or stop it first: \`bullpen stop ${member.name}\`.`
    throw new BullpenError('conflict', `${member.name} is already running.`, hint)
  }
  return { member, agent }
}

/** Spawning a stopped agent again keeps what it was given before, as far as that still applies. */
function wantedSpec(input: Spawn, before: AgentRow | undefined): Partial<AgentSpec> & { cwd: string } {
  const { name: _name, channels: _channels, adopt: _adopt, on: _on, defaultCwd, ...fields } = input
  const given = Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== undefined))
  const earlier = before && specOf(before)
  const cwd = input.cwd ?? earlier?.cwd ?? defaultCwd
  if (!cwd) throw new BullpenError('invalid_input', 'A new agent needs a directory to work in: give `cwd`.')
  if (!earlier) return { ...given, cwd }
  const sameHarness = (input.harness ?? earlier.harness) === earlier.harness
  return { ...(sameHarness ? earlier : { permissions: earlier.permissions, env: earlier.env }), ...given, cwd }
}

async function place(tx: Tx, owner: Caller, runner: HostRow, input: Spawn, prepared: Prepared): Promise<MemberRow> {
  const { spec, project } = prepared
  const { member: existing, agent: before } = await incumbent(tx, input.name)
  if (existing) {
    const isOurs = before !== undefined && existing.archived_at === null
    await assertAdoptable(tx, existing, isOurs || input.adopt, 'Confirm with --adopt, or pick another name.')
    if (!isOurs) await adopt(tx, existing)
  }
  const member = existing ?? (await addMember(tx, { name: input.name, kind: 'agent', role: 'member' }))

  const earlier = before && specOf(before)
  const staysPut = earlier?.cwd === spec.cwd && member.archived_at === null
  const projectChannel = async () => (await ensureProject(tx, owner, project.root, project.name)).channel
  for (const name of input.channels ?? (staysPut ? [] : [await projectChannel()])) {
    const channel = await ensureChannel(tx, name)
    await join(tx, channel, member)
    await join(tx, channel, owner)
  }

  const resumes = earlier?.cwd === spec.cwd && earlier.harness === spec.harness
  const fields = {
    host_id: runner.id,
    spec: JSON.stringify(spec),
    state: 'starting',
    session_id: resumes ? (before?.session_id ?? null) : null,
    error: null,
    pid: null,
    branch: null,
    permissions: null,
  } as const
  await tx.db
    .insertInto('agents')
    .values({ member_id: member.id, ...fields })
    .onConflict((conflict) => conflict.column('member_id').doUpdateSet(fields))
    .execute()
  tx.emit({ type: 'agent.changed', memberId: member.id }, TEAM)
  return member
}
