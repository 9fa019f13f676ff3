import { z } from 'zod'
import { BullpenError } from '../../core/errors.ts'
import { Usage } from '../../core/usage.ts'

/** Usage added up. */
export const Spend = Usage.extend({
  tokens: z.int().describe('The four counts together'),
  unpricedTokens: z.int().describe('Those of them for which the harness reported no cost'),
  turns: z.int(),
})

export const Budget = z
  .strictObject({
    tokens: z.int().positive().optional(),
    costUsd: z.number().positive().optional().describe('Counts only what harnesses report'),
    turns: z.int().positive().optional(),
  })
  .refine((budget) => Object.values(budget).some(Boolean), 'needs a limit on tokens, cost or turns')

export const BudgetPeriod = z.enum(['day', 'total'])

/** A budget that the hub enforces. With neither an agent nor a project it is the whole team's. */
export const StoredBudget = z.object({
  id: z.string(),
  agent: z.string().nullable(),
  project: z.string().nullable(),
  period: BudgetPeriod.describe('"total" counts from when the budget was first set'),
  limits: Budget,
  spent: z.object({ tokens: z.int(), costUsd: z.number(), turns: z.int() }),
  share: z.number().describe('How much of its tightest limit is used; 1 is all'),
  state: z.enum(['ok', 'warned', 'exhausted']),
})

export type Spend = z.infer<typeof Spend>
export type Budget = z.infer<typeof Budget>
export type BudgetPeriod = z.infer<typeof BudgetPeriod>
export type StoredBudget = z.infer<typeof StoredBudget>

type Measure = keyof Budget

const MULTIPLES: Record<string, number> = { '': 1, k: 1e3, m: 1e6, b: 1e9 }
const UNITS: [RegExp, Measure][] = [
  [/^(\$|usd|cost|dollars?)$/, 'costUsd'],
  [/^tokens?$/, 'tokens'],
  [/^turns?$/, 'turns'],
]
const LIMIT = /^(?:(\$)|([a-z]+) *[=:] *\$?)? *(\d+(?:\.\d+)?|\.\d+)([kmb]?) *([a-z$]*)$/

/**
 * Reads a budget as people write it.
 *
 * @example
 * parseBudget('$5, 2m tokens') // { costUsd: 5, tokens: 2_000_000 }
 * parseBudget('cost=5,turns=40')
 */
export function parseBudget(text: string): Budget {
  const refusal = (why: string) =>
    new BullpenError(
      'invalid_input',
      `"${text}" is not a budget: ${why}.`,
      'Give one or more of cost=5, tokens=2m and turns=40, separated by commas.',
    )
  const budget: Budget = {}
  const ungrouped = text.toLowerCase().replace(/(?<=\d)[,_](?=\d{3}\b)/g, '')
  for (const part of ungrouped.split(',').map((one) => one.trim())) {
    const [, dollar, key, digits, multiple = '', after] = LIMIT.exec(part) ?? []
    const units = [dollar, key, after].flatMap((unit) => (unit ? [UNITS.find(([word]) => word.test(unit))?.[1]] : []))
    const [measure] = units
    if (!measure || units.some((unit) => unit !== measure)) throw refusal('each part needs one amount and its unit')
    if (measure in budget) throw refusal('a limit is given twice')
    budget[measure] = Number((Number(digits) * (MULTIPLES[multiple] ?? 1)).toPrecision(15))
  }
  if (!Budget.safeParse(budget).success) throw refusal('limits are above zero, and tokens and turns are whole')
  return budget
}
