import type { StoredBudget } from '../../../protocol/features/spend/limits.ts'
import type { Spend } from '../../../protocol/features/spend/spend.ts'
import type { Output } from '../../../protocol/operations.ts'
import { on, type Query } from '../live.ts'

export const PERIODS = ['24 hours', '7 days', '30 days'] as const
export type Period = (typeof PERIODS)[number]
export type Measure = 'tokens' | 'cost'

type Row = Output<'usage.query'>['rows'][number]

export interface SpendReport {
  period: Period
  /** When each hour or day of the period starts, by this machine's clock. */
  starts: number[]
  total: Spend
  supervisor: Spend
  /** Most tokens first. */
  agents: Row[]
  hours: Row[]
  budgets: StoredBudget[]
}

export interface Series {
  name: string
  /** One for each of the report's `starts`. */
  values: number[]
}

const HOUR_MS = 3_600_000
/** A long turn spends without making an event. */
const POLL_MS = 15_000

export function spendOver(period: Period): Query<SpendReport> {
  return {
    pollMs: POLL_MS,
    staleOn: on('turn.ended', 'budget.'),
    async load(client, _, signal) {
      const starts = startsOf(period, Date.now())
      const since = new Date(starts[0] ?? 0).toISOString()
      const [{ total, supervisor, rows }, hourly, budgets] = await Promise.all([
        client.call('usage.query', { since, by: ['agent'] }, signal),
        client.call('usage.query', { since, by: ['hour', 'agent'] }, signal),
        client.call('budgets.list', {}, signal),
      ])
      const agents = rows.toSorted((a, b) => b.tokens - a.tokens)
      return { period, starts, total, supervisor, agents, hours: hourly.rows, budgets }
    },
  }
}

/** Days start at local midnight, so one of them may have 23 or 25 hours. */
export function startsOf(period: Period, nowMs: number): number[] {
  const length = Number.parseInt(period, 10)
  const now = new Date(nowMs)
  return Array.from({ length }, (_, index) => {
    const back = length - 1 - index
    if (period === '24 hours') return (Math.floor(nowMs / HOUR_MS) - back) * HOUR_MS
    return new Date(now.getFullYear(), now.getMonth(), now.getDate() - back).getTime()
  })
}

/** A series for each of the agents that spent most, and past `most` of them one for all the others. */
export function seriesOf(report: Pick<SpendReport, 'starts' | 'agents' | 'hours'>, measure: Measure, most: number) {
  const { starts, agents, hours } = report
  const names = agents.map(({ agent }) => agent ?? '')
  const own = names.length > most ? names.slice(0, most - 1) : names
  const all = names.length > most ? [...own, `${names.length - own.length} others`] : own
  const series: Series[] = all.map((name) => ({ name, values: starts.map(() => 0) }))
  for (const row of hours) {
    const { values } = series.find(({ name }) => name === row.agent) ?? series.at(-1) ?? { values: [] }
    const index = Math.max(
      0,
      starts.findLastIndex((start) => start <= Date.parse(row.hour ?? '')),
    )
    values[index] = (values[index] ?? 0) + (measure === 'tokens' ? row.tokens : (row.costUsd ?? 0))
  }
  return series
}
