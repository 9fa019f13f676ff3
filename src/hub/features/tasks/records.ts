import { sql } from 'kysely'
import { isoTime } from '../../../lib/time.ts'
import type { Task } from '../../../protocol/features/tasks/task.ts'
import { TEAM } from '../../core/audience.ts'
import { numbered } from '../../core/ids.ts'
import type { Scope, Tx } from '../../core/scope.ts'
import type { TaskRow } from './tables.ts'

export const taskId = numbered('task', 'task')

export const isReady = sql<boolean>`tasks.state = 'open' and not exists (
  select 1 from task_needs join tasks needed on needed.id = task_needs.needs_id
  where task_needs.task_id = tasks.id and needed.state != 'done'
)`

export function selectTasks({ db }: Scope) {
  return db
    .selectFrom('tasks')
    .innerJoin('channels', 'channels.id', 'tasks.channel_id')
    .innerJoin('members as author', 'author.id', 'tasks.author_id')
    .leftJoin('members as owner', 'owner.id', 'tasks.owner_id')
    .selectAll('tasks')
    .select(['channels.name as channel', 'author.name as author', 'owner.name as owner'])
    .orderBy('tasks.id')
    .$narrowType<{ channel: string }>()
}

export async function viewTasks(scope: Scope, query: ReturnType<typeof selectTasks>): Promise<Task[]> {
  const rows = await query.execute()
  if (rows.length === 0) return []
  const ids = rows.map(({ id }) => id)
  const edges = await scope.db
    .selectFrom('task_needs')
    .innerJoin('tasks', 'tasks.id', 'task_needs.needs_id')
    .select(['task_id', 'needs_id', 'state'])
    .where('task_id', 'in', ids)
    .orderBy('needs_id')
    .execute()
  return rows.map(({ id, channel, title, body, state, author, owner, note, ...row }) => {
    const needs = edges.filter(({ task_id }) => task_id === id)
    const blockers = needs.filter((needed) => needed.state !== 'done')
    return {
      ...{ id: taskId.format(id), channel, title, body, state, author, owner },
      needs: needs.map(({ needs_id }) => taskId.format(needs_id)),
      blockedBy: blockers.map(({ needs_id }) => taskId.format(needs_id)),
      ready: state === 'open' && blockers.length === 0,
      managed: row.managed === 1,
      note,
      createdAt: isoTime(row.created_at),
      updatedAt: isoTime(row.updated_at),
    }
  })
}

export async function viewTask(scope: Scope, id: number): Promise<Task> {
  const [task] = await viewTasks(scope, selectTasks(scope).where('tasks.id', '=', id))
  if (!task) throw taskId.missing(taskId.format(id))
  return task
}

/** The unfinished tasks that a member owns. */
export function tasksOf(scope: Scope, memberId: string, limit: number): Promise<Task[]> {
  const owned = selectTasks(scope).where('owner_id', '=', memberId)
  return viewTasks(scope, owned.where('tasks.state', 'in', ['claimed', 'submitted']).limit(limit))
}

export async function getTask({ db }: Scope, id: string): Promise<TaskRow> {
  const row = await db.selectFrom('tasks').selectAll().where('id', '=', taskId.parse(id)).executeTakeFirst()
  if (!row) throw taskId.missing(id)
  return row
}

export function dependantsOf({ db }: Scope, id: number): Promise<TaskRow[]> {
  return db
    .selectFrom('task_needs')
    .innerJoin('tasks', 'tasks.id', 'task_needs.task_id')
    .selectAll('tasks')
    .where('needs_id', '=', id)
    .where('state', 'not in', ['done', 'cancelled'])
    .orderBy('tasks.id')
    .execute()
}

export async function announceTask(tx: Tx, id: number): Promise<Task> {
  const task = await viewTask(tx, id)
  tx.emit({ type: 'task.changed', task }, TEAM)
  return task
}

export async function changeTask(tx: Tx, id: number, changes: Partial<TaskRow>): Promise<Task> {
  await tx.db
    .updateTable('tasks')
    .set({ ...changes, updated_at: tx.now })
    .where('id', '=', id)
    .execute()
  return announceTask(tx, id)
}

/** Gives a member's unfinished tasks to another, or with null to nobody. Those that a workflow drives are left to it. */
export async function reassignTasks(tx: Tx, fromId: string, toId: string | null): Promise<void> {
  const owned = await tx.db
    .selectFrom('tasks')
    .select('id')
    .where('owner_id', '=', fromId)
    .where('state', 'in', toId ? ['claimed', 'submitted'] : ['claimed'])
    .where('managed', '=', 0)
    .orderBy('id')
    .execute()
  for (const { id } of owned) await changeTask(tx, id, toId ? { owner_id: toId } : { owner_id: null, state: 'open' })
}
