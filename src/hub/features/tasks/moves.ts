import { BullpenError } from '../../../protocol/core/errors.ts'
import { type Move, mayMove, type Relation, RULES } from '../../../protocol/features/tasks/moves.ts'
import type { Task } from '../../../protocol/features/tasks/task.ts'
import type { MemberRow } from '../../../store/schema.ts'
import type { Caller, Tx } from '../../core/scope.ts'
import { type News, tellOfTask, unblocked } from './news.ts'
import { announceTask, changeTask, dependantsOf, getTask, viewTask } from './records.ts'
import type { TaskRow } from './tables.ts'

export function relationTo(task: TaskRow, member: MemberRow): Relation {
  return { owns: task.owner_id === member.id, inCharge: task.author_id === member.id || member.role === 'owner' }
}

export interface Change {
  id: string
  note?: string | undefined
  /** For a claim: who is to own the task, if not the caller. */
  owner?: MemberRow | undefined
}

/** The one way in which a task changes state. Repeating a move that has been made changes nothing. */
export async function moveTask(tx: Tx, caller: Caller, move: Move, { id, note, owner }: Change): Promise<Task> {
  const row = await getTask(tx, id)
  const before = await viewTask(tx, row.id)
  const rule = RULES[move]
  const relation = relationTo(row, caller)
  const ownerId = move === 'claim' ? (owner ?? caller).id : move === 'release' ? null : row.owner_id

  if (row.state === rule.to && row.owner_id === ownerId) return before
  if (!rule.from.includes(row.state)) throw wrongState(move, before)
  if (!mayMove(move, before, relation)) throw notAllowed(move, before)
  if (move === 'claim' && ownerId !== caller.id && !relation.inCharge) {
    throw new BullpenError('forbidden', `Only ${before.author}, its author, or an owner can assign ${id}.`)
  }
  if (rule.unblocked && before.blockedBy.length > 0) {
    const hint = 'Finish those first, or change what it needs.'
    throw new BullpenError('conflict', `${id} is blocked by ${before.blockedBy.join(', ')}.`, hint)
  }

  const task = await changeTask(tx, row.id, { state: rule.to, owner_id: ownerId, note: note ?? null })
  const news = newsOf(move, row, task, caller.name, ownerId)
  if (news) await tellOfTask(tx, caller, { ...news, task: row, note })
  if (move === 'finish' || move === 'cancel') await tellDependants(tx, caller, row, task)
  return task
}

function newsOf(move: Move, row: TaskRow, task: Task, by: string, to: string | null): Omit<News, 'task'> | undefined {
  if (move === 'submit')
    return { to: row.author_id, wanted: 'check', says: `was submitted by ${by}: finish or reject it` }
  if (move === 'release' && row.owner_id)
    return { to: row.owner_id, wanted: 'nothing', says: `was taken from you by ${by}` }
  if (!to) return undefined
  if (move === 'claim' && task.blockedBy.length === 0)
    return { to, wanted: 'work', says: `was assigned to you by ${by}` }
  if (move === 'reject') return { to, wanted: 'work', says: `was sent back to you by ${by}` }
  return move === 'cancel' ? { to, wanted: 'nothing', says: `was cancelled by ${by}` } : undefined
}

async function tellDependants(tx: Tx, caller: Caller, row: TaskRow, { id, state }: Task): Promise<void> {
  for (const task of await dependantsOf(tx, row.id)) {
    if (state === 'cancelled') {
      const says = `stays blocked: it needs ${id}, which was cancelled`
      await tellOfTask(tx, caller, { task, to: task.owner_id ?? task.author_id, wanted: 'nothing', says })
    } else if ((await announceTask(tx, task.id)).blockedBy.length === 0) {
      await tellOfTask(tx, caller, unblocked(task, `${id} is done`))
    }
  }
}

function wrongState(move: Move, { id, state, owner }: Task): BullpenError {
  const isHeld = move === 'claim' && (state === 'claimed' || state === 'submitted')
  if (isHeld) return new BullpenError('conflict', `${id} already belongs to ${owner}.`, 'Pick another that is ready.')
  return new BullpenError(
    'conflict',
    `Cannot ${move} ${id}: it is ${state}.`,
    state === 'open' ? 'Claim it first.' : null,
  )
}

export function notAllowed(verb: string, { id, author, owner, managed, state }: Task): BullpenError {
  if (managed) return new BullpenError('forbidden', `A workflow drives ${id}, so only it or an owner can ${verb} it.`)
  const isReserved = verb === 'cancel' || (verb === 'finish' && state === 'submitted')
  const who = [...new Set([!isReserved && owner, author])].filter(Boolean).join(', ')
  const hint = state === 'open' && !isReserved ? 'Claim it first.' : null
  return new BullpenError('forbidden', `Only ${who} or an owner can ${verb} ${id}.`, hint)
}
