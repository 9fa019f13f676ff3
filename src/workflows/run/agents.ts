import { z } from 'zod'
import type { Harness } from '../../harnesses/harness.ts'
import { HARNESSES } from '../../harnesses/index.ts'
import { oneLine } from '../../lib/text.ts'
import { explain } from '../../protocol/core/errors.ts'
import { LIMITS } from '../../protocol/core/limits.ts'
import { atMost } from '../../protocol/core/permissions.ts'
import type { Message } from '../../protocol/core/records.ts'
import { maskSecrets } from '../../protocol/core/secrets.ts'
import { runNames } from '../../protocol/features/runs/names.ts'
import { type RunRole, SupervisorDecision, WorkerHandoff } from '../../protocol/features/runs/run.ts'
import { parseBudget } from '../../protocol/features/spend/spend.ts'
import { overBudget } from '../../protocol/features/spend/wording.ts'
import { diffOf, patchWithin } from '../../workspace/diff/diff.ts'
import { snapshot } from '../../workspace/worktree/trees.ts'
import { askStep, outputSchemaOf, type Step } from '../engine/step.ts'
import { boundedDecision } from './bounds.ts'
import { laneBrief, supervisorBrief, workerBrief } from './briefs.ts'
import { type Context, workspaceOf } from './context.ts'
import { laneWorktree } from './files.ts'
import type { Lane, RunEvent, RunState, Turn } from './state.ts'

// A run's effects on agents.

const PEOPLE_QUOTED = 50

const Handoff = WorkerHandoff.omit({ commitMessage: true })
const HandoffWithCommit = Handoff.extend({
  commitMessage: z.string().nullable().default(null).describe('A subject and a body; null keeps the last one'),
})

/** A handoff is valid with no commit message, so that is required only where a harness allows nothing else. */
function schemaFor(
  { structuredOutput, optionalOutput }: Harness,
  answer: z.ZodType,
): Record<string, unknown> | undefined {
  if (!structuredOutput) return undefined
  const schema = outputSchemaOf(answer)
  const required = (schema.required as string[]).filter((name) => !optionalOutput || name !== 'commitMessage')
  return { ...schema, required }
}

function spawnOf<T>(context: Context, state: RunState, role: RunRole, cwd: string, answer: Step<T>['answer']) {
  const { settings } = state
  const { name: _name, mode: _mode, ...own } = role
  const spec = {
    ...own,
    cwd,
    origin: cwd === context.cwd ? undefined : context.cwd,
    permissions: settings.permissions,
    checks: settings.checks,
    outputSchema: schemaFor(HARNESSES[role.harness], answer),
  }
  return { spawn: { spec }, agent: role.name, answer, limits: settings, overspent: () => spentOf(context, state) }
}

async function spentOf({ link, threadId }: Context, { settings }: RunState): Promise<string | null> {
  if (!settings.budget) return null
  return overBudget(parseBudget(settings.budget), (await link.hub('usage.query', { in: threadId })).total) ?? null
}

function messagesOf({ link }: Context, ids: string[]): Promise<Message[]> {
  return Promise.all(ids.map((id) => link.hub('messages.get', { id })))
}

export async function work(
  context: Context,
  state: RunState,
  turn: Turn,
  key: string,
  signal: AbortSignal,
): Promise<RunEvent> {
  const { link, machine, goal } = context
  const { worker, maxTurns } = state.settings
  const purpose = { plan: 'make a plan', work: 'work on the goal', repair: 'repair' }[state.next.kind]
  const answer: z.ZodType<WorkerHandoff> = state.settings.isolation === 'worktree' ? HandoffWithCommit : Handoff
  const step = {
    ...spawnOf(context, state, worker, workspaceOf(state).cwd, answer),
    key,
    text: `Turn ${state.turns + 1} of ${maxTurns}: ${worker.name}, ${purpose}.`,
    brief: workerBrief(machine.prompts, goal, state, turn, await messagesOf(context, turn.told)),
    rights: turn.planning ? 'read' : 'write',
    // A person's message is a task, which would be a turn that may write.
    steerable: !turn.planning,
    headline: 'summary',
  } as const
  const result = await askStep(link, machine.prompts, step, signal)
  if (!result.ok) return { type: 'failed', error: `The worker's turn failed. ${result.error}` }
  return { type: 'worked', handoff: result.value, spent: await spentOf(context, state) }
}

