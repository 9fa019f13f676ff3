import { ChartColumn } from 'lucide-react'
import { useState } from 'react'
import type { Spend } from '../../../protocol/features/spend/spend.ts'
import { formatCost, formatTokens } from '../../../protocol/features/spend/wording.ts'
import { type Measure, PERIODS, type Period, type SpendReport, seriesOf, spendOver } from '../../model/work/spend.ts'
import { useQuery } from '../hooks.ts'
import { Facts, Page } from '../parts/page.tsx'
import { Segments } from '../parts/segments.tsx'
import { Awaited, Empty } from '../parts/states.tsx'
import { Budgets } from './budgets.tsx'
import { Chart } from './chart.tsx'

const COLOURS = 6
const HOUR = new Intl.DateTimeFormat(undefined, { hour: 'numeric' })
const DAY = new Intl.DateTimeFormat(undefined, { month: 'short', day: 'numeric' })

/** A step of the axis can be $0.025. */
const exactCost = (usd: number) =>
  `$${usd.toLocaleString('en', { minimumFractionDigits: 2, maximumFractionDigits: 8 })}`

export function SpendView() {
  const [period, setPeriod] = useState<Period>('7 days')
  const [measure, setMeasure] = useState<Measure>('tokens')
  return (
    <Page title="Spend" actions={<Segments label="Period" options={PERIODS} value={period} onChange={setPeriod} />}>
      <Awaited query={useQuery(spendOver, period)}>
        {(report) => (
          <>
            {report.agents.length > 0 ? (
              <>
                <Totals {...report} />
                <div className="stack">
                  <div className="row">
                    <h2>Over time</h2>
                    <span className="pushed">
                      <Segments label="Measure" options={['tokens', 'cost']} value={measure} onChange={setMeasure} />
                    </span>
                  </div>
                  <Chart
                    label={`Spend over time, in ${measure}`}
                    columns={report.starts.map((start) => (period === '24 hours' ? HOUR : DAY).format(start))}
                    series={seriesOf(report, measure, COLOURS)}
                    format={measure === 'cost' ? formatCost : formatTokens}
                    tick={measure === 'cost' ? exactCost : formatTokens}
                  />
                </div>
                <ByAgent {...report} />
              </>
            ) : (
              <Empty icon={ChartColumn} title={`Nothing was spent in the last ${period}`}>
                <p>An idle team makes no model call.</p>
              </Empty>
            )}
            <Budgets budgets={report.budgets} />
          </>
        )}
      </Awaited>
    </Page>
  )
}

function cost({ costUsd, unpricedTokens }: Spend): string {
  if (costUsd === null) return 'not reported'
  return `${unpricedTokens > 0 ? '≥ ' : ''}${formatCost(costUsd)}`
}

function Totals({ total, supervisor }: SpendReport) {
  const share = (tokens: number) => `${Math.round((100 * tokens) / (total.tokens || 1))}%`
  const facts = {
    Tokens: formatTokens(total.tokens),
    Cost: cost(total),
    Turns: total.turns,
    'Read from cache': share(total.cacheReadTokens),
    'Supervising model': supervisor.tokens > 0 ? share(supervisor.tokens) : undefined,
  }
  return (
    <div className="stack totals">
      <Facts facts={facts} />
      {total.unpricedTokens > 0 && (
        <p className="faint">
          Cost is what harnesses report. For {formatTokens(total.unpricedTokens)} tokens they gave none.
        </p>
      )}
    </div>
  )
}

function ByAgent({ agents }: SpendReport) {
  return (
    <table className="table">
      <thead>
        <tr>
          <th className="grows">Agent</th>
          <th className="figure spare">Turns</th>
          <th className="figure spare">Output</th>
          <th className="figure">Tokens</th>
          <th className="figure">Cost</th>
        </tr>
      </thead>
      <tbody>
        {agents.map((row) => (
          <tr key={row.agent}>
            <td className="grows clipped">{row.agent}</td>
            <td className="figure spare">{row.turns}</td>
            <td className="figure spare">{formatTokens(row.outputTokens)}</td>
            <td className="figure">{formatTokens(row.tokens)}</td>
            <td className="figure">{cost(row)}</td>
          </tr>
        ))}
      </tbody>
    </table>
  )
}
