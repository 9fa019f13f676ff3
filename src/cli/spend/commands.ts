import { type Command, InvalidArgumentError } from 'commander'
import { GROUPINGS } from '../../protocol/core/choices.ts'
import type { StoredBudget } from '../../protocol/features/spend/limits.ts'
import type { Spend } from '../../protocol/features/spend/spend.ts'
import {
  budgetName,
  describeBudget,
  formatCost,
  formatSpent,
  formatTokens,
  tightest,
} from '../../protocol/features/spend/wording.ts'
import type { Input, Output } from '../../protocol/operations.ts'
import { asTyped, commaSeparated, moment } from '../shell/input.ts'
import { type Shell, UsageError } from '../shell/shell.ts'
import { table } from '../shell/wording.ts'

type Query = Input<'usage.query'>
type Groupings = NonNullable<Query['by']>

interface UsageFlags extends Pick<Query, 'in' | 'project' | 'since' | 'until'> {
  agent?: string[]
  by?: Groupings
}

export function addSpendCommands(program: Command, shell: Shell): void {
  program
    .command('usage')
    .description('show tokens, cost and turns')
    .option(
      '--by <groupings>',
      'agent (the default), channel, project, run, day, hour or model; several with commas',
      groupings,
    )
    .option('--agent <names>', 'only these agents', commaSeparated)
    .option('--in <conversation>', 'only turns in a #channel or a thread')
    .option('--project <name>', 'only that project')
    .option('--since <when>', 'a date, a time, or a while ago such as 12h or 7d', moment)
    .option('--until <when>', 'the same; a date includes that day', moment)
    .action(({ agent: agents, by = ['agent'], ...filters }: UsageFlags) =>
      shell.show('usage.query', { ...filters, agents, by }, (usage) => showUsage(usage, by)),
    )

  const budgets = program
    .command('budget')
    .alias('budgets')
    .description('cap what an agent, a project or the team spends')
  budgets
    .command('list', { isDefault: true })
    .description('list the budgets, with what each has used')
    .action(() => shell.show('budgets.list', {}, showBudgets))
  budgets
    .command('set')
    .description("set a budget, by default the team's for each day; it warns at 80% and holds messages at 100%")
    .argument('<limits...>', 'one or more of cost=5, tokens=2m, turns=40, five-hour=80% and weekly=90%')
    .option('--agent <name>', "that agent's")
    .option('--project <name>', "that project's")
    .option('--total', 'for everything from now on, instead of for each day')
    .action(async (words: string[], { total, ...whose }: { agent?: string; project?: string; total?: boolean }) => {
      if (whose.agent && whose.project) throw new UsageError('Give --agent or --project, not both.')
      const { parseLimits } = await import('../../protocol/features/spend/limits.ts')
      const given = asTyped(() => parseLimits(words.join(' ')))
      const period = total ? 'total' : 'day'
      const bare = (name: string | null | undefined) => name?.replace(/^[@#]/, '').toLowerCase()
      const before = (await shell.call('budgets.list', {})).find(
        (one) =>
          one.period === period && bare(one.agent) === bare(whose.agent) && bare(one.project) === bare(whose.project),
      )
      await shell.show('budgets.set', { ...whose, period, limits: { ...before?.limits, ...given } }, showSet)
    })
  budgets
    .command('remove')
    .description('remove a budget, and release what it held')
    .argument('<id>')
    .action((id: string) => shell.show('budgets.remove', { id }, (budget) => `Removed ${budgetName(budget)}.`))
}

function groupings(text: string, earlier?: string[]): string[] {
  const all = commaSeparated(text, earlier)
  if (all.every((one) => GROUPINGS.some((known) => known === one))) return all
  throw new InvalidArgumentError(`Allowed choices are ${GROUPINGS.join(', ')}.`)
}

function showUsage({ total, supervisor, rows }: Output<'usage.query'>, by: Groupings): string {
  const cells = (spend: Spend, supervising: Spend) => [
    spend.turns,
    ...[spend.inputTokens, spend.outputTokens, spend.cacheReadTokens, spend.cacheWriteTokens].map(formatTokens),
    cost(spend),
    supervising.tokens > 0 ? `${formatTokens(supervising.tokens)} tokens, ${cost(supervising)}` : null,
  ]
  const lines = rows.map((row) => [...by.map((grouping) => row[grouping] ?? null), ...cells(row, row.supervisor)])
  if (rows.length > 1) lines.push([...by.map((_, index) => (index === 0 ? 'total' : '')), ...cells(total, supervisor)])
  const header = [
    ...by.map((one) => one.toUpperCase()),
    'TURNS',
    'INPUT',
    'OUTPUT',
    'CACHE READ',
    'CACHE WRITE',
    'COST',
    'OF IT SUPERVISOR',
  ]
  const unpriced =
    total.unpricedTokens > 0 &&
    `No cost was reported for ${formatTokens(total.unpricedTokens)} tokens, and their model's price is not known.`
  const estimated =
    total.estimatedUsd > 0 && `~ includes an estimate from list prices, ${formatCost(total.estimatedUsd)} in all.`
  return [table(header, lines, 'Nothing has been spent.'), estimated, unpriced].filter(Boolean).join('\n')
}

function cost(spend: Spend): string {
  const { costUsd, unpricedTokens, tokens } = spend
  return tokens === 0 ? '-' : `${formatSpent(spend)}${costUsd !== null && unpricedTokens > 0 ? '+' : ''}`
}

function showBudgets(budgets: StoredBudget[]): string {
  const rows = budgets.map((budget) => {
    const { id, limits, spent, share, state } = budget
    const { words } = tightest(limits, spent)
    return [
      id,
      budgetName(budget),
      describeBudget(limits),
      words ? `${Math.floor(share * 100)}% (${words})` : null,
      state,
    ]
  })
  return table(
    ['ID', 'BUDGET', 'LIMITS', 'USED', 'STATE'],
    rows,
    'No budgets. Set one with `bullpen budget set cost=20`.',
  )
}

function showSet(budget: StoredBudget): string {
  const { id, limits, share, state } = budget
  const used =
    state === 'exhausted' ? 'It is used up already, so messages are held' : `${Math.floor(share * 100)}% of it is used`
  return `Set ${budgetName(budget)} (${id}) to ${describeBudget(limits)}. ${used}.`
}