export async function workInLane(
  context: Context,
  state: RunState,
  turn: Turn,
  lane: Lane,
  key: string,
  signal: AbortSignal,
): Promise<RunEvent> {
  const { link, machine, goal, project, id } = context
  const { root, cwd } = await laneWorktree(context, lane.number)
  const name = runNames(project).lane(id, lane.number)
  const step = {
    ...spawnOf(context, state, { ...state.settings.worker, name, memory: 'shared' }, cwd, Handoff),
    key,
    text: `Lane ${lane.number}: ${name}, take the step "${oneLine(lane.step, 200)}".`,
    brief: laneBrief(machine.prompts, goal, state, lane, await messagesOf(context, turn.told)),
    rights: 'write',
    headline: 'summary',
  } as const
  const asked = await askStep(link, machine.prompts, step, signal)
  const result = asked.ok ? { handoff: asked.value, tree: await snapshot(root) } : { error: asked.error }
  return { type: 'lane-ended', number: lane.number, result, spent: await spentOf(context, state) }
}

export async function review(context: Context, state: RunState, key: string, signal: AbortSignal): Promise<RunEvent> {
  const { link, machine, goal } = context
  const { supervisor, permissions } = state.settings
  const common = spawnOf(context, state, supervisor, workspaceOf(state).cwd, SupervisorDecision)
  const spec = {
    ...common.spawn.spec,
    permissions: atMost(permissions, 'edits'),
    systemPrompt: machine.prompts('run/supervisor-role'),
  } as const
  const [patch, people] = await Promise.all([patchOf(context, state), saidTo(context, state)])
  const step = {
    ...{ ...common, spawn: { spec }, key },
    text: `${supervisor.name}, review turn ${state.turns}.`,
    brief: supervisorBrief(machine.prompts, goal, state, patch, people),
    rights: 'read',
    headline: 'rationale',
  } as const
  const result = await askStep(link, machine.prompts, step, signal)
  if (!result.ok) return { type: 'failed', error: `The supervisor's turn failed. ${result.error}` }
  const decision = result.value
  if (decision.memoryAction !== 'none') {
    const lessons = decision.memoryAction === 'consolidate' ? [boundedDecision(decision, 1000).rationale] : []
    await remember(context, state, 'in progress', lessons.filter(Boolean))
  }
  return { type: 'reviewed', decision, spent: await spentOf(context, state) }
}

async function patchOf({ latest }: Context, state: RunState): Promise<string> {
  const { evidence, startTree, settings } = state
  if (!evidence || !startTree) return ''
  const diff =
    latest?.tree === evidence.tree ? latest.diff : await diffOf(workspaceOf(state).root, startTree, evidence.tree)
  return patchWithin(diff, settings.diffCharacters)
}

/** People's messages and the change requests. What a completed run did not take up is no part of its goal. */
async function saidTo({ link, threadId }: Context, { requests }: RunState): Promise<Message[]> {
  const messages = await link.hub('messages.list', { in: threadId, peek: true, limit: LIMITS.listItems })
  const said: Message[] = []
  let isCompleted = false
  for (const message of messages) {
    const isRequest = requests.includes(message.id)
    if (isRequest) isCompleted = false
    else if (message.authorKind === 'service' && message.text.startsWith('The run is completed.')) isCompleted = true
    if (isRequest || (message.authorKind === 'human' && !isCompleted)) said.push(message)
  }
  return said.slice(-PEOPLE_QUOTED)
}

/** Writes the run's episode into the worker's memory. A run does not fail for want of that. */
export async function remember(
  context: Context,
  state: RunState,
  outcome: string,
  lessons: string[] = [],
): Promise<void> {
  const { asRunner, machine, id, goal } = context
  if (!state.handoff || state.settings.worker.memory === 'none') return
  const { summary, evidence, unresolved } = state.handoff
  const episode = { run: id, goal: oneLine(maskSecrets(goal), 2000), outcome, summary, evidence, unresolved, lessons }
  await asRunner('memory.learn', { agent: state.settings.worker.name, ...episode }).catch((error: unknown) => {
    machine.log.warn({ run: id, reason: explain(error) }, 'a run could not write to memory')
  })
}
