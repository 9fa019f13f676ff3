import { type AgentSpec, Prepared } from '../../../protocol/core/agent.ts'
import { BullpenError, explain } from '../../../protocol/core/errors.ts'
import { nameKey } from '../../../protocol/core/names.ts'
import { atMost } from '../../../protocol/core/permissions.ts'
import type { StepOutcome } from '../../../protocol/features/workflows/workflow.ts'
import type { Output, Parsed } from '../../../protocol/operations.ts'
import type { AgentRow, MemberRow } from '../../../store/schema.ts'
import { adopt, archive } from '../../core/agents/membership.ts'
import { holdWhatWaited } from '../../core/agents/moving.ts'
import { teamPause } from '../../core/agents/pause.ts'
import { standDown } from '../../core/agents/roster.ts'
import { ensureChannel, join } from '../../core/channels/channels.ts'
import { checkSpec, findAgent, placeAgent, RUNNING, specOf, updateAgent } from '../../core/hosts/agents.ts'
import { callHost } from '../../core/hosts/calls.ts'
import { addMember, currentHolder, findMember, getMember } from '../../core/members.ts'
import { alert } from '../../core/messages/notices.ts'
import type { Call, Scope, Tx } from '../../core/scope.ts'
import { agentsOf, engagementOf, engagementsOf, whyUnavailable } from './availability.ts'
import { drivenBy, runnerOf } from './records.ts'
import { closeStep, openSteps, stateOf } from './steps.ts'
import type { WorkflowAgentRow, WorkflowRow } from './tables.ts'

// A workflow's agents. It can spawn under a name that is free, one that it has had before, or one that an owner lent to it.

type Spawn = Parsed<'workflows.spawn'>

export async function spawnFor(call: Call, input: Spawn): Promise<Output<'workflows.spawn'>> {
  const workflow = await drivenBy(call.read(), call.caller)
  const { member: known, before, agent, borrowed } = await usable(call.read(), workflow, input.name)
  const isReady =
    before?.engaged && before.spec === JSON.stringify(input.spec) && agent && RUNNING.includes(agent.state)
  if (known && isReady) return { id: known.id, warnings: [] }

  await checkSpec(call.read(), input.name, input.spec)
  const runner = await runnerOf(call.read(), workflow)
  const former = before?.engaged ? (JSON.parse(before.former ?? 'null') as AgentRow | null) : agent
  const own = borrowed && former?.host_id === runner.id && keptBy(specOf(former), input.spec)
  const wanted = { ...own, ...input.spec, name: input.name, maySpawn: false }
  const prepared = Prepared.parse(await callHost(call, runner, { kind: 'prepare', spec: wanted }))
  const member = await call.write((tx) => engage(tx, workflow, input, prepared))
  try {
    await callHost(call, runner, { kind: 'start', agentId: member.id })
  } catch (error) {
    await call.write((tx) => standDown(tx, member, explain(error)))
    throw error
  }
  return { id: member.id, warnings: prepared.warnings }
}

/** What a borrowed agent brings with it, unless the workflow says otherwise. */
function keptBy(former: AgentSpec, wanted: Spawn['spec']): Partial<AgentSpec> {
  const { env, mcpServers, systemPrompt, tags, permTarget, askTarget, args, cacheTtl } = former
  return {
    env,
    mcpServers,
    systemPrompt,
    tags,
    permTarget,
    askTarget,
    ...(former.harness === wanted.harness && { args, cacheTtl }),
  }
}

/** Fixes the permissions in the spec, which also keeps a role's own mode from applying. */
function capped(workflow: WorkflowRow, prepared: Prepared): AgentSpec {
  const permissions = atMost(prepared.permissions, workflow.permissions)
  return { ...prepared.spec, permissions, permissionMode: undefined, maySpawn: false }
}

async function usable(scope: Scope, workflow: WorkflowRow, name: string) {
  const borrowed = (JSON.parse(workflow.borrows) as string[]).some((lent) => nameKey(lent) === nameKey(name))
  const member = await currentHolder(scope, name)
  if (!member) return { borrowed }
  const engagements = await engagementsOf(scope, member.id)
  const before = engagements.find(({ workflow_id }) => workflow_id === workflow.id)
  const isRetired = member.archived_at !== null && engagements.length > 0
  if (!before && !borrowed && !isRetired) throw new BullpenError('conflict', `The name "${member.name}" is taken.`)
  const obstacle = await whyUnavailable(scope, workflow, member)
  if (obstacle) throw new BullpenError('conflict', obstacle)
  return { borrowed, member, before, agent: await findAgent(scope, member.id) }
}

