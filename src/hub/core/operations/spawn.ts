import { count, oneLine } from '../../../lib/text.ts'
import { type Agent, Prepared, type Wanted } from '../../../protocol/core/agent.ts'
import { BullpenError, explain } from '../../../protocol/core/errors.ts'
import type { Output, Parsed } from '../../../protocol/operations.ts'
import type { AgentRow, HostRow, MemberRow } from '../../../store/schema.ts'
import { capped, inheritedSpec, spawnerOf } from '../agents/delegation.ts'
import { adopt, assertAdoptable } from '../agents/membership.ts'
import { holdWhatWaited } from '../agents/moving.ts'
import { teamPause } from '../agents/pause.ts'
import { alreadyRunning, notAnAgentsName } from '../agents/refusals.ts'
import { standDown, viewAgent } from '../agents/roster.ts'
import { worktreeClaims } from '../agents/worktrees.ts'
import { channelsOf, ensureChannel, join } from '../channels/channels.ts'
import { ensureProject } from '../channels/projects.ts'
import {
  checkSpec,
  findAgent,
  onHarness,
  placeAgent,
  RUNNING,
  runningAgents,
  specOf,
  updateAgent,
} from '../hosts/agents.ts'
import { callHost, liveRunnerOf } from '../hosts/calls.ts'
import { chooseRunner } from '../hosts/placement.ts'
import { addMember, currentHolder } from '../members.ts'
import type { Call, Caller, Scope, Tx } from '../scope.ts'

type Spawn = Parsed<'agents.spawn'>

/** The runner checks the directory and the harness first, so that a spawn which cannot work leaves nothing behind. */
export async function spawn(call: Call, input: Spawn): Promise<Output<'agents.spawn'>> {
  const spawner = await spawnerOf(call.read(), call.caller, input)
  const { agent: before } = await incumbent(call.read(), input.name)
  await checkSpec(call.read(), input.name, input)
  const runner = await chooseRunner(call.read(), input.on, (spawner ?? before)?.host_id, input.harness)
  const spec = spawner ? inheritedSpec(spawner, input) : wantedSpec(input, before)
  const worktrees = spec.worktree ? await worktreeClaims(call.read(), before) : undefined
  const asked = Prepared.parse(await callHost(call, runner, { kind: 'prepare', spec, worktrees }))
  const prepared = spawner ? capped(spawner, asked) : asked
  const { member, held } = await call.write((tx) => place(tx, call.caller, runner, input, prepared))
  try {
    await callHost(call, runner, { kind: 'start', agentId: member.id })
  } catch (error) {
    // Options that did not work must not stick to the name, nor cost it the session that it had.
    const { harness, cwd, origin, worktree, role, permissions } = prepared.spec
    const kept = {
      spec: before?.spec ?? JSON.stringify({ harness, cwd, origin, worktree, role, permissions }),
      session_id: before?.session_id ?? null,
    }
    await call.write((tx) => updateAgent(tx, member.id, kept).then(() => standDown(tx, member, explain(error))))
    throw error
  }
  const channels = (await channelsOf(call.read(), member.id)).map((channel) => channel.name)
  const agent = await viewAgent(call.read(), member)
  const warnings = [
    ...takenNotice(agent, before, input),
    ...held,
    ...prepared.warnings,
    ...(await sharingNotice(call.read(), member, runner, prepared.checkout)),
  ]
  if (agent.paused) warnings.push(`${agent.name} is paused. \`bullpen resume ${agent.name}\` ends that.`)
  return { ...agent, channels, warnings }
}

/** Someone who means to make a new agent has to hear that the name brings an old one back. */
function takenNotice({ name, cwd, inbox }: Agent, before: AgentRow | undefined, input: Spawn): string[] {
  if (!before || input.replace) return []
  const was = specOf(before).cwd
  const taken = `The name ${name} belongs to an agent that worked in ${was}.`
  if (was !== cwd) return [`${taken} This moves it, with its memory and its other options.`]
  const isAsMeant = input.cwd === undefined && [undefined, was, specOf(before).origin].includes(input.defaultCwd)
  if (isAsMeant && inbox === 0) return []
  return [`${taken} It goes on there${inbox > 0 ? `, with ${count(inbox, 'message')} in its inbox` : ''}.`]
}

