import { count } from '../../../lib/text.ts'
import type { PlanUse } from '../../core/usage.ts'
import type { Limits, StoredBudget } from './limits.ts'
import type { Budget, Spend } from './spend.ts'

type Spent = Pick<Spend, keyof Budget>

const MEASURES: readonly (keyof Budget)[] = ['costUsd', 'tokens', 'turns']

/** The limit that is nearest to being used up, as a share and in words. */
export function tightest(budget: Budget, spent: Spent): { share: number; words: string } {
  const shares = MEASURES.flatMap((measure) => {
    const limit = budget[measure]
    if (limit === undefined) return []
    const used = spent[measure] ?? 0
    const amount = { costUsd: formatCost, tokens: formatTokens, turns: String }[measure](used)
    // Sums of cents are inexact, and ten times $0.10 has to reach $1.
    return { share: Number((used / limit).toFixed(9)), words: `${amount} of ${describeBudget({ [measure]: limit })}` }
  })
  return shares.reduce((most, next) => (next.share > most.share ? next : most), shares[0] ?? { share: 0, words: '' })
}

/** Says which limit has been reached, if one has. */
export function overBudget(budget: Budget, spent: Spent): string | undefined {
  const { share, words } = tightest(budget, spent)
  return share >= 1 ? `${words} spent` : undefined
}

export function formatTokens(tokens: number): string {
  if (tokens < 10_000) return String(tokens)
  const [size, suffix] = tokens < 999_500 ? [1e3, 'k'] : tokens < 999_500_000 ? [1e6, 'M'] : [1e9, 'B']
  return `${Number((tokens / size).toPrecision(3))}${suffix}`
}

/** A cost that nobody reported is shown as unknown. */
export function formatCost(costUsd: number | null): string {
  if (costUsd === null) return '$?'
  if (costUsd > 0 && costUsd < 0.0001) return '<$0.0001'
  return `$${costUsd.toFixed(costUsd > 0 && costUsd < 0.01 ? 4 : 2)}`
}

export function describeBudget({ costUsd, tokens, turns, fiveHourPercent, weeklyPercent }: Limits): string {
  const parts = [
    costUsd && formatCost(costUsd),
    tokens && `${formatTokens(tokens)} tokens`,
    turns && count(turns, 'turn'),
    fiveHourPercent && `${fiveHourPercent}% of the five-hour limit`,
    weeklyPercent && `${weeklyPercent}% of the weekly limit`,
  ]
  return parts.filter(Boolean).join(', ')
}

export function describeSpend({ tokens, costUsd, unpricedTokens, estimatedUsd, turns }: Spend): string {
  const qualifier = unpricedTokens > 0 ? 'at least ' : estimatedUsd > 0 ? 'about ' : ''
  const cost = costUsd !== null && `${qualifier}${formatCost(costUsd)}`
  return [`${formatTokens(tokens)} tokens`, cost, count(turns, 'turn')].filter(Boolean).join(', ')
}

/** As in "bob's daily budget". */
export function budgetName({ agent, project, period }: Pick<StoredBudget, 'agent' | 'project' | 'period'>): string {
  const whose = agent ?? (project ? `project ${project}` : 'the team')
  return `${whose}'s ${period === 'day' ? 'daily ' : ''}budget`
}

export const STOPPED_AT_BUDGET = 'its budget is used up'

/** A tilde marks a cost of which some is an estimate. */
export function formatSpent({ costUsd, estimatedUsd }: Pick<Spend, 'costUsd' | 'estimatedUsd'>): string {
  return `${estimatedUsd > 0 ? '~' : ''}${formatCost(costUsd)}`
}

/** As in "five-hour 42%, weekly 10%". */
export function describePlan({ windows, onCredits }: PlanUse): string {
  const used = windows.map(({ name, usedPercent }) => `${name} ${Math.floor(usedPercent)}%`)
  return [...used, ...(onCredits ? ['on paid credits'] : [])].join(', ')
}
