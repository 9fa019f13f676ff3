import { BullpenError } from '../../../protocol/core/errors.ts'
import { insertRows } from '../../../store/insert-rows.ts'
import type { Scope, Tx } from '../../core/scope.ts'
import { cycleThrough } from './cycles.ts'
import { getTask, taskId } from './records.ts'

/** Replaces what a task depends on. */
export async function setNeeds(tx: Tx, id: number, needs: string[]): Promise<void> {
  const needed = new Set<number>()
  for (const other of needs) needed.add((await getTask(tx, other)).id)
  await tx.db.deleteFrom('task_needs').where('task_id', '=', id).execute()
  const rows = [...needed].map((needs_id) => ({ task_id: id, needs_id }))
  await insertRows(tx.db, 'task_needs', rows)
}

export async function assertNoCycle({ db }: Scope, id: number): Promise<void> {
  const edges = await db
    .withRecursive('reached(task_id, needs_id)', (query) =>
      query
        .selectFrom('task_needs')
        .select(['task_id', 'needs_id'])
        .where('task_id', '=', id)
        .union(
          query
            .selectFrom('task_needs')
            .innerJoin('reached', 'reached.needs_id', 'task_needs.task_id')
            .select(['task_needs.task_id', 'task_needs.needs_id']),
        ),
    )
    .selectFrom('reached')
    .selectAll()
    .$castTo<{ task_id: number; needs_id: number }>()
    .execute()
  const needs = new Map<number, number[]>()
  for (const { task_id, needs_id } of edges) needs.set(task_id, [...(needs.get(task_id) ?? []), needs_id])
  const cycle = cycleThrough(id, needs)
  if (cycle) throw new BullpenError('conflict', `That would make a cycle: ${cycle.map(taskId.format).join(' needs ')}.`)
}
