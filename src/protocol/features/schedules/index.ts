import { z } from 'zod'
import { event } from '../../core/event.ts'
import { Address, HarnessName, Id, Text, Time, Words } from '../../core/fields.ts'
import { Done, HOSTS, internal, OWNERS, operation, quick, TEAM } from '../../core/operation.ts'

export const ScheduleTerms = z.object({
  when: Words.max(200).describe('A cron expression with optional seconds, `label:NAME`, or `ci-red`'),
  timeZone: Id.optional().describe("Of the cron expression; by default the hub's"),
  send: z.object({ to: Address, text: Words.max(20_000) }).optional(),
  run: z.object({ goal: Words.max(20_000), harness: HarnessName.optional() }).optional(),
  cwd: Text.startsWith('/', 'must be an absolute path')
    .optional()
    .describe('The project, for a run, a command or an event'),
  onlyIf: Words.max(4000)
    .optional()
    .describe('A command that exits with 0 if there is work, and with 1 if there is none'),
  budget: Id.default('$5, 5m tokens').describe('For each firing'),
})

export const Firing = z.object({
  at: Time,
  state: z.enum(['due', 'running', 'done', 'idle', 'failed']).describe('"idle" is a command that found nothing to do'),
  detail: z.string().nullable(),
  messageId: z.string().nullable(),
  runId: z.string().nullable(),
})

export const Schedule = ScheduleTerms.extend({
  id: z.string(),
  by: z.string().describe('Whom it acts as, or who has proposed it'),
  state: z.enum(['proposed', 'on', 'paused']),
  next: Time.nullable(),
  createdAt: Time,
  history: z.array(Firing).describe('Newest first'),
})

export type ScheduleTerms = z.infer<typeof ScheduleTerms>
export type Firing = z.infer<typeof Firing>
export type Schedule = z.infer<typeof Schedule>

const id = Id

export const operations = {
  'schedules.add': operation(
    "Send a message or start a run at set times or on an event. Anyone's but an owner's is only proposed",
    TEAM,
    ScheduleTerms.shape,
    Schedule,
  ),
  'schedules.list': quick(
    'List the schedules with their latest firings. A member gets only their own',
    TEAM,
    {},
    z.array(Schedule),
  ),
  'schedules.set': operation(
    'Pause a schedule, or turn it on, which approves a proposed one',
    OWNERS,
    { id, on: z.boolean() },
    Schedule,
  ),
  'schedules.remove': operation('Remove a schedule and its history', OWNERS, { id }, Schedule),
  'schedules.work': internal.quick(
    "List the calling runner's schedules that wait for an event or have a firing to begin",
    HOSTS,
    {},
    z.array(ScheduleTerms.extend({ id, since: Time, due: z.int().nullable() })),
  ),
  'schedules.report': internal.quick(
    'Record what a look at the forge has found. A cause that is known fires nothing',
    HOSTS,
    {
      id,
      found: z.array(z.object({ cause: Id, news: Text })).max(100),
      isRed: z.boolean().optional(),
      error: Text.optional(),
    },
    Done,
  ),
  'schedules.fire': internal.operation(
    'Begin a firing that is due, or end it as its command has said',
    HOSTS,
    { firing: z.int(), verdict: z.enum(['go', 'idle', 'failed']), output: Text },
    Done,
  ),
}

export const events = [event('schedule.changed', { scheduleId: z.string() })]
