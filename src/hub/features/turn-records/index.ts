import { isoTime } from '../../../lib/time.ts'
import { BullpenError } from '../../../protocol/core/errors.ts'
import type { Usage } from '../../../protocol/core/usage.ts'
import { isFinished } from '../../../protocol/features/changes/states.ts'
import type { operations, TurnEntry, TurnSummary } from '../../../protocol/features/turn-records/index.ts'
import { RECORD_LIMITS } from '../../../protocol/features/turn-records/index.ts'
import type { Output, Parsed } from '../../../protocol/operations.ts'
import type { TurnRow } from '../../../store/schema.ts'
import { visibleChannels } from '../../core/audience.ts'
import { sessionWrites } from '../../core/credentials.ts'
import type { Feature } from '../../core/feature.ts'
import { messageId, turnId } from '../../core/ids.ts'
import { getMember } from '../../core/members.ts'
import { getMessage } from '../../core/messages/records.ts'
import type { Caller, Scope, Tx } from '../../core/scope.ts'
import { reads, writes } from '../../core/scope.ts'
import { getMeant } from '../changes/find.ts'
import { erase, prune, record } from './keep.ts'
import type { TurnRecordRow } from './tables.ts'

const PAGE = { entries: 200, characters: 500_000 }

export const turnRecords: Feature<typeof operations> = {
  operations: { 'turns.list': writes(list), 'turns.get': reads(get), 'turns.record': sessionWrites(record) },
  job: prune,
  erase,
}

/** A turn is as private as the conversation that it answered. */
function selectRecords({ db }: Scope, viewer: Caller) {
  return db
    .selectFrom('turn_records')
    .innerJoin('turns', 'turns.id', 'turn_records.turn_id')
    .innerJoin('members', 'members.id', 'turn_records.member_id')
    .innerJoin('channels', 'channels.id', 'turns.channel_id')
    .selectAll('turn_records')
    .select(['members.name', 'turns.rights', 'turns.ended_at'])
    .where(visibleChannels(viewer))
}

function summaryOf(row: TurnRecordRow & Pick<TurnRow, 'rights' | 'ended_at'> & { name: string }): TurnSummary {
  return {
    ...{
      id: turnId.format(row.turn_id),
      agent: row.name,
      rights: row.rights,
      entries: row.entries,
      leftOut: row.left_out,
    },
    startedAt: isoTime(row.started_at),
    endedAt: row.ended_at === null ? null : isoTime(row.ended_at),
    usage: row.usage ? (JSON.parse(row.usage) as Usage) : null,
  }
}

async function list(
  tx: Tx,
  caller: Caller,
  { agent, change: ref, limit }: Parsed<'turns.list'>,
): Promise<TurnSummary[]> {
  let query = selectRecords(tx, caller).orderBy('turn_id', 'desc').limit(limit)
  if (agent) query = query.where('turn_records.member_id', '=', (await getMember(tx, agent)).id)
  if (ref) {
    const { root, state, created_at, updated_at } = await getMeant(tx, ref)
    query = query.where('turn_records.cwd', '=', root).where('turn_records.started_at', '>=', created_at)
    if (isFinished(state)) query = query.where('turn_records.started_at', '<=', updated_at)
  }
  return (await query.execute()).map(summaryOf)
}

async function get(scope: Scope, caller: Caller, { id, skip }: Parsed<'turns.get'>): Promise<Output<'turns.get'>> {
  const number = messageId.matches(id) ? (await getMessage(scope, caller, id)).turn_id : turnId.parse(id)
  const row = await selectRecords(scope, caller)
    .where('turn_id', '=', number ?? 0)
    .executeTakeFirst()
  if (!row) {
    const hint = `An agent's last ${RECORD_LIMITS.turnsOfAnAgent} turns are kept for ${scope.settings.keepLogDays} days, and shown to owners who can see their conversation.`
    throw new BullpenError('not_found', `There is no record of a turn for ${id}.`, hint)
  }
  const entries = scope.db
    .selectFrom('turn_entries')
    .select('entry')
    .where('turn_id', '=', row.turn_id)
    .where('number', '>=', skip)
  const page: TurnEntry[] = []
  let characters = 0
  for (const { entry } of await entries.orderBy('number').limit(PAGE.entries).execute()) {
    if (characters > PAGE.characters) break
    characters += entry.length
    page.push(JSON.parse(entry) as TurnEntry)
  }
  return { ...summaryOf(row), page, next: skip + page.length < row.entries ? skip + page.length : null }
}
