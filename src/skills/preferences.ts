import { z } from 'zod'
import { jsonFields } from '../config/json-source.ts'
import { type Reader, readTextFile } from '../config/text-file.ts'
import { checked } from '../config/values.ts'
import { bareKey, fault } from '../config/yaml-source.ts'
import { suggest } from '../protocol/core/names.ts'

const Name = z.string().min(1)
const Names = z.union([z.array(Name), Name.transform((name) => [name])], 'Give a list of names').default([])
const Rule = z.object({
  when: Names.refine((phrases) => phrases.length > 0, 'A rule needs "when"'),
  use: Names,
  prefer: Names,
  avoid: Names,
})

const SkillPreferences = z.object({
  always_use_skills: Names,
  prefer_skills: Names,
  avoid_skills: Names,
  skill_rules: z.array(Rule).default([]),
  skill_aliases: z.record(Name, Name).default({}),
  skill_discovery: z.enum(['auto', 'suggest', 'off']).default('auto'),
  skill_staleness_days: z.number().min(0).default(60),
})

export type SkillPreferences = z.infer<typeof SkillPreferences>

const KEYS = SkillPreferences.keyof().options
const RULE_KEYS: string[] = Rule.keyof().options

/** What one file gives. A fault names the file, the line and the cause. */
export function readPreferences(path: string, read?: Reader): Partial<SkillPreferences> {
  const given: Partial<SkillPreferences> = {}
  for (const { key, value, where } of jsonFields(path, readTextFile(path, read) ?? '')) {
    if (key === '$schema' || key === 'version' || value === null) continue
    const name = KEYS.find((known) => bareKey(known) === bareKey(key))
    if (!name) throw fault(where, `there is no preference "${key}".`, suggest(key, KEYS))
    if (name in given) throw fault(where, `"${name}" is given twice.`)
    const rules = name === 'skill_rules' && Array.isArray(value) ? value : []
    const stray = rules
      .flatMap((rule) => (typeof rule === 'object' ? Object.keys(rule ?? {}) : []))
      .find((one) => !RULE_KEYS.includes(one))
    if (stray) throw fault(where, `a rule has no key "${stray}".`, suggest(stray, RULE_KEYS))
    Object.assign(given, { [name]: checked(SkillPreferences.shape[name], value, `${where}: "${key}"`, false) })
  }
  return given
}

/** Weakest first. Lists and rules add up; an alias or a single value takes the place of a weaker one. */
export function combined(files: Partial<SkillPreferences>[]): SkillPreferences {
  const all = SkillPreferences.parse({})
  for (const { always_use_skills = [], prefer_skills = [], avoid_skills = [], skill_rules = [], ...rest } of files) {
    all.always_use_skills.push(...always_use_skills)
    all.prefer_skills.push(...prefer_skills)
    all.avoid_skills.push(...avoid_skills)
    all.skill_rules.push(...skill_rules)
    Object.assign(all, rest, { skill_aliases: { ...all.skill_aliases, ...rest.skill_aliases } })
  }
  return all
}
