import { oneLine } from '../../lib/text.ts'
import { BullpenError } from '../../protocol/core/errors.ts'
import { suggest } from '../../protocol/core/names.ts'
import type { Forge, MilestoneIssues, PlannedIssue } from '../forge.ts'

export function milestoneNamed<T extends { title: string }>(all: T[], name: string, where: string): T {
  const found =
    all.find(({ title }) => title === name) ?? all.find(({ title }) => title.toLowerCase() === name.toLowerCase())
  if (found) return found
  const titles = all.map(({ title }) => title)
  const hint = suggest(name, titles) ?? `It has ${oneLine(titles.join(', '), 300) || 'none'}.`
  throw new BullpenError('not_found', `${where} has no milestone "${name}".`, hint)
}

/** Adds the issues outside a milestone that its open ones depend on. */
export async function withOthers(issues: PlannedIssue[], read: Forge['issues']): Promise<MilestoneIssues> {
  const needed = new Set(issues.flatMap(({ state, dependsOn }) => (state === 'open' ? dependsOn : [])))
  const outside = [...needed].filter((one) => !issues.some(({ number }) => number === one))
  const others = outside.length > 0 ? await read(outside) : []
  return { issues, others: others.flatMap((one) => (one instanceof BullpenError ? [] : one)), leftOut: [] }
}
