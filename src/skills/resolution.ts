import { BullpenError } from '../protocol/core/errors.ts'
import { suggest } from '../protocol/core/names.ts'
import type { SkillFile } from './skill-file.ts'

type Named = Pick<SkillFile, 'name' | 'shortName' | 'namespace'>

const same = (one: string | null | undefined, other: string | undefined) => one?.toLowerCase() === other?.toLowerCase()

/** The exact name, then an alias, then the name in the caller's namespace, then a short name that only one skill has. */
export function resolveSkill<S extends Named>(
  reference: string,
  skills: S[],
  aliases: Record<string, string> = {},
  callerNamespace?: string,
): S {
  const exact = skills.find(({ name }) => same(name, reference))
  if (exact) return exact
  const [, target] = Object.entries(aliases).find(([alias]) => same(alias, reference)) ?? []
  if (target) return resolveSkill(target, skills, {}, callerNamespace)
  const candidates = skills.filter(({ shortName }) => same(shortName, reference))
  const [only, another] = candidates
  const found = candidates.find(({ namespace }) => same(namespace, callerNamespace)) ?? (another ? undefined : only)
  if (found) return found
  if (another) {
    const names = candidates.map(({ name }) => name).join(', ')
    throw new BullpenError('conflict', `The skill "${reference}" could be any of ${names}.`, 'Give its full name.')
  }
  const names = skills.map(({ name }) => name)
  const hint = [suggest(reference, [...names, ...Object.keys(aliases)]), `The skills are ${names.join(', ')}.`]
  throw new BullpenError('not_found', `No skill named "${reference}".`, hint.filter(Boolean).join(' '))
}
