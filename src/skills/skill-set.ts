import { existsSync, realpathSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { guardedPaths, type Home, projectRoot } from '../config/home.ts'
import { trustedRoots } from '../config/trust.ts'
import { BullpenError } from '../protocol/core/errors.ts'
import type { Env } from '../workspace/exec/exec.ts'
import { readerAvoiding } from '../workspace/opened.ts'
import { closedToAgents } from '../workspace/sandbox/secrets.ts'
import { pluginSources, type Source, skillsIn } from './discovery.ts'
import type { Policy } from './matching.ts'
import { combined, readPreferences, type SkillPreferences } from './preferences.ts'
import { resolveSkill } from './resolution.ts'
import { readSkill, type SkillFile } from './skill-file.ts'
import { Survey } from './survey.ts'

const BUNDLED = fileURLToPath(new URL('../../prompts/skills', import.meta.url))

/** Whose skills. Its role is its namespace. */
export interface Holder {
  /** Anywhere in its project. */
  directory?: string | undefined
  agentHome?: string | undefined
  role?: string | undefined
}

/** The skills and preferences in force for someone, as they were at one moment. */
export interface SkillSet {
  skills: SkillFile[]
  preferences: SkillPreferences
  policy: Policy
  survey: Survey
  /** What each preferences file gave. */
  given: Map<string, Partial<SkillPreferences>>
}

/** Never fails: what is wrong is in the survey. A file that has gone bad keeps what it gave to `before`. */
export function loadSkills(home: Home, env: Env, holder: Holder, before?: SkillSet): SkillSet {
  const { directory, agentHome } = holder
  const root = directory && existsSync(directory) ? projectRoot(realpathSync(directory)) : undefined
  const survey = new Survey()
  const strongest = new Map<string, SkillFile>()
  const secrets = root ? closedToAgents(root, env, guardedPaths(home).secretPaths) : []
  const sources = sourcesOf(home, root, agentHome, secrets, survey)
  for (const origin of sources.flatMap((source) => skillsIn(source, survey))) {
    const { path } = origin
    const lastGood = before?.skills.find((one) => one.path === path && one.trusted === origin.trusted)
    const skill = survey.attempt(path, () => readSkill(origin, survey.problems)) ?? lastGood
    if (!skill) continue
    const winner = strongest.get(skill.name.toLowerCase())
    if (!winner) strongest.set(skill.name.toLowerCase(), skill)
    else if (winner.path !== path) {
      const message = `The ${winner.scope} skill "${winner.name}" (${winner.path}) shadows the ${skill.scope} one (${path}).`
      survey.problems.push({ message, cure: 'If you want both, rename one.' })
    }
  }
  const skills = [...strongest.values()]

  const files = [home.skillPreferences, ...(root ? [join(root, '.skills', 'preferences.json')] : [])]
  const preferencesIn = (path: string) =>
    readPreferences(path, path === home.skillPreferences ? undefined : readerAvoiding(secrets))
  const read = (path: string) => survey.attempt(path, () => preferencesIn(path)) ?? before?.given.get(path) ?? {}
  const given = new Map(files.map((path) => [path, read(path)]))
  const preferences = combined([...given.values()])
  return { skills, preferences, survey, given, policy: policyOf(skills, preferences, holder, survey) }
}

/** Strongest first. */
function sourcesOf(
  home: Home,
  root: string | undefined,
  agentHome: string | undefined,
  secrets: string[],
  survey: Survey,
): Source[] {
  const trusted =
    root !== undefined && (survey.attempt(home.trusted, () => trustedRoots(home))?.includes(root) ?? false)
  const sources: (Source | undefined)[] = [
    root
      ? { directory: join(root, '.skills'), scope: 'project', confinedTo: trusted ? undefined : root, secrets }
      : undefined,
    agentHome ? { directory: join(agentHome, 'skills'), scope: 'agent' } : undefined,
    { directory: home.skills, scope: 'global' },
    { directory: BUNDLED, scope: 'bundled' },
    ...(root ? pluginSources(root, trusted, secrets, survey) : []),
    ...pluginSources(home.root, true, [], survey),
  ]
  return sources.filter((source) => source !== undefined)
}

function policyOf(skills: SkillFile[], preferences: SkillPreferences, { role }: Holder, { problems }: Survey): Policy {
  const { skill_aliases: aliases } = preferences
  const resolved = (key: string, names: string[]) =>
    names.flatMap((name) => {
      try {
        return resolveSkill(name, skills, aliases, role)
      } catch (error) {
        const { message, hint } = BullpenError.from(error)
        problems.push({ message: `In the skill preferences, ${key}: ${message}`, cure: hint ?? 'Correct the name.' })
        return []
      }
    })
  resolved('skill_aliases', Object.values(aliases))
  for (const alias of Object.keys(aliases).filter((one) => skills.some(({ name }) => name === one)))
    problems.push({ message: `The alias "${alias}" is ignored, as a skill has that name.`, cure: 'Rename the alias.' })
  return {
    always: {
      use: resolved('always_use_skills', preferences.always_use_skills),
      prefer: resolved('prefer_skills', preferences.prefer_skills),
      avoid: resolved('avoid_skills', preferences.avoid_skills),
    },
    rules: preferences.skill_rules.map(({ when, use, prefer, avoid }) => ({
      when,
      use: resolved('skill_rules', use),
      prefer: resolved('skill_rules', prefer),
      avoid: resolved('skill_rules', avoid),
    })),
  }
}
