import { z } from 'zod'
import { event } from '../../core/event.ts'
import { ChannelName, Id, Limit, MemberRef, page, Text, Words } from '../../core/fields.ts'
import { LIMITS } from '../../core/limits.ts'
import { operation, quick, TEAM } from '../../core/operation.ts'
import { Title } from '../../core/operations/channels.ts'
import { Task, TaskState } from './task.ts'

const TaskTitle = Title.pipe(Words)
const Body = page("The task's body")
const Needs = z.array(Id).max(LIMITS.listItems).describe('The tasks that must be done first')
const change = { id: Id, note: Text.max(4000).optional() }

export const operations = {
  'tasks.create': quick(
    'Add a task',
    TEAM,
    {
      title: TaskTitle,
      body: Body.default(''),
      channel: ChannelName.optional().describe('By default where the caller is working, or #team'),
      needs: Needs.default([]),
      owner: MemberRef.optional().describe('Assigns it, and wakes that member once it is unblocked'),
      managed: z.boolean().default(false).describe(`${Task.shape.managed.description}`),
      idempotencyKey: Id.optional().describe('A repeat with the same key gives the first task'),
    },
    Task,
  ),
  'tasks.list': quick(
    'List tasks, oldest first',
    TEAM,
    {
      channel: ChannelName.optional(),
      states: z.array(TaskState).min(1).optional(),
      owner: MemberRef.optional(),
      ready: z.boolean().default(false).describe('Only those that are open and blocked by nothing'),
      after: Id.optional(),
      limit: Limit.default(200),
    },
    z.array(Task),
  ),
  'tasks.get': quick('Fetch one task', TEAM, { id: Id }, Task),
  'tasks.update': operation(
    "Change an unfinished task's wording, or replace its dependencies. A cycle is refused",
    TEAM,
    { id: Id, title: TaskTitle.optional(), body: Body.optional(), needs: Needs.optional() },
    Task,
  ),
  'tasks.claim': operation(
    "Become a task's one owner. Its author and owners can do so for others",
    TEAM,
    {
      id: Id.optional().describe('By default the oldest task that is ready'),
      channel: ChannelName.optional().describe('Where to look for that one'),
      member: MemberRef.optional(),
    },
    Task,
  ),
  'tasks.release': operation('Give a task up, so that it is open again', TEAM, change, Task),
  'tasks.submit': operation(
    'Hand a task to its author for checking. It still blocks what needs it',
    TEAM,
    change,
    Task,
  ),
  'tasks.reject': operation('Send a submitted task back to its owner', TEAM, change, Task),
  'tasks.finish': operation('Mark a task as done, and tell whoever that unblocks', TEAM, change, Task),
  'tasks.cancel': operation('Drop a task. What needs it stays blocked', TEAM, change, Task),
}

export const events = [event('task.changed', { task: Task })]
