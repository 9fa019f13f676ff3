import { oneLine } from '../../../lib/text.ts'
import { isoTime } from '../../../lib/time.ts'
import { BullpenError, explain, hasCode } from '../../../protocol/core/errors.ts'
import { maskSecrets } from '../../../protocol/core/secrets.ts'
import { outsideBlock } from '../../../protocol/features/forges/outside-text.ts'
import { isEvent } from '../../../protocol/features/schedules/wording.ts'
import type { Parsed } from '../../../protocol/operations.ts'
import { prepared } from '../../../store/prepared.ts'
import { whenDue } from '../../core/feature.ts'
import { liveRunners } from '../../core/hosts/calls.ts'
import { messageId } from '../../core/ids.ts'
import { getActiveMember } from '../../core/members.ts'
import { alert } from '../../core/messages/notices.ts'
import { send } from '../../core/operations/send.ts'
import type { Access, Call, Caller, Scope, Tx } from '../../core/scope.ts'
import { changeId, UNFINISHED } from '../changes/records.ts'
import { setupOf } from '../runs/records.ts'
import { start } from '../runs/start.ts'
import {
  type FiringRow,
  getSchedule,
  nextTime,
  type ScheduleRow,
  scheduleId,
  termsOf,
  updateSchedule,
} from './records.ts'

const FAILURES_BEFORE_PAUSE = 3
const FIRINGS_KEPT = 200
const OPEN_STATES = ['due', 'running'] as const

export async function addFiring(
  tx: Tx,
  schedule: ScheduleRow,
  cause: string,
  news: string | null,
): Promise<FiringRow | undefined> {
  const firing = await tx.db
    .insertInto('firings')
    .values({ id: tx.nextSeq(), schedule_id: schedule.id, cause, news, state: 'due', at: tx.now })
    .onConflict((conflict) => conflict.doNothing())
    .returningAll()
    .executeTakeFirst()
  if (firing) await updateSchedule(tx, schedule.id)
  return firing
}

const overdue = prepared((db, { now }: { now: number }) =>
  db
    .selectFrom('schedules')
    .selectAll()
    .where('next_at', '<=', now)
    .where(({ not, exists, selectFrom }) =>
      not(
        exists(
          selectFrom('firings')
            .select('id')
            .whereRef('schedule_id', '=', 'schedules.id')
            .where('firings.state', 'in', OPEN_STATES),
        ),
      ),
    ),
)

/** One whose last firing is not over waits for that. */
export const fireByClock = whenDue(
  (scope) => overdue(scope.db, { now: scope.now }),
  async (tx, schedule) => {
    await addFiring(tx, schedule, isoTime(schedule.next_at ?? tx.now), null)
    await updateSchedule(tx, schedule.id, { next_at: await nextTime(tx, termsOf(schedule)) })
    const own = tx.db.selectFrom('firings').select('id').where('schedule_id', '=', schedule.id)
    const oldestKept = own.orderBy('id', 'desc').limit(1).offset(FIRINGS_KEPT)
    const ofUnfinishedChange = tx.db
      .selectFrom('changes')
      .select('workflow_id')
      .where('workflow_id', 'is not', null)
      .where('state', 'in', UNFINISHED)
    await tx.db
      .deleteFrom('firings')
      .where('schedule_id', '=', schedule.id)
      .where('id', '<', oldestKept)
      .where((eb) => eb('run_id', 'is', null).or('run_id', 'not in', ofUnfinishedChange))
      .execute()
  },
)

export const openFirings = prepared((db) =>
  db
    .selectFrom('firings')
    .innerJoin('schedules', 'schedules.id', 'firings.schedule_id')
    .selectAll('firings')
    .select(['schedules.runner_id', 'schedules.terms', 'schedules.state as schedule_state'])
    .where('firings.state', 'in', OPEN_STATES)
    .orderBy('firings.id'),
)

/**
 * The firings that may begin: of each schedule that is on, the first, unless another is running. An event does not come
 * round again, so its firing also waits for a run that is blocked.
 */
export async function dueFirings(scope: Scope) {
  const open = await openFirings(scope.db, {})
  const due = []
  for (const firing of open) {
    const isFirst = open.find(({ schedule_id }) => schedule_id === firing.schedule_id) === firing
    if (firing.state !== 'due' || firing.schedule_state !== 'on' || !isFirst) continue
    if (!isEvent(termsOf(firing).when) || !(await unendedRun(scope, firing.schedule_id))) due.push(firing)
  }
  return due
}

/** A message that needs no look at the project is sent by the hub itself. */
export async function sendDue({ read, write }: Access): Promise<void> {
  for (const { id } of (await dueFirings(read())).filter(({ runner_id }) => runner_id === null))
    await write((tx) => sendFor(tx, id, '')).catch((error: unknown) => failOn(write, id, error))
}

