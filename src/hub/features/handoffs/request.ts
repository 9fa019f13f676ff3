import type { AgentSpec } from '../../../protocol/core/agent.ts'
import { BullpenError, explain } from '../../../protocol/core/errors.ts'
import type { HarnessName } from '../../../protocol/core/fields.ts'
import type { Handoff } from '../../../protocol/features/handoffs/handoff.ts'
import type { Parsed } from '../../../protocol/operations.ts'
import type { MemberRow } from '../../../store/schema.ts'
import { notSpawned } from '../../core/agents/refusals.ts'
import { findPlaced, onHarness, type PlacedAgent, specOf } from '../../core/hosts/agents.ts'
import { callHost, liveRunnerOf } from '../../core/hosts/calls.ts'
import { getActiveMember } from '../../core/members.ts'
import type { Call, Scope } from '../../core/scope.ts'
import { openHandoff } from './open.ts'

type Request = Parsed<'handoffs.request'>

const STAYS = { harness: null, caveat: '' }

export async function requestHandoff(call: Call, input: Request): Promise<Handoff> {
  const { caller } = call
  const scope = call.read()
  const from = input.name ? await getActiveMember(scope, input.name) : caller
  if (caller.role !== 'owner' && (from.id !== caller.id || input.to || input.harness)) {
    throw new BullpenError('forbidden', 'Only an owner can hand off another agent, or choose who or what takes over.')
  }
  if (input.to && input.harness) throw new BullpenError('invalid_input', 'Give an agent or a harness, not both.')
  const to = input.to ? await getActiveMember(scope, input.to) : from
  const other = [from, to].find(({ kind }) => kind !== 'agent')
  if (other) throw new BullpenError('invalid_input', `${other.name} is a ${other.kind}. A handoff is between agents.`)

  const { fullness } = input
  const cause = fullness === undefined ? `${caller.name} asked` : `its context is ${Math.round(fullness * 100)}% full`
  const { harness, caveat } = to.id === from.id ? await harnessFor(call, from, input) : STAYS
  return call.write((tx) => openHandoff(tx, caller, { from, to, harness, why: `${cause}.${caveat}` }))
}

/** The runner checks the new harness first, so that a handoff which cannot work costs the agent nothing. */
async function harnessFor(call: Call, member: MemberRow, input: Request) {
  const { name } = member
  const scope = call.read()
  const agent = await findPlaced(scope, member.id)
  if (!agent) throw notSpawned(member)
  if (agent.terminal) {
    const hint = `An owner can hand its work to another agent: \`bullpen handoff ${name} --to NAME\`.`
    throw new BullpenError('conflict', `${name} is in a terminal, where Bullpen cannot start a session.`, hint)
  }
  const runner = await liveRunnerOf(scope, agent)
  if (!runner) throw new BullpenError('no_runner', `No live runner holds ${name}.`)

  const spec = specOf(agent)
  const isOwnDoing = call.caller.id === member.id
  const harness = isOwnDoing ? usualHarness(scope, agent, spec) : input.harness
  if (!harness || harness === spec.harness) return STAYS
  try {
    await callHost(call, runner, {
      kind: 'prepare',
      spec: { ...onHarness(spec, harness), name },
      worktrees: { last: spec.cwd },
    })
    return { harness, caveat: '' }
  } catch (error) {
    if (!isOwnDoing) throw error
    return { harness: null, caveat: ` It stays on ${spec.harness}: ${explain(error)}` }
  }
}

/** A harness's own mode or arguments may confine an agent, so it never leaves them behind by itself. */
function usualHarness({ settings }: Scope, agent: PlacedAgent, spec: AgentSpec): HarnessName | undefined {
  return agent.permission_mode || spec.args?.length ? undefined : (spec.handoffHarness ?? settings.handoffHarness)
}