async function engage(tx: Tx, workflow: WorkflowRow, input: Spawn, prepared: Prepared): Promise<MemberRow> {
  const spec = capped(workflow, prepared)
  const { member: known, before, agent, borrowed } = await usable(tx, workflow, input.name)
  const member = known ?? (await addMember(tx, { name: input.name, kind: 'agent', role: 'member' }))
  if (member.archived_at !== null) await adopt(tx, member)
  else if (agent) await standDown(tx, member)
  if (agent && !before && specOf(agent).cwd !== spec.cwd)
    for (const words of await holdWhatWaited(tx, member, agent)) await alert(tx, words)
  for (const name of input.channels) await join(tx, await ensureChannel(tx, name), member)

  const last = before && (JSON.parse(before.spec) as AgentSpec)
  const resumes = last?.cwd === input.spec.cwd && last.harness === spec.harness
  const session_id = resumes ? ((before?.engaged ? agent : before)?.session_id ?? null) : null
  const former = before?.engaged ? before.former : JSON.stringify(agent ?? null)
  const terms = {
    engaged: 1,
    borrowed: borrowed ? 1 : 0,
    spec: JSON.stringify(input.spec),
    former,
    session_id,
  } as const
  await tx.db
    .insertInto('workflow_agents')
    .values({ workflow_id: workflow.id, member_id: member.id, ...terms })
    .onConflict((conflict) => conflict.columns(['workflow_id', 'member_id']).doUpdateSet(terms))
    .execute()

  await placeAgent(tx, member.id, {
    host_id: workflow.host_id,
    spec: JSON.stringify(spec),
    session_id,
    permission_mode: null,
    may_spawn: 0,
    spawner_id: null,
    checkout: prepared.checkout,
    ...(await teamPause(tx)),
  })
  return member
}

/** Returns once their processes have ended, so that nothing is still changing files. */
export async function dismiss(call: Call, input: Parsed<'workflows.dismiss'>): Promise<void> {
  const workflow = await drivenBy(call.read(), call.caller)
  const runner = await runnerOf(call.read(), workflow)
  const cutShort: StepOutcome = input.error ? { state: 'failed', error: input.error } : { state: 'withdrawn' }
  const released = await call.write(async (tx) => {
    const named = input.names && (await Promise.all(input.names.map((name) => findMember(tx, name))))
    const isMeant = ({ member_id }: { member_id: string }) => !named || named.some((one) => one?.id === member_id)
    const all = (await agentsOf(tx, workflow)).filter(isMeant)
    const engaged = all.filter((row) => row.engaged)
    for (const row of engaged) await standDown(tx, await getMember(tx, row.member_id))
    const steps = await openSteps(tx).where('workflow_id', '=', workflow.id).execute()
    for (const step of steps.filter(isMeant)) {
      // An answer that has come in is kept, so that finished work is not asked for again.
      const now = await stateOf(tx, step)
      await closeStep(tx, workflow, step, now.state === 'answered' ? now : cutShort)
    }
    const restarts = []
    for (const row of engaged) restarts.push({ agentId: row.member_id, restart: await release(tx, row) })
    if (input.archive) for (const row of all) await retire(tx, row)
    return restarts
  })
  await Promise.all(
    released.map(async ({ agentId, restart }) => {
      await callHost(call, runner, { kind: 'stop', agentId })
      if (!restart) return
      await callHost(call, runner, { kind: 'start', agentId }).catch((error: unknown) =>
        call.write(async (tx) => standDown(tx, await getMember(tx, agentId), explain(error))),
      )
    }),
  )
}

/** Puts an agent back as it was, and says whether that was running. */
async function release(tx: Tx, { workflow_id, member_id, former }: WorkflowAgentRow): Promise<boolean> {
  const agent = (await findAgent(tx, member_id)) as AgentRow
  await tx.db
    .updateTable('workflow_agents')
    .set({ engaged: 0, former: null, session_id: agent.session_id })
    .where('workflow_id', '=', workflow_id)
    .where('member_id', '=', member_id)
    .execute()
  const was = JSON.parse(former ?? 'null') as AgentRow | null
  const { harness, acpCommand, role, memory, origin, cwd } = specOf(agent)
  const plain = { spec: JSON.stringify({ harness, acpCommand, role, memory, cwd: origin ?? cwd }), session_id: null }
  const wasRunning = was !== null && RUNNING.includes(was.state)
  const state = wasRunning ? 'starting' : 'stopped'
  await updateAgent(tx, member_id, {
    ...(was ?? plain),
    state,
    error: null,
    pid: null,
    ticket: null,
    paused: agent.paused,
  })
  return wasRunning
}

async function retire(tx: Tx, { member_id, borrowed }: WorkflowAgentRow): Promise<void> {
  const member = await getMember(tx, member_id)
  if (!borrowed && !(await engagementOf(tx, member_id)) && member.archived_at === null) await archive(tx, member)
}
