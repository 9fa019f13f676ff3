import { type RawBuilder, sql } from 'kysely'
import { isoTime } from '../../../lib/time.ts'
import type { Grouping } from '../../../protocol/features/spend/index.ts'
import type { Spend } from '../../../protocol/features/spend/spend.ts'
import type { Output, Parsed } from '../../../protocol/operations.ts'
import type { MemberRow, TurnRow } from '../../../store/schema.ts'
import { readable } from '../../core/channels/conversations.ts'
import { getMember } from '../../core/members.ts'
import type { Scope } from '../../core/scope.ts'
import { dayOf } from './days.ts'

type Query = Parsed<'usage.query'>
type Row = Output<'usage.query'>['rows'][number]

/** Who talks to whom in a DM is private, so all of them are one row. */
const LABELS: Record<Grouping, RawBuilder<string | number | null>> = {
  agent: sql`members.name`,
  channel: sql`case when channels.id is not null then coalesce(channels.name, 'DMs') end`,
  project: sql`usage.project`,
  run: sql`usage.workflow_id`,
  day: sql`usage.day`,
  hour: sql`usage.at - usage.at % 3600000`,
  model: sql`usage.model`,
}

const TOKENS = sql`input_tokens + output_tokens + cache_read_tokens + cache_write_tokens`
const SUMS = [
  sql<number>`sum(input_tokens)`.as('inputTokens'),
  sql<number>`sum(output_tokens)`.as('outputTokens'),
  sql<number>`sum(cache_read_tokens)`.as('cacheReadTokens'),
  sql<number>`sum(cache_write_tokens)`.as('cacheWriteTokens'),
  sql<number>`sum(${TOKENS})`.as('tokens'),
  sql<number>`sum(case when cost_usd is null then ${TOKENS} else 0 end)`.as('unpricedTokens'),
  sql<number | null>`sum(cost_usd)`.as('costUsd'),
  sql<number>`sum(case when estimated = 1 then cost_usd else 0 end)`.as('estimatedUsd'),
  sql<number>`sum(turns)`.as('turns'),
] as const

export function addUp(parts: Spend[]): Spend {
  const sum = (field: keyof Spend) => parts.reduce((total, part) => total + (part[field] ?? 0), 0)
  return {
    inputTokens: sum('inputTokens'),
    outputTokens: sum('outputTokens'),
    cacheReadTokens: sum('cacheReadTokens'),
    cacheWriteTokens: sum('cacheWriteTokens'),
    tokens: sum('tokens'),
    unpricedTokens: sum('unpricedTokens'),
    costUsd: parts.some(({ costUsd }) => costUsd !== null) ? Number(sum('costUsd').toFixed(9)) : null,
    estimatedUsd: Number(sum('estimatedUsd').toFixed(9)),
    turns: sum('turns'),
  }
}

export async function queryUsage(scope: Scope, viewer: MemberRow, input: Query): Promise<Output<'usage.query'>> {
  const by = [...new Set(input.by)]
  const labels = by.map((grouping) => LABELS[grouping])
  const sums = await scope.db
    .selectFrom('usage')
    .innerJoin('members', 'members.id', 'usage.member_id')
    .leftJoin('channels', 'channels.id', 'usage.channel_id')
    .select(['purpose', ...SUMS, ...by.map((grouping) => LABELS[grouping].as(grouping))])
    .where(sql<boolean>`${sql.join([sql`1 = 1`, ...(await conditions(scope, viewer, input))], sql` and `)}`)
    .groupBy([sql`purpose`, ...labels])
    .execute()

  type Sum = (typeof sums)[number]
  const split = (parts: Sum[]) => ({
    total: addUp(parts),
    supervisor: addUp(parts.filter(({ purpose }) => purpose === 'supervisor')),
  })
  const groups = new Map<string, { names: Partial<Row>; parts: Sum[] }>()
  for (const sum of by.length > 0 ? sums : []) {
    const names = Object.fromEntries(by.map((one) => [one, one === 'hour' ? isoTime(Number(sum.hour)) : sum[one]]))
    const key = Object.values(names).join('\t')
    groups.set(key, { names, parts: [...(groups.get(key)?.parts ?? []), sum] })
  }
  const rows = [...groups]
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .map(([, { names, parts }]) => {
      const { total, supervisor } = split(parts)
      return { ...names, ...total, supervisor }
    })
  return { ...split(sums), rows }
}

/** What a run or a milestone has spent, in each of its channels. */
export function spendOfWorkflow({ db }: Scope, id: string): Promise<(Spend & { channelId: string | null })[]> {
  const rows = db.selectFrom('usage').where('workflow_id', '=', id)
  return rows
    .select(['channel_id as channelId', ...SUMS])
    .groupBy('channel_id')
    .execute()
}

export function spendOfTurn(scope: Scope, { member_id, started_at, ended_at }: TurnRow): Promise<Spend[]> {
  const rows = scope.db
    .selectFrom('usage')
    .where('member_id', '=', member_id)
    .where('day', '>=', dayOf(scope, started_at))
  return rows
    .where('at', '>=', started_at)
    .where('at', '<=', ended_at ?? scope.now)
    .select([...SUMS])
    .execute()
}

async function conditions(scope: Scope, viewer: MemberRow, input: Query): Promise<RawBuilder<unknown>[]> {
  const { agents, project, since, until } = input
  const all: RawBuilder<unknown>[] = []
  if (agents) {
    const ids = await Promise.all(agents.map(async (agent) => (await getMember(scope, agent)).id))
    all.push(sql`usage.member_id in (${sql.join(['', ...ids])})`)
  }
  if (input.in) {
    const conversation = await readable(scope, viewer, input.in)
    all.push(sql`usage.channel_id = ${conversation?.channel.id ?? ''}`)
    if (conversation?.thread) all.push(sql`usage.thread_id = ${conversation.thread}`)
  }
  if (project) all.push(sql`usage.project = ${project}`)
  // The day is what is indexed.
  if (since?.includes('T'))
    all.push(sql`usage.day >= ${dayOf(scope, Date.parse(since))} and usage.at >= ${Date.parse(since)}`)
  else if (since) all.push(sql`usage.day >= ${since}`)
  if (until) all.push(until.includes('T') ? sql`usage.at < ${Date.parse(until)}` : sql`usage.day <= ${until}`)
  return all
}
