import { count } from '../../../lib/text.ts'
import type { Budget, Spend, StoredBudget } from './spend.ts'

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

export function describeBudget({ costUsd, tokens, turns }: Budget): string {
  const parts = [
    costUsd && formatCost(costUsd),
    tokens && `${formatTokens(tokens)} tokens`,
    turns && count(turns, 'turn'),
  ]
  return parts.filter(Boolean).join(', ')
}

export function describeSpend({ tokens, costUsd, unpricedTokens, turns }: Spend): string {
  const cost = costUsd !== null && `${unpricedTokens > 0 ? 'at least ' : ''}${formatCost(costUsd)}`
  return [`${formatTokens(tokens)} tokens`, cost, count(turns, 'turn')].filter(Boolean).join(', ')
}

/** As in "bob's daily budget". */
export function budgetName({ agent, project, period }: Pick<StoredBudget, 'agent' | 'project' | 'period'>): string {
  const whose = agent ?? (project ? `project ${project}` : 'the team')
  return `${whose}'s ${period === 'day' ? 'daily ' : ''}budget`
}