async function sharingNotice(scope: Scope, member: MemberRow, runner: HostRow, checkout: string): Promise<string[]> {
  const others = await runningAgents(scope)
    .innerJoin('members', 'members.id', 'agents.member_id')
    .select('members.name')
    .where('host_id', '=', runner.id)
    .where('checkout', '=', checkout)
    .where('member_id', '!=', member.id)
    .orderBy('members.name')
    .execute()
  if (others.length === 0) return []
  const names = oneLine(others.map(({ name }) => name).join(', '), 200)
  return [
    `${member.name} shares the checkout ${checkout} with ${names}, so their edits can collide. ` +
      '--worktree gives an agent a checkout of its own.',
  ]
}

/** Who has the name now. Refuses one that cannot be spawned over. */
async function incumbent(scope: Scope, name: string): Promise<{ member?: MemberRow; agent?: AgentRow | undefined }> {
  const member = await currentHolder(scope, name)
  if (!member) return {}
  if (member.kind !== 'agent') throw notAnAgentsName(member)
  const agent = await findAgent(scope, member.id)
  const isRunning = agent && RUNNING.includes(agent.state)
  if (isRunning && (await liveRunnerOf(scope, agent))) throw alreadyRunning(member)
  return { member, agent }
}

/** Spawning a stopped agent again keeps what it was given before, as far as that still applies. */
function wantedSpec(input: Spawn, before: AgentRow | undefined): Wanted {
  const { name, channels: _channels, wake: _wake, adopt: _adopt, on: _on, replace, defaultCwd, ...fields } = input
  const given = Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== undefined))
  const earlier = before && specOf(before)
  const leavesWorktree = input.worktree === false || replace
  const cwd = input.cwd ?? (leavesWorktree ? earlier?.origin : undefined) ?? earlier?.cwd ?? defaultCwd
  if (!cwd) throw new BullpenError('invalid_input', 'A new agent needs a directory to work in: give `cwd`.')
  if (!earlier || replace) return { ...given, name, cwd }
  const origin = cwd === earlier.cwd ? earlier.origin : undefined
  const { harness = earlier.harness } = input
  return { ...(harness === earlier.harness ? earlier : onHarness(earlier, harness)), ...given, name, cwd, origin }
}

async function place(tx: Tx, caller: Caller, runner: HostRow, input: Spawn, prepared: Prepared) {
  const { spec, project } = prepared
  // Checked again, since spawns that were prepared side by side must not pass the limit together.
  const spawner = await spawnerOf(tx, caller, input)
  const { member: existing, agent: before } = await incumbent(tx, input.name)
  if (existing) {
    const isOurs = before !== undefined && existing.archived_at === null
    await assertAdoptable(tx, existing, isOurs || input.adopt, 'Confirm with --adopt, or pick another name.')
    if (!isOurs) await adopt(tx, existing)
  }
  const member = existing ?? (await addMember(tx, { name: input.name, kind: 'agent', role: 'member' }))

  const earlier = before && specOf(before)
  const staysPut = earlier?.cwd === spec.cwd && member.archived_at === null
  const usualChannels = async () => {
    if (spawner || staysPut) return (await channelsOf(tx, (spawner ? caller : member).id)).map(({ name }) => name)
    return prepared.channels ?? [(await ensureProject(tx, caller, project.root, project.name)).channel]
  }
  const usualWake = input.replace ? (prepared.wake ?? 'mentions') : staysPut ? undefined : prepared.wake
  const wake = input.wake ?? usualWake
  for (const name of input.channels ?? (await usualChannels())) {
    const channel = await ensureChannel(tx, name)
    await join(tx, channel, member, wake)
    if (input.channels || !staysPut) await join(tx, channel, caller)
  }

  const resumes = earlier?.cwd === spec.cwd && earlier.harness === spec.harness
  await placeAgent(tx, member.id, {
    host_id: runner.id,
    spec: JSON.stringify(spec),
    session_id: resumes ? (before?.session_id ?? null) : null,
    permission_mode: prepared.permissionMode ?? null,
    may_spawn: prepared.maySpawn ? 1 : 0,
    spawner_id: spawner?.member_id ?? null,
    checkout: prepared.checkout,
    ...(await teamPause(tx)),
  })
  return { member, held: before && earlier?.cwd !== spec.cwd ? await holdWhatWaited(tx, member, before) : [] }
}