export async function fire(call: Call, { firing: id, verdict, output }: Parsed<'schedules.fire'>): Promise<void> {
  const firing = (await dueFirings(call.read())).find((one) => one.id === id && one.runner_id === call.caller.id)
  if (!firing) return
  if (verdict !== 'go') return call.write((tx) => endFiring(tx, id, verdict, output))
  const { run, cwd = '/', budget, onlyIf } = termsOf(firing)
  const found = output && `What its command printed:\n${outsideBlock(output)}`
  try {
    if (!run) return await call.write((tx) => sendFor(tx, id, found))
    const earlier = await unendedRun(call.read(), firing.schedule_id)
    if (earlier) throw new BullpenError('conflict', `Its run ${earlier} is not over. Resume or cancel that one.`)
    const goal = worded(run.goal, firing, found)
    const waiting = onlyIf && (await changeFor(call.read(), firing.schedule_id, goal))
    if (waiting)
      return await call.write((tx) =>
        endFiring(tx, id, 'idle', `${waiting} is for the same finding, and has yet to land.`),
      )
    const caller = await ownerOf(call.read(), await getSchedule(call.read(), firing.schedule_id))
    const on = (await liveRunners(call.read())).find(({ member_id }) => member_id === call.caller.id)?.name
    const request = { ...run, goal, cwd, budget, isolation: 'worktree', on } as const
    await start({ ...call, caller }, request, async (tx, run_id) => {
      if (!(await begin(tx, id, { run_id }))) throw new BullpenError('unavailable', 'That firing has begun already.')
    })
  } catch (error) {
    await failOn(call.write, id, error)
  }
}

/** A run that is blocked can be resumed at any moment. */
async function unendedRun({ db }: Scope, scheduleId: number): Promise<string | undefined> {
  const runs = db.selectFrom('firings').innerJoin('workflows', 'workflows.id', 'firings.run_id').select('workflows.id')
  return (await runs.where('schedule_id', '=', scheduleId).where('activity', '!=', 'ended').executeTakeFirst())?.id
}

/** A command goes on finding the same until the change that deals with it has landed. */
async function changeFor({ db }: Scope, scheduleId: number, goal: string): Promise<string | undefined> {
  const unfinished = await db
    .selectFrom('firings')
    .innerJoin('workflows', 'workflows.id', 'firings.run_id')
    .innerJoin('changes', 'changes.workflow_id', 'workflows.id')
    .select(['changes.id', 'workflows.setup'])
    .where('schedule_id', '=', scheduleId)
    .where('changes.state', 'in', ['checking', 'ready', 'queued'])
    .execute()
  const same = unfinished.find((row) => setupOf(row).goal.trim() === goal.trim())
  return same && changeId.format(same.id)
}

async function sendFor(tx: Tx, id: number, found: string): Promise<void> {
  const firing = await begin(tx, id, {})
  if (!firing) return
  const schedule = await getSchedule(tx, firing.schedule_id)
  const { to, text } = termsOf(schedule).send ?? { text: '' }
  const sent = await send(tx, await ownerOf(tx, schedule), { to, text: worded(text, firing, found) })
  await tx.db
    .updateTable('firings')
    .set({ message_seq: messageId.parse(sent.id) })
    .where('id', '=', id)
    .execute()
}

/** What comes from outside goes out under an owner's name, so it must not mention anyone. */
function worded(text: string, { news }: FiringRow, found: string): string {
  const quiet = (part: string) => maskSecrets(part).replaceAll('@', '@\u2060')
  // The news begins with a line of our own, which belongs in a run's title.
  return `${text}${news ? `\n${quiet(news)}` : ''}${found ? `\n\n${quiet(found)}` : ''}`
}

async function begin(tx: Tx, id: number, changes: Partial<FiringRow>): Promise<FiringRow | undefined> {
  const due = tx.db.updateTable('firings').where('id', '=', id).where('state', '=', 'due')
  const firing = await due
    .set({ ...changes, state: 'running', at: tx.now })
    .returningAll()
    .executeTakeFirst()
  if (firing) await updateSchedule(tx, firing.schedule_id)
  return firing
}

async function ownerOf(scope: Scope, { owner_id }: ScheduleRow): Promise<Caller> {
  const owner = await getActiveMember(scope, owner_id)
  const credential = await scope.db
    .selectFrom('credentials')
    .select('hash')
    .where('member_id', '=', owner_id)
    .executeTakeFirst()
  if (!credential)
    throw new BullpenError('forbidden', `The credentials of ${owner.name}, whose schedule it is, have been revoked.`)
  return { ...owner, credentialHash: credential.hash, viaSession: false, viaSchedule: true }
}

/** With the store or the hub away, the firing stays due. */
async function failOn(write: Access['write'], id: number, error: unknown): Promise<void> {
  if (hasCode(error, 'unavailable', 'storage_failed')) throw error
  await write((tx) => endFiring(tx, id, 'failed', explain(error)))
}

export async function endFiring(tx: Tx, id: number, state: 'done' | 'idle' | 'failed', words: string): Promise<void> {
  const detail = oneLine(maskSecrets(words), 400) || null
  const open = tx.db.updateTable('firings').where('id', '=', id).where('state', 'in', OPEN_STATES)
  const firing = await open.set({ state, detail, news: null }).returningAll().executeTakeFirst()
  if (!firing) return
  const schedule = await getSchedule(tx, firing.schedule_id)
  const failures = state === 'failed' ? schedule.failures + 1 : 0
  const pauses = failures >= FAILURES_BEFORE_PAUSE && schedule.state === 'on'
  await updateSchedule(tx, schedule.id, { failures, ...(pauses && { state: 'paused', next_at: null }) })
  if (!pauses) return
  const name = scheduleId.format(schedule.id)
  await alert(
    tx,
    `The schedule ${name} has failed ${failures} times running, and is paused. The last: ${detail}\nTo go on: \`bullpen schedule resume ${name}\`.`,
  )
}
