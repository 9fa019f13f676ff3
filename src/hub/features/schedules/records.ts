import { isoTime } from '../../../lib/time.ts'
import { BullpenError, explain } from '../../../protocol/core/errors.ts'
import type { Firing, Schedule, ScheduleTerms } from '../../../protocol/features/schedules/index.ts'
import { isEvent } from '../../../protocol/features/schedules/wording.ts'
import type { Flag, Json, Millis } from '../../../store/schema.ts'
import { ALL_BUT_GUESTS } from '../../core/audience.ts'
import { messageId, numbered } from '../../core/ids.ts'
import { getMember } from '../../core/members.ts'
import type { Scope, Tx } from '../../core/scope.ts'

export interface ScheduleRow {
  id: number
  owner_id: string
  /** The runner that has the project, where it needs one. */
  runner_id: string | null
  terms: Json
  state: Schedule['state']
  /** Null unless it is on, and by the clock. */
  next_at: Millis | null
  /** In a row. */
  failures: number
  /** Whether CI was red at the last look. */
  is_red: Flag
  /** When it was last turned on. No earlier event fires it. */
  since: Millis
  created_at: Millis
}

export interface FiringRow extends Pick<Firing, 'state' | 'detail'> {
  id: number
  schedule_id: number
  /** The time or the event that it is for. Each fires once. */
  cause: string
  /** What its agent is told of the event. */
  news: string | null
  message_seq: number | null
  run_id: string | null
  at: Millis
}

declare module '../../../store/schema.ts' {
  interface Schema {
    schedules: ScheduleRow
    firings: FiringRow
  }
}

export const scheduleId = numbered('s', 'schedule')
const FIRINGS_SHOWN = 20

export const termsOf = ({ terms }: Pick<ScheduleRow, 'terms'>) => JSON.parse(terms) as ScheduleTerms

export async function getSchedule({ db }: Scope, id: number): Promise<ScheduleRow> {
  const row = await db.selectFrom('schedules').selectAll().where('id', '=', id).executeTakeFirst()
  if (!row) throw scheduleId.missing(scheduleId.format(id))
  return row
}

export async function updateSchedule(tx: Tx, id: number, changes: Partial<ScheduleRow> = {}): Promise<void> {
  if (Object.keys(changes).length > 0) await tx.db.updateTable('schedules').set(changes).where('id', '=', id).execute()
  tx.emit({ type: 'schedule.changed', scheduleId: scheduleId.format(id) }, ALL_BUT_GUESTS)
}

/** The first time after now, so that all the times which were missed make one firing. */
export async function nextTime({ now }: Scope, { when, timeZone }: ScheduleTerms): Promise<Millis | null> {
  if (isEvent(when)) return null
  const { Cron } = await import('croner')
  const hint = 'Give five fields such as "0 3 * * 1-5", six with seconds, `label:NAME`, or `ci-red`.'
  const refusal = (why: string) => new BullpenError('invalid_input', `"${when}" is not a schedule: ${why}.`, hint)
  // Croner would take anything with a colon for a date.
  if (when.includes(':')) throw refusal('it is no cron expression')
  let next: Date | null
  try {
    next = new Cron(when, { timezone: timeZone }).nextRun(new Date(now))
  } catch (error) {
    throw refusal(explain(error).replace(/^CronPattern: |\.$/g, ''))
  }
  if (!next) throw refusal('that time never comes')
  return next.getTime()
}

export async function viewSchedule(scope: Scope, row: ScheduleRow): Promise<Schedule> {
  const firings = scope.db.selectFrom('firings').selectAll().where('schedule_id', '=', row.id)
  const history = (await firings.orderBy('id', 'desc').limit(FIRINGS_SHOWN).execute()).map((firing) => ({
    at: isoTime(firing.at),
    state: firing.state,
    detail: firing.detail,
    messageId: firing.message_seq === null ? null : messageId.format(firing.message_seq),
    runId: firing.run_id,
  }))
  return {
    ...termsOf(row),
    id: scheduleId.format(row.id),
    by: (await getMember(scope, row.owner_id)).name,
    state: row.state,
    next: row.next_at === null ? null : isoTime(row.next_at),
    createdAt: isoTime(row.created_at),
    history,
  }
}
