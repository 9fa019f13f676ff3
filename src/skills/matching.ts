import { termsOf } from '../lib/terms.ts'
import type { SkillFile } from './skill-file.ts'

export interface Choice {
  use: SkillFile[]
  prefer: SkillFile[]
  avoid: SkillFile[]
}

/** Preferences with their names resolved. The `always` choice holds for every task. */
export interface Policy {
  always: Choice
  rules: (Choice & { when: string[] })[]
}

const TASK_CHARACTERS = 2000
/** Words of nearly every task and description. */
const GENERIC = new Set(
  termsOf(
    'add agent change check code create file fix help new project run skill task tool update user work write working',
  ),
)

const vocabularies = new WeakMap<SkillFile, { name: string[]; description: string[] }>()

function telling(text: string): string[] {
  return [...new Set(termsOf(text))].filter((term) => !GENERIC.has(term))
}

/** What a task calls for: skills to use, skills that may help, and skills to leave alone. Avoiding always wins. */
export function choose(skills: SkillFile[], { always, rules }: Policy, task: string, limit: number): Choice {
  const words = new Set(termsOf(task.slice(0, TASK_CHARACTERS)))
  const holding = [always, ...rules.filter(({ when }) => when.some((phrase) => fits(phrase, words)))]
  const all = (kind: keyof Choice) => [...new Set(holding.flatMap((choice) => choice[kind]))]
  const avoid = all('avoid')
  const use = all('use').filter((skill) => !avoid.includes(skill))
  const byRule = holding.slice(1).flatMap(({ prefer }) => prefer)
  const matches = skills
    .filter((skill) => !avoid.includes(skill) && !use.includes(skill))
    .map((skill) => {
      const isPreferred = always.prefer.includes(skill)
      const score = skill.invocable || isPreferred ? evidence(skill, words) : 0
      return { skill, score: byRule.includes(skill) ? Number.MAX_SAFE_INTEGER : score * (isPreferred ? 2 : 1) }
    })
    .filter(({ score }) => score >= 2)
    .sort((a, b) => b.score - a.score)
  return { use, prefer: matches.slice(0, limit).map(({ skill }) => skill), avoid }
}

/** A phrase fits if the task has most of its words. Commas and "or" separate phrases. */
function fits(when: string, words: Set<string>): boolean {
  return when.split(/[,|]|\bor\b/).some((phrase) => {
    const terms = telling(phrase).length > 0 ? telling(phrase) : termsOf(phrase)
    return terms.filter((term) => words.has(term)).length > terms.length / 2
  })
}

/** One point for each word in common, and one more for the whole name. A long description has to share more. */
function evidence(skill: SkillFile, words: Set<string>): number {
  const known = vocabularies.get(skill) ?? { name: telling(skill.shortName), description: telling(skill.description) }
  vocabularies.set(skill, known)
  const shared = new Set([...known.name, ...known.description].filter((term) => words.has(term))).size
  const isNamed = known.name.length > 0 && known.name.every((term) => words.has(term))
  return isNamed ? shared + 1 : shared - Math.floor(known.description.length / 25)
}
