import type { Client } from '../../../client/client.ts'
import { LIMITS } from '../../../protocol/core/limits.ts'
import type { Member } from '../../../protocol/core/records.ts'
import { type Move, mayMove, RULES } from '../../../protocol/features/tasks/moves.ts'
import type { Task } from '../../../protocol/features/tasks/task.ts'
import { on, type Query } from '../live.ts'
import type { Tone } from './runs.ts'

export type Stage = 'blocked' | 'ready' | 'in progress' | 'in review' | 'done' | 'cancelled'

export interface Column {
  stage: Stage
  tone: Tone
  tasks: Task[]
}

export const STAGE_TONES: Record<Stage, Tone> = {
  blocked: 'plain',
  ready: 'plain',
  'in progress': 'busy',
  'in review': 'needs',
  done: 'good',
  cancelled: 'plain',
}

/** Every task, oldest first. */
export function allTasks(): Query<Task[]> {
  return { staleOn: on('task.', 'member.renamed'), load: (client, _, signal) => readTasks(client, signal) }
}

async function readTasks(client: Client, signal: AbortSignal): Promise<Task[]> {
  const all: Task[] = []
  for (;;) {
    const page = await client.call('tasks.list', { after: all.at(-1)?.id, limit: LIMITS.listItems }, signal)
    all.push(...page)
    if (page.length < LIMITS.listItems) return all
  }
}

export function stageOf({ state, blockedBy }: Task): Stage {
  if (state === 'done' || state === 'cancelled') return state
  if (state === 'submitted') return 'in review'
  if (blockedBy.length > 0) return 'blocked'
  return state === 'open' ? 'ready' : 'in progress'
}

/** Whether the hub would let this member make the move now. What a workflow drives is left to it. */
export function mayMake(move: Move, task: Task, me: Member): boolean {
  const { from, unblocked } = RULES[move]
  if (task.managed || !from.includes(task.state) || (unblocked && task.blockedBy.length > 0)) return false
  return mayMove(move, task, { owns: task.owner === me.name, inCharge: task.author === me.name || me.role === 'owner' })
}

/** The board from left to right. What has ended comes latest first, and `cancelled` only if there is any. */
export function columnsOf(tasks: readonly Task[]): Column[] {
  return (Object.entries(STAGE_TONES) as [Stage, Tone][]).flatMap(([stage, tone]) => {
    const inside = tasks.filter((task) => stageOf(task) === stage)
    if (stage === 'done' || stage === 'cancelled') inside.sort((a, b) => b.updatedAt.localeCompare(a.updatedAt))
    return stage === 'cancelled' && inside.length === 0 ? [] : { stage, tone, tasks: inside }
  })
}

/** The tasks worth drawing as a graph: each group that dependencies join, while any of it is unfinished. */
export function entangled(tasks: readonly Task[]): Task[] {
  const neighbours = new Map(tasks.map(({ id }) => [id, [] as string[]]))
  for (const { id, needs } of tasks) {
    for (const need of needs.filter((other) => neighbours.has(other))) {
      neighbours.get(id)?.push(need)
      neighbours.get(need)?.push(id)
    }
  }
  const isLive = ({ id, state }: Task) => state !== 'done' && state !== 'cancelled' && neighbours.get(id)?.length
  const reached = new Set(tasks.filter(isLive).map(({ id }) => id))
  for (const id of reached) for (const next of neighbours.get(id) ?? []) reached.add(next)
  return tasks.filter(({ id }) => reached.has(id))
}
