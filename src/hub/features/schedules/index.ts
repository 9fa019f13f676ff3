import { orUndefined } from '../../../lib/or-undefined.ts'
import { isoTime } from '../../../lib/time.ts'
import { BullpenError } from '../../../protocol/core/errors.ts'
import type { operations } from '../../../protocol/features/schedules/index.ts'
import { isEvent } from '../../../protocol/features/schedules/wording.ts'
import { parseBudget } from '../../../protocol/features/spend/spend.ts'
import type { Parsed } from '../../../protocol/operations.ts'
import { noteAct } from '../../core/audit.ts'
import { readable } from '../../core/channels/conversations.ts'
import { scrubbed } from '../../core/erasure.ts'
import type { Feature } from '../../core/feature.ts'
import { chooseRunner } from '../../core/hosts/placement.ts'
import type { Caller, Tx } from '../../core/scope.ts'
import { reads, writes } from '../../core/scope.ts'
import { firstOwner } from '../approvals/overseers.ts'
import { addFiring, dueFirings, endFiring, fire, fireByClock, openFirings, sendDue } from './firings.ts'
import { chainsOfFirings, followFirings } from './outcomes.ts'
import {
  getSchedule,
  nextTime,
  type ScheduleRow,
  scheduleId,
  termsOf,
  updateSchedule,
  viewSchedule,
} from './records.ts'

const MOST = 200
const MOST_PROPOSED = 5

const isOwners = ({ role, viaSession }: Caller) => role === 'owner' && !viaSession

export const schedules: Feature<typeof operations> = {
  operations: {
    'schedules.add': writes(add),

    'schedules.list': reads(async (scope, caller) => {
      const all = await scope.db.selectFrom('schedules').selectAll().orderBy('id').execute()
      const visible = all.filter(({ owner_id }) => caller.role === 'owner' || owner_id === caller.id)
      return Promise.all(visible.map((row) => viewSchedule(scope, row)))
    }),

    'schedules.set': writes(async (tx, caller, { id, on }) => {
      const row = await getSchedule(tx, scheduleId.parse(id))
      const next_at = on ? await nextTime(tx, termsOf(row)) : null
      await updateSchedule(tx, row.id, {
        state: on ? 'on' : 'paused',
        next_at,
        failures: 0,
        owner_id: caller.id,
        ...(on && row.state !== 'on' && { since: tx.now }),
      })
      noteAct(tx, caller, `${on ? 'turned on' : 'paused'} the schedule ${id}`)
      return viewSchedule(tx, await getSchedule(tx, row.id))
    }),

    'schedules.remove': writes(async (tx, caller, { id }) => {
      const row = await getSchedule(tx, scheduleId.parse(id))
      const schedule = await viewSchedule(tx, row)
      await tx.db.deleteFrom('firings').where('schedule_id', '=', row.id).execute()
      await tx.db.deleteFrom('schedules').where('id', '=', row.id).execute()
      await updateSchedule(tx, row.id)
      noteAct(tx, caller, `removed the schedule ${id}`)
      return schedule
    }),

    'schedules.work': reads(async (scope, caller) => {
      const own = scope.db.selectFrom('schedules').selectAll().where('runner_id', '=', caller.id)
      const rows = await own.where('state', '=', 'on').execute()
      const due = rows.length > 0 ? await dueFirings(scope) : []
      return rows.map((row) => ({
        ...{ ...termsOf(row), id: scheduleId.format(row.id), since: isoTime(row.since) },
        due: due.find(({ schedule_id }) => schedule_id === row.id)?.id ?? null,
      }))
    }),

    'schedules.report': writes(async (tx, caller, { id, found, isRed, error }) => {
      const row = await getSchedule(tx, scheduleId.parse(id))
      if (row.runner_id !== caller.id || row.state !== 'on') return
      const failed = error && (await addFiring(tx, row, `error ${tx.now}`, null))
      if (failed) await endFiring(tx, failed.id, 'failed', error)
      const last = await tx.db
        .selectFrom('firings')
        .select('cause')
        .where('schedule_id', '=', row.id)
        .orderBy('id', 'desc')
        .executeTakeFirst()
      if (!error && row.failures > 0 && last?.cause.startsWith('error '))
        await updateSchedule(tx, row.id, { failures: 0 })
      // A base that stays red through several commits has gone red once.
      if (!(isRed && row.is_red)) for (const { cause, news } of found) await addFiring(tx, row, cause, news)
      const moot = isRed === false ? await openFirings(tx.db, {}) : []
      for (const { id } of moot.filter(({ schedule_id, state }) => schedule_id === row.id && state === 'due'))
        await endFiring(tx, id, 'idle', 'CI passed again before this could begin.')
      if (isRed !== undefined && isRed !== Boolean(row.is_red))
        await updateSchedule(tx, row.id, { is_red: isRed ? 1 : 0 })
    }),

    'schedules.fire': fire,
  },

  async erase({ db }, { since, scrub, scrubJson }) {
    for (const row of await db
      .selectFrom('schedules')
      .selectAll()
      .where('id', '>', since.seq)
      .where('state', '=', 'proposed')
      .execute()) {
      const changes = scrubbed(row, { terms: (json) => scrubJson(json, ['text', 'goal']) })
      if (changes) await db.updateTable('schedules').set(changes).where('id', '=', row.id).execute()
    }
    for (const row of await db.selectFrom('firings').selectAll().where('detail', 'is not', null).execute()) {
      const changes = scrubbed(row, { detail: scrub })
      if (changes) await db.updateTable('firings').set(changes).where('id', '=', row.id).execute()
    }
    return []
  },

  chainsApart: chainsOfFirings,
  async job(access) {
    for (const job of [followFirings, fireByClock, sendDue]) await job(access)
  },
}

