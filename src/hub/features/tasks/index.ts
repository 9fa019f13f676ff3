import { BullpenError } from '../../../protocol/core/errors.ts'
import type { operations } from '../../../protocol/features/tasks/index.ts'
import { type Task, UNFINISHED } from '../../../protocol/features/tasks/task.ts'
import type { Parsed } from '../../../protocol/operations.ts'
import type { MemberRow } from '../../../store/schema.ts'
import { getChannel } from '../../core/channels/channels.ts'
import type { Feature } from '../../core/feature.ts'
import { getActiveMember, getMember, isMachinery } from '../../core/members.ts'
import { type Caller, reads, type Scope, type Tx, writes } from '../../core/scope.ts'
import { originOf } from '../../core/turns/origin.ts'
import { workplaceOf } from '../../core/turns/workplace.ts'
import { eraseFromTasks } from './erase.ts'
import { moveTask, notAllowed, relationTo } from './moves.ts'
import { assertNoCycle, setNeeds } from './needs.ts'
import { tellOfTask, unblocked } from './news.ts'
import {
  announceTask,
  changeTask,
  getTask,
  isReady,
  reassignTasks,
  selectTasks,
  taskId,
  viewTask,
  viewTasks,
} from './records.ts'

export const tasks: Feature<typeof operations> = {
  operations: {
    'tasks.create': writes(createTask),
    'tasks.update': writes(updateTask),
    'tasks.get': reads((scope, _caller, { id }) => viewTask(scope, taskId.parse(id))),

    'tasks.list': reads(async (scope, _caller, { channel, states, owner, ready, after, limit }) => {
      let query = selectTasks(scope).limit(limit)
      if (channel) query = query.where('tasks.channel_id', '=', (await getChannel(scope, channel)).id)
      if (states) query = query.where('tasks.state', 'in', states)
      if (owner) query = query.where('tasks.owner_id', '=', (await getMember(scope, owner)).id)
      if (ready) query = query.where(isReady)
      if (after) query = query.where('tasks.id', '>', taskId.parse(after))
      return viewTasks(scope, query)
    }),

    'tasks.claim': writes(async (tx, caller, { id, channel, member }) => {
      const owner = member ? await getWorker(tx, member) : undefined
      return moveTask(tx, caller, 'claim', { id: id ?? (await oldestReady(tx, channel)), owner })
    }),
    'tasks.release': writes((tx, caller, change) => moveTask(tx, caller, 'release', change)),
    'tasks.submit': writes((tx, caller, change) => moveTask(tx, caller, 'submit', change)),
    'tasks.reject': writes((tx, caller, change) => moveTask(tx, caller, 'reject', change)),
    'tasks.finish': writes((tx, caller, change) => moveTask(tx, caller, 'finish', change)),
    'tasks.cancel': writes((tx, caller, change) => moveTask(tx, caller, 'cancel', change)),
  },
  memberArchived: (tx, member) => reassignTasks(tx, member.id, null),
  erase: eraseFromTasks,
}

async function createTask(tx: Tx, caller: Caller, input: Parsed<'tasks.create'>): Promise<Task> {
  const earlier = await createdBefore(tx, caller, input)
  if (earlier) return earlier
  const channel = await (input.channel ? getChannel(tx, input.channel) : workplaceOf(tx, caller))
  const id = tx.nextSeq()
  await tx.db
    .insertInto('tasks')
    .values({
      id,
      channel_id: channel.id,
      title: input.title,
      body: input.body,
      state: 'open',
      managed: input.managed ? 1 : 0,
      rights: (await originOf(tx, caller, undefined)).rights,
      author_id: caller.id,
      idempotency_key: input.idempotencyKey ?? null,
      created_at: tx.now,
      updated_at: tx.now,
    })
    .execute()
  await setNeeds(tx, id, input.needs)
  // Ids are predictable, so a new task can name itself.
  await assertNoCycle(tx, id)
  if (!input.owner) return announceTask(tx, id)
  return moveTask(tx, caller, 'claim', { id: taskId.format(id), owner: await getWorker(tx, input.owner) })
}

async function createdBefore(scope: Scope, caller: Caller, { idempotencyKey, title }: Parsed<'tasks.create'>) {
  if (idempotencyKey === undefined) return undefined
  const own = selectTasks(scope).where('tasks.author_id', '=', caller.id)
  const [earlier] = await viewTasks(scope, own.where('idempotency_key', '=', idempotencyKey))
  if (!earlier || earlier.title === title) return earlier
  const message = `That idempotency key was used for a different task (${earlier.id}).`
  throw new BullpenError('conflict', message, 'Use a new key for a new task.')
}

async function updateTask(tx: Tx, caller: Caller, input: Parsed<'tasks.update'>): Promise<Task> {
  const row = await getTask(tx, input.id)
  const before = await viewTask(tx, row.id)
  const { owns, inCharge } = relationTo(row, caller)
  if (!inCharge && (!owns || row.managed)) throw notAllowed('change', before)
  if (!UNFINISHED.includes(row.state))
    throw new BullpenError('conflict', `Cannot change ${input.id}: it is ${row.state}.`)
  const isReworded = input.title !== undefined || input.body !== undefined
  if (!isReworded && !input.needs) throw new BullpenError('invalid_input', 'Give a title, a body or needs to change.')

  if (input.needs) {
    await setNeeds(tx, row.id, input.needs)
    await assertNoCycle(tx, row.id)
  }
  const { title = row.title, body = row.body } = input
  const rights = isReworded && (await originOf(tx, caller, undefined)).rights === 'read' ? 'read' : row.rights
  const task = await changeTask(tx, row.id, { title, body, rights })
  if (before.blockedBy.length > 0 && task.blockedBy.length === 0) {
    await tellOfTask(tx, caller, unblocked({ ...row, title, body, rights }, `${caller.name} changed what it needs`))
  }
  return task
}

async function getWorker(scope: Scope, name: string): Promise<MemberRow> {
  const member = await getActiveMember(scope, name)
  if (!isMachinery(member) && member.role !== 'guest') return member
  throw new BullpenError('invalid_input', `${member.name} is not a member who can own a task.`)
}

async function oldestReady(scope: Scope, channel: string | undefined): Promise<string> {
  let query = selectTasks(scope).where(isReady).where('managed', '=', 0).limit(1)
  if (channel) query = query.where('tasks.channel_id', '=', (await getChannel(scope, channel)).id)
  const task = await query.executeTakeFirst()
  if (task) return taskId.format(task.id)
  throw new BullpenError('not_found', `No task is ready${channel ? ` in ${channel}` : ''}.`)
}
