import { z } from 'zod'
import { StandingBudget } from '../spend.ts'
import { event } from './event.ts'

export const spendEvents = [
  event('budget.changed', { budgetId: z.string() }),
  event('budget.warned', { budget: StandingBudget, text: z.string() }),
] as const
