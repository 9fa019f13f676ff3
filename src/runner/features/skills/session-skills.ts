import { oneLine } from '../../../lib/text.ts'
import { quote } from '../../../protocol/core/envelope.ts'
import { outsideLine } from '../../../protocol/features/forges/outside-text.ts'
import { choose } from '../../../skills/matching.ts'
import type { SkillFile } from '../../../skills/skill-file.ts'
import type { Holder, SkillSet } from '../../../skills/skill-set.ts'
import { type Staged, stage } from '../../../skills/staging.ts'
import type { Occasion } from '../../briefers.ts'
import type { Learning } from '../../learning/libraries.ts'

const DESCRIPTION_CHARACTERS = 250

/** The skills that one session has been handed. */
export class Shelf {
  /** What the context has been told, so that nothing is said twice. */
  readonly told = new Set<string>()
  readonly #machine: Learning
  readonly #holder: Holder
  readonly #root: string
  readonly #isNative: boolean
  #set: SkillSet
  #staged: Staged[] = []
  #generation: string
  #hasSuggested = false

  /** `isNative` says whether the harness itself tells the model of the skills in `root`. */
  constructor(machine: Learning, holder: Holder, root: string, isNative: boolean) {
    this.#machine = machine
    this.#holder = holder
    this.#root = root
    this.#isNative = isNative
    this.#generation = machine.skills.generation
    this.#set = machine.skills.load(holder)
    this.#stage()
  }

  async brief(occasion: Occasion, task: string): Promise<string[]> {
    const { changed, gone } = await this.#keepUp(occasion)
    const { skills, policy } = this.#set
    const { use, prefer, avoid } = choose(skills, policy, task, this.#machine.settings.skillMatches)
    const staged = (chosen: SkillFile[]) => this.#staged.filter(({ skill }) => chosen.includes(skill))
    const offered = this.#isNative ? changed : this.#staged
    const section = (prompt: string, all: Staged[]) => {
      const news = all.filter(({ name, version }) => this.#isNews(`${prompt} ${name} ${version}`))
      return news.length > 0 ? occasion.prompts(`learning/${prompt}`, { skills: news.map(show).join('\n') }) : []
    }
    const naming = (prompt: string, some: Staged[]) =>
      some.length > 0 ? occasion.prompts(`learning/${prompt}`, { names: some.map(({ name }) => name).join(', ') }) : []
    return [
      section(
        this.#isNative ? 'skills-changed' : 'skills',
        offered.filter(({ skill }) => skill.invocable),
      ),
      naming('skills-gone', gone),
      // An agent is never told to follow outside text, whoever's preferences ask for it.
      section('skills-use', staged(use.filter(({ trusted }) => trusted))),
      section('skills-prefer', staged([...use.filter(({ trusted }) => !trusted), ...prefer])),
      naming('skills-avoid', staged(avoid)),
    ].flat()
  }

  onUsed(name: string): void {
    const used = this.#staged.find((one) => one.name === name)
    if (used) this.#machine.skills.recordUse(used.skill)
  }

  #isNews(fact: string): boolean {
    return !this.told.has(fact) && Boolean(this.told.add(fact))
  }

  /** Looks only at the times of the files that the skills came from, unless one has changed. */
  async #keepUp({ hub, wake }: Occasion): Promise<{ changed: Staged[]; gone: Staged[] }> {
    const { skills } = this.#machine
    const { generation } = skills
    const { skill_discovery: discovery } = this.#set.preferences
    const before = this.#staged
    if (generation !== this.#generation || (discovery === 'auto' && this.#set.survey.outdated)) {
      this.#generation = generation
      this.#hasSuggested = false
      this.#set = skills.load(this.#holder, this.#set)
      this.#stage()
    } else if (discovery === 'suggest' && !this.#hasSuggested && this.#set.survey.outdated) {
      this.#hasSuggested = true
      const text = `${wake.turn.member}'s skills have changed on disk. \`bullpen skills reload\` takes them up.`
      await hub('turns.notice', { turnId: wake.turn.id, text })
    }
    const now = this.#staged
    if (now === before) return { changed: [], gone: [] }
    return {
      changed: now.filter(({ version }) => !before.some((one) => one.version === version)),
      gone: before.filter(({ name }) => !now.some((one) => one.name === name)),
    }
  }

  #stage(): void {
    const { skills, policy, survey } = this.#set
    const wanted = skills.filter((skill) => !policy.always.avoid.includes(skill))
    this.#staged = stage(this.#root, wanted, survey, this.#staged)
    if (survey.broken.size > 0) this.#machine.log.warn({ files: [...survey.broken] }, 'skill files could not be read')
  }
}

function show({ name, skill, path }: Staged): string {
  const mark = skill.trusted ? quote : outsideLine
  return `- ${name} ${mark(oneLine(skill.description, DESCRIPTION_CHARACTERS))}: ${path}`
}
