import { count } from '../../../lib/text.ts'
import type { Prepared, Wanted } from '../../../protocol/core/agent.ts'
import { BullpenError } from '../../../protocol/core/errors.ts'
import type { Permissions } from '../../../protocol/core/fields.ts'
import { atMost, isLooser } from '../../../protocol/core/permissions.ts'
import type { Parsed } from '../../../protocol/operations.ts'
import type { AgentRow, MemberRow } from '../../../store/schema.ts'
import { findPlaced, runningAgents, specOf } from '../hosts/agents.ts'
import { currentHolder } from '../members.ts'
import type { Caller, Scope } from '../scope.ts'
import { runningTurn } from '../turns/records.ts'

// An agent that spawns others. Whatever could widen their rights comes from its own spec, never from its request.

type Spawn = Parsed<'agents.spawn'>
export type Spawner = AgentRow & { permissions: Permissions }

const MAY_CHOOSE = ['name', 'role', 'harness', 'model', 'effort', 'permissions', 'worktree']

/** The calling agent, if it may make this spawn. An owner is bound by none of this, and gives undefined. */
export async function spawnerOf(scope: Scope, caller: Caller, input: Spawn): Promise<Spawner | undefined> {
  if (caller.role === 'owner') return undefined
  const spawner = await getSpawner(scope, caller)
  const [refused] = Object.entries(input).filter(([key, value]) => value && !MAY_CHOOSE.includes(key))
  if (refused) throw new BullpenError('forbidden', `Only an owner can give \`${refused[0]}\` to a new agent.`)
  if (input.permissions && isLooser(input.permissions, spawner.permissions)) {
    const message = `You have the permissions "${spawner.permissions}", so you cannot give "${input.permissions}".`
    throw new BullpenError('forbidden', message)
  }

  const holder = await currentHolder(scope, input.name)
  const isOwn = holder?.archived_at === null && (await isSpawnedBy(scope, holder, caller))
  if (holder && !isOwn) throw new BullpenError('conflict', `The name "${holder.name}" is taken.`, 'Pick another.')

  const running = await runningAgents(scope).where('spawner_id', '=', caller.id).execute()
  const { spawnLimit } = scope.settings
  if (running.length < spawnLimit) return spawner
  const message = `You are at the limit of ${count(spawnLimit, 'running agent')} of your own.`
  throw new BullpenError('limit_exceeded', message, 'Stop one first, or ask an owner to raise `spawn_limit`.')
}

export async function assertMayStop(scope: Scope, caller: Caller, member: MemberRow): Promise<void> {
  if (caller.role === 'owner') return
  await getSpawner(scope, caller)
  if (await isSpawnedBy(scope, member, caller)) return
  throw new BullpenError('forbidden', `You can stop only agents that you spawned, and ${member.name} is not one.`)
}

/** Once a person has taken an agent into a terminal, it is no longer its spawner's to stop or restart. */
async function isSpawnedBy(scope: Scope, member: MemberRow, caller: Caller): Promise<boolean> {
  const agent = await findPlaced(scope, member.id)
  return agent?.spawner_id === caller.id && !agent.terminal
}

async function getSpawner(scope: Scope, caller: Caller): Promise<Spawner> {
  const agent = caller.viaSession ? await findPlaced(scope, caller.id) : undefined
  if (agent?.terminal)
    throw new BullpenError(
      'forbidden',
      'A terminal session cannot spawn or stop agents.',
      'A person can, with `bullpen spawn`.',
    )
  if (!agent?.may_spawn || !agent.permissions) {
    const hint = caller.kind === 'agent' ? 'An owner allows it with `bullpen spawn NAME --may-spawn`.' : null
    throw new BullpenError(
      'forbidden',
      'Only an owner can spawn and stop agents, or an agent that was allowed to.',
      hint,
    )
  }
  if ((await runningTurn(scope, caller.id))?.rights === 'write') return { ...agent, permissions: agent.permissions }
  throw new BullpenError('forbidden', 'Spawning and stopping agents needs a turn that may change things: a task.')
}

/** What a spawner's agent is asked to be. It works where its spawner does and answers to the same overseer. */
export function inheritedSpec(spawner: Spawner, input: Spawn): Wanted {
  const { role: _role, systemPrompt: _prompt, tags: _tags, model: _model, effort: _effort, ...own } = specOf(spawner)
  const { acpCommand, args, permissionMode: _mode, cacheTtl, harness, ...shared } = own
  const { name, role, model, effort, permissions, worktree } = input
  const sameHarness = (input.harness ?? harness) === harness
  return {
    ...shared,
    ...(sameHarness && { acpCommand, args, cacheTtl }),
    ...{ name, role, model, effort, permissions, worktree },
    harness: input.harness ?? harness,
    maySpawn: false,
  }
}

/** Fixes the permissions in the spec, so that neither a role nor a later change of settings can raise them. */
export function capped(spawner: Spawner, prepared: Prepared): Prepared {
  const { spec } = prepared
  const permissions = atMost(prepared.permissions, spawner.permissions)
  const { harness, args } = specOf(spawner)
  const mode = spawner.permission_mode
  // A harness's own mode and arguments may confine the spawner in ways that we cannot translate or compare.
  if ((mode || args?.length) && (spec.harness !== harness || permissions !== spawner.permissions)) {
    const message = `You run under a mode or arguments of ${harness}'s own, so your agents must run under the same.`
    throw new BullpenError(
      'forbidden',
      message,
      `Give the harness "${harness}" and the permissions "${spawner.permissions}".`,
    )
  }
  const permissionMode = mode ?? undefined
  return { ...prepared, permissions, permissionMode, maySpawn: false, spec: { ...spec, permissions, permissionMode } }
}
