import { BullpenError } from '../../../protocol/core/errors.ts'
import type { Whose } from '../../../protocol/features/memory/memory.ts'
import type { HostRow } from '../../../store/schema.ts'
import { findPlaced, type PlacedAgent, RUNNING, specOf } from '../../core/hosts/agents.ts'
import { liveRunnerOf, liveRunners } from '../../core/hosts/calls.ts'
import { chooseRunner } from '../../core/hosts/placement.ts'
import { findHost } from '../../core/hosts/terminals.ts'
import { getMember } from '../../core/members.ts'
import type { Caller, Scope } from '../../core/scope.ts'

export interface Named {
  agent?: string | undefined
  project?: string | undefined
  role?: string | undefined
}

interface Located {
  of: Whose
  host: HostRow
}

/** Whose memory and skills a caller means, and the runner or terminal that has them. Refuses one who may not reach them. */
export async function locate(scope: Scope, caller: Caller, named: Named): Promise<Located> {
  const agent = named.agent ?? (caller.kind === 'agent' && !named.project && !named.role ? caller.id : undefined)
  return agent === undefined ? ofProject(scope, caller, named) : ofAgent(scope, caller, agent)
}

async function ofAgent(scope: Scope, caller: Caller, name: string): Promise<Located> {
  const member = await getMember(scope, name)
  if (member.kind !== 'agent') throw new BullpenError('invalid_input', `${member.name} is not an agent.`)
  const agent = await findPlaced(scope, member.id)
  const spec = agent && specOf(agent)
  const terminal = await openTerminalOf(scope, agent)
  // An MCP client has no host, and nor has a session whose terminal has closed.
  const host = terminal ?? (agent && !agent.terminal ? await liveRunnerOf(scope, agent) : (await liveRunners(scope))[0])
  if (caller.role !== 'owner' && ![member.id, agent?.spawner_id, host?.member_id].includes(caller.id))
    throw new BullpenError('forbidden', `Only an owner can reach ${member.name}'s memory and skills.`)
  if (spec?.memory === 'none') throw new BullpenError('conflict', `${member.name} was spawned with no memory.`)
  if (!host) throw new BullpenError('no_runner', `The runner that has ${member.name}'s memory is not live.`)
  // A session in a terminal names its own directory, which must not lead a runner to the files there.
  const isVouchedFor = terminal || !agent?.terminal || caller.role === 'owner' || agent.terminal !== 'own'
  const place = isVouchedFor && spec ? { directory: spec.origin ?? spec.cwd, role: spec.role } : undefined
  return { host, of: { agentId: member.id, ...place, shared: place !== undefined && spec?.memory === 'shared' } }
}

async function openTerminalOf(scope: Scope, agent: PlacedAgent | undefined): Promise<HostRow | undefined> {
  const host = agent?.terminal && RUNNING.includes(agent.state) ? await findHost(scope, agent.host_id) : undefined
  return host && host.live_until > scope.now ? host : undefined
}

async function ofProject(scope: Scope, caller: Caller, { project, role }: Named): Promise<Located> {
  if (caller.role !== 'owner' && caller.role !== 'runner')
    throw new BullpenError('forbidden', "Only an owner can reach a project's memory and skills.")
  const first = scope.db.selectFrom('projects').select('root').orderBy('seq').limit(1)
  const directory = project ?? (await first.executeTakeFirst())?.root
  if (!directory) throw new BullpenError('not_found', 'There is no project yet.', 'Name an agent or a directory.')
  const host = await chooseRunner(scope, caller.role === 'runner' ? caller.name : undefined)
  return { host, of: { directory, role, shared: true } }
}
