import { existsSync, mkdirSync, readdirSync, statSync } from 'node:fs'
import { basename, dirname, join } from 'node:path'
import { z } from 'zod'
import type { Home } from '../config/home.ts'
import { readTextFile } from '../config/text-file.ts'
import { orUndefined } from '../lib/or-undefined.ts'
import { writePrivateFile } from '../lib/private-file.ts'
import type { FixableProblem } from '../protocol/features/memory/memory.ts'
import type { Skill, SkillList, SkillsCall } from '../protocol/features/skills/skill.ts'
import type { Env } from '../workspace/exec/exec.ts'
import { stampOf } from '../workspace/stamps.ts'
import { resolveSkill } from './resolution.ts'
import type { SkillFile } from './skill-file.ts'
import { type Holder, loadSkills, type SkillSet } from './skill-set.ts'

/** By the path of the skill. */
const Usage = z.record(z.string(), z.object({ uses: z.int(), lastUsedAt: z.iso.datetime() }))
const DAY_MS = 86_400_000

/** The skills on this machine, and the record of their use. */
export class Skills {
  readonly #home: Home
  readonly #env: Env

  /** `env` says where the user's credentials are. */
  constructor(home: Home, env: Env = process.env) {
    this.#home = home
    this.#env = env
  }

  load(holder: Holder, before?: SkillSet): SkillSet {
    return loadSkills(this.#home, this.#env, holder, before)
  }

  /** Where an agent's session keeps what it was handed. */
  sessionDirectory(agentId: string): string {
    return join(this.#home.sessions, basename(agentId))
  }

  /** Changes with every reload. It is a file so that sessions in other processes see it too. */
  get generation(): string {
    return stampOf(join(this.#home.sessions, 'reloaded'))
  }

  answer(holder: Holder, request: SkillsCall['request']): SkillList | (Skill & { text: string }) {
    if (request.action === 'show') return this.show(holder, request.name)
    return request.action === 'reload' ? this.reload(holder) : this.list(holder)
  }

  list(holder: Holder): SkillList {
    const set = this.load(holder)
    const view = this.#viewer(set)
    return { skills: set.skills.map(view), problems: set.survey.problems }
  }

  show(holder: Holder, reference: string): Skill & { text: string } {
    const set = this.load(holder)
    const skill = resolveSkill(reference, set.skills, set.preferences.skill_aliases, holder.role)
    return { ...this.#viewer(set)(skill), text: skill.text }
  }

  reload(holder: Holder): SkillList {
    mkdirSync(this.#home.sessions, { recursive: true, mode: 0o700 })
    writePrivateFile(join(this.#home.sessions, 'reloaded'), `${new Date().toISOString()}\n`)
    return this.list(holder)
  }

  recordUse({ path }: SkillFile): void {
    const usage = this.#usage()
    usage[path] = { uses: (usage[path]?.uses ?? 0) + 1, lastUsedAt: new Date().toISOString() }
    writePrivateFile(this.#home.skillUsage, `${JSON.stringify(usage, null, 2)}\n`)
  }

  #usage(): z.infer<typeof Usage> {
    // If the file is damaged the counts start again, which is no reason to withhold a skill.
    return orUndefined(() => Usage.parse(JSON.parse(readTextFile(this.#home.skillUsage) ?? '{}'))) ?? {}
  }

  /** A skill is stale once it has been neither used nor edited for so long. */
  #viewer({ preferences, policy }: SkillSet): (skill: SkillFile) => Skill {
    const usage = this.#usage()
    const days = preferences.skill_staleness_days
    return (skill) => {
      const { name, scope, path, namespace, description } = skill
      const { uses = 0, lastUsedAt = null } = usage[path] ?? {}
      const latestMs = Math.max(statSync(path).mtimeMs, lastUsedAt ? Date.parse(lastUsedAt) : 0)
      const avoided = policy.always.avoid.includes(skill)
      const stale = days > 0 && scope !== 'bundled' && !avoided && Date.now() - latestMs > days * DAY_MS
      return { name, scope, path, namespace, description, uses, lastUsedAt, stale, avoided }
    }
  }
}

/** What is wrong with the skills of the project that holds `directory`, and with agents' own. */
export function skillProblems(home: Home, directory: string): FixableProblem[] {
  const names = existsSync(home.agentHomes) ? readdirSync(home.agentHomes) : []
  const agentHomes = names.map((name) => join(home.agentHomes, name)).filter((one) => existsSync(join(one, 'skills')))
  const lists = [undefined, ...agentHomes].map((agentHome) => new Skills(home).list({ directory, agentHome }))
  const findings = lists.flatMap(({ skills, problems }) => [
    ...problems,
    ...skills
      .filter(({ stale }) => stale)
      .map(({ name, path, lastUsedAt }) => ({
        message: `The skill "${name}" is stale: ${lastUsedAt ? `last used on ${lastUsedAt.slice(0, 10)}` : 'never used'}.`,
        cure: `Update or remove ${dirname(path)}, or raise skill_staleness_days.`,
      })),
  ])
  return [...new Map(findings.map((finding) => [finding.message, finding])).values()]
}