async function add(tx: Tx, caller: Caller, given: Parsed<'schedules.add'>) {
  const timeZone = given.timeZone ?? tx.settings.dayZone ?? Intl.DateTimeFormat().resolvedOptions().timeZone
  const terms = { ...given, when: given.when.trim(), timeZone }
  if (Boolean(terms.send) === Boolean(terms.run))
    throw new BullpenError('invalid_input', 'A schedule either sends a message or starts a run.')
  if (!orUndefined(() => new Intl.DateTimeFormat('en', { timeZone })))
    throw new BullpenError('invalid_input', `"${timeZone}" is not a time zone.`, 'Give one such as Europe/Berlin.')
  const needsProject = Boolean(terms.run || terms.onlyIf || isEvent(terms.when))
  if (needsProject && !terms.cwd) throw new BullpenError('invalid_input', 'A run, a command or an event needs `cwd`.')
  parseBudget(terms.budget)
  const next = await nextTime(tx, terms)
  if (terms.send) await readable(tx, isOwners(caller) ? caller : await firstOwner(tx), terms.send.to)

  const all = await tx.db.selectFrom('schedules').select(['owner_id', 'state']).execute()
  if (all.length >= MOST) throw new BullpenError('limit_exceeded', `A team is limited to ${MOST} schedules.`)
  if (all.filter(({ owner_id, state }) => owner_id === caller.id && state === 'proposed').length >= MOST_PROPOSED)
    throw new BullpenError('limit_exceeded', `A member is limited to ${MOST_PROPOSED} proposed schedules.`)
  const row: ScheduleRow = {
    ...{
      id: tx.nextSeq(),
      owner_id: caller.id,
      terms: JSON.stringify(terms),
      failures: 0,
      is_red: 0,
      since: tx.now,
      created_at: tx.now,
    },
    runner_id: needsProject ? (await chooseRunner(tx, undefined)).member_id : null,
    state: isOwners(caller) ? 'on' : 'proposed',
    next_at: isOwners(caller) ? next : null,
  }
  await tx.db.insertInto('schedules').values(row).execute()
  await updateSchedule(tx, row.id)
  noteAct(tx, caller, `${isOwners(caller) ? 'added' : 'proposed'} the schedule ${scheduleId.format(row.id)}`)
  return viewSchedule(tx, row)
}
