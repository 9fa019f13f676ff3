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

export interface LinkedIssue extends PlannedIssue {
  /** The open issues of other repositories or teams that block it, by name. */
  blockedElsewhere: string[]
}

/** Leaves out the issues that nothing here can unblock, and adds those outside the milestone that the rest depend on. */
export async function withOthers(all: LinkedIssue[], read: Forge['issues']): Promise<MilestoneIssues> {
  const isStuck = ({ state, blockedElsewhere }: LinkedIssue) => state === 'open' && blockedElsewhere.length > 0
  const leftOut = all.filter(isStuck).map(({ title, blockedElsewhere }) => {
    return { title, reason: `It is blocked by ${blockedElsewhere.join(', ')}.`, unclear: true }
  })
  const issues = all.filter((issue) => !isStuck(issue)).map(({ blockedElsewhere: _, ...issue }) => issue)
  const needed = new Set(issues.flatMap(({ state, dependsOn }) => (state === 'open' ? dependsOn : [])))
  const outside = [...needed].filter((one) => !issues.some(({ number }) => number === one))
  const others = outside.length > 0 ? await read(outside) : []
  return { issues, others: others.flatMap((one) => (one instanceof BullpenError ? [] : one)), leftOut }
}
