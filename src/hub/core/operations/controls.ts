import { type Agent, ContextReport } from '../../../protocol/core/agent.ts'
import { BullpenError } from '../../../protocol/core/errors.ts'
import type { MemberRow } from '../../../store/schema.ts'
import { assertMayStop } from '../agents/delegation.ts'
import { pauseNow, setPaused, setTeamPause, unpause } from '../agents/pause.ts'
import { notSpawned } from '../agents/refusals.ts'
import { listAgents, standDown, viewAgent } from '../agents/roster.ts'
import { hooks } from '../feature.ts'
import { findPlaced, isAttended, type PlacedAgent, RUNNING, updateAgent } from '../hosts/agents.ts'
import { callHost, liveRunnerOf } from '../hosts/calls.ts'
import { untilTerminalLeaves } from '../hosts/terminals.ts'
import { getMember } from '../members.ts'
import { type Handlers, type Scope, type Tx, writes } from '../scope.ts'

export const controlHandlers = {
  async 'agents.stop'(call, { name }) {
    const member = await getMember(call.read(), name)
    await viewAgent(call.read(), member)
    await call.write((tx) => assertMayStop(tx, call.caller, member).then(() => standDown(tx, member)))
    // The session is fenced out already. The call is how we learn that its processes have ended.
    const agent = await findPlaced(call.read(), member.id)
    const runner = await liveRunnerOf(call.read(), agent)
    if (runner) await callHost(call, runner, { kind: 'stop', agentId: member.id })
    else if (agent?.terminal) await untilTerminalLeaves(call, agent.host_id)
    return viewAgent(call.read(), member)
  },

  'agents.pause': writes(async (tx, _caller, { name, now }) => {
    const member = await getMember(tx, name)
    const agent = await getUnattended(tx, member)
    await (now ? pauseNow(tx, agent) : setPaused(tx, agent, 1))
    return viewAgent(tx, member)
  }),

  'agents.pauseAll': writes(async (tx, _caller, { now }) => {
    await setTeamPause(tx, true)
    return changeEach(
      tx,
      ({ state }) => state !== 'stopped',
      (agent) => (now ? pauseNow(tx, agent) : setPaused(tx, agent, 1)),
    )
  }),

  'agents.resumeAll': writes(async (tx, caller) => {
    await setTeamPause(tx, false)
    return changeEach(
      tx,
      ({ paused }) => paused === 1,
      (agent) => resume(tx, agent, caller),
    )
  }),

  'agents.resume': writes(async (tx, caller, { name, note }) => {
    const member = await getMember(tx, name)
    await resume(tx, await getUnattended(tx, member), caller, note)
    return viewAgent(tx, member)
  }),

  async 'agents.context'(call, { name, action, keep }) {
    const { caller } = call
    const member = name ? await getMember(call.read(), name) : caller
    if (member.id !== caller.id && caller.role !== 'owner') {
      throw new BullpenError('forbidden', "Only an owner can reach into another agent's context.")
    }
    const agent = await getUnattended(call.read(), member)
    const isRunning = RUNNING.includes(agent.state)
    if (!isRunning && action === 'clear') {
      await call.write((tx) => updateAgent(tx, member.id, { session_id: null }))
      return { name: member.name, state: 'done', usage: null }
    }
    if (!isRunning) {
      throw new BullpenError(
        'conflict',
        `${member.name} is not running.`,
        `Run \`bullpen start ${member.name}\` first.`,
      )
    }
    if (agent.terminal) {
      throw new BullpenError('conflict', `${member.name} is in a terminal.`, "Use the harness's own commands there.")
    }
    const runner = await liveRunnerOf(call.read(), agent)
    if (!runner) throw new BullpenError('no_runner', `No live runner holds ${member.name}.`)
    const report = await callHost(call, runner, { kind: 'context', agentId: member.id, action, keep })
    return { name: member.name, ...ContextReport.parse(report) }
  },
} satisfies Partial<Handlers>

async function resume(tx: Tx, agent: PlacedAgent, by: MemberRow, note?: string): Promise<void> {
  const member = await getMember(tx, agent.member_id)
  for (const hook of hooks(tx, 'beforeResume')) await hook(tx, member, by, note)
  await unpause(tx, agent)
}

/** Changes the chosen agents that no person is using, and shows them as they are then. */
async function changeEach(
  tx: Tx,
  isChosen: (agent: PlacedAgent) => boolean,
  change: (agent: PlacedAgent) => Promise<void>,
): Promise<Agent[]> {
  const ids = new Set<string>()
  for (const { id } of await listAgents(tx)) {
    const agent = await findPlaced(tx, id)
    if (!agent || isAttended(agent.terminal) || !isChosen(agent)) continue
    await change(agent)
    ids.add(id)
  }
  return (await listAgents(tx)).filter(({ id }) => ids.has(id))
}

async function getUnattended(scope: Scope, member: MemberRow): Promise<PlacedAgent> {
  const agent = await findPlaced(scope, member.id)
  if (!agent) throw notSpawned(member)
  if (!isAttended(agent.terminal)) return agent
  const message = `${member.name} is a session that a person is using, which Bullpen never pauses, compacts or clears.`
  throw new BullpenError('conflict', message, 'They can do that in its terminal.')
}
