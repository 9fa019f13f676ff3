import { z } from 'zod'
import { ChannelName, Id, Limit, limit, MemberRef, Text, Words } from '../fields.ts'
import { LIMITS } from '../limits.ts'
import { Notes, Task, TaskState } from '../task.ts'
import { Title } from './channels.ts'
import { Done, operation, quick, TEAM, TEAM_AND_GUESTS } from './operation.ts'

const page = (noun: string) =>
  Text.refine((text) => new Blob([text]).size <= LIMITS.messageBytes, limit(`${noun} is over the limit of 256 KiB.`))

const TaskTitle = Title.pipe(Words)
const Body = page("The task's body")
const Needs = z.array(Id).max(LIMITS.listItems).describe('The tasks that must be done first')
const change = { id: Id, note: Text.max(4000).optional() }

export const taskOperations = {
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

  'notes.read': quick(
    "Read a channel's notes page, or an earlier version of it",
    TEAM_AND_GUESTS,
    { channel: ChannelName, version: z.int().min(1).optional() },
    Notes,
  ),
  'notes.write': operation(
    "Replace a channel's notes page. A stale write is refused, with the current text as the error's hint",
    TEAM,
    { channel: ChannelName, text: page('The page'), version: z.int().min(0).describe('The version that was read') },
    Notes,
  ),
  'notes.history': quick(
    "List the versions of a channel's notes page, newest first",
    TEAM_AND_GUESTS,
    { channel: ChannelName, limit: Limit.default(50) },
    z.array(Notes.omit({ text: true })),
  ),

  'edits.report': quick(
    'Record files that the calling session changed, so that two agents in one file hear of each other',
    TEAM,
    { paths: z.array(Text.min(1).max(1000)).min(1).max(LIMITS.listItems) },
    Done,
  ),
}
