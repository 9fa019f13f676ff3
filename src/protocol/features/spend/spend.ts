import { z } from 'zod'
import { BullpenError } from '../../core/errors.ts'
import { Usage } from '../../core/usage.ts'

/** Usage added up. */
export const Spend = Usage.extend({
  tokens: z.int().describe('The four counts together'),
  unpricedTokens: z.int().describe('Those of them with neither a reported cost nor an estimate'),
  estimatedUsd: z.number().default(0).describe('The part of the cost that is an estimate from list prices'),
  turns: z.int(),
})

export const Budget = z
  .strictObject({
    tokens: z.int().positive().optional(),
    costUsd: z.number().positive().optional().describe('Counts estimates too'),
    turns: z.int().positive().optional(),
  })
  .refine((budget) => Object.values(budget).some(Boolean), 'needs a limit on tokens, cost or turns')

export const BudgetPeriod = z.enum(['day', 'total'])

export type Spend = z.infer<typeof Spend>
export type Budget = z.infer<typeof Budget>
export type BudgetPeriod = z.infer<typeof BudgetPeriod>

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
