import { isoTime } from '../../../lib/time.ts'
import { HUB_NAME } from '../../../protocol/core/names.ts'
import type { Finding, Whisper } from '../../../protocol/features/supervision/supervision.ts'
import { prepared } from '../../../store/prepared.ts'
import type { Db, MemberRow } from '../../../store/schema.ts'
import { appendActivity } from '../../core/agents/activity.ts'
import { audienceOf, OWNERS } from '../../core/audience.ts'
import { holderOf } from '../../core/hosts/holder.ts'
import { numbered } from '../../core/ids.ts'
import type { Scope, Tx } from '../../core/scope.ts'
import type { FindingRow } from './tables.ts'

export const findingId = numbered('f', 'finding')

const WHISPERS_PER_PROMPT = 20

export function toFinding({ id, source, verdict, text, action, unheard, at }: FindingRow, agent: string): Finding {
  const heard = action === 'whisper' && !unheard
  return { id: findingId.format(id), agent, source, verdict, text, action, heard, at: isoTime(at) }
}

type Entry = Pick<FindingRow, 'source' | 'verdict' | 'text' | 'action'> & Partial<Pick<FindingRow, 'key' | 'author'>>

/** Stores a finding, shows it in the activity feed, and tells the agent's host if there is a whisper to carry. */
export async function recordFinding(tx: Tx, agent: MemberRow, entry: Entry): Promise<Finding> {
  const { source, verdict, text, action } = entry
  const id = tx.nextSeq()
  const row: FindingRow = {
    ...{ id, member_id: agent.id, key: entry.key ?? findingId.format(id), author: entry.author ?? null },
    ...{ source, verdict, text, action, unheard: action === 'whisper' ? 1 : 0, at: tx.now },
  }
  await tx.db.insertInto('findings').values(row).execute()
  const finding = toFinding(row, agent.name)
  const holder = action === 'whisper' ? await holderOf(tx, agent.id) : undefined
  tx.emit({ type: 'supervision.found', memberId: agent.id, finding }, audienceOf(OWNERS, holder), id)

  if (action === 'whisper')
    await appendActivity(tx, agent.id, [{ kind: 'whisper', text: `${row.author ?? 'supervisor'}: ${text}` }])
  else if (verdict !== 'ok') {
    const heading =
      action === 'pause' ? 'Paused' : verdict === 'error' ? 'The supervisor gave no verdict' : 'Supervisor'
    await appendActivity(tx, agent.id, [{ kind: 'status', text: `${heading}: ${text}` }])
  }
  return finding
}

export function whisperFrom(tx: Tx, person: MemberRow, agent: MemberRow, text: string): Promise<Finding> {
  return recordFinding(tx, agent, {
    source: 'person',
    author: person.name,
    verdict: 'correction',
    text,
    action: 'whisper',
  })
}

export function unheardFindings(db: Db, memberId: string) {
  return db.selectFrom('findings').selectAll().where('member_id', '=', memberId).where('unheard', '=', 1).orderBy('id')
}

const unheard = prepared((db, { memberId }: { memberId: string }) =>
  unheardFindings(db, memberId).limit(WHISPERS_PER_PROMPT),
)

export async function unheardWhispers({ db }: Scope, memberId: string): Promise<Whisper[]> {
  const rows = await unheard(db, { memberId })
  return rows.map((row) => ({ id: findingId.format(row.id), from: row.author ?? HUB_NAME, text: row.text }))
}
