import { parseBudget } from '../../protocol/features/spend/spend.ts'
import { asTyped } from '../shell/input.ts'

/** Refuses a bad `--budget` as wrong usage, before a hub is started for it. */
export function assertBudget(budget: string | null | undefined): void {
  if (budget) asTyped(() => parseBudget(budget))
}
