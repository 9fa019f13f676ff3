import { rmSync } from 'node:fs'
import { z } from 'zod'
import type { Session, SessionEvent } from '../../../harnesses/harness.ts'
import { oneLine } from '../../../lib/text.ts'
import { quote } from '../../../protocol/core/envelope.ts'
import { outsideLine } from '../../../protocol/features/forges/outside-text.ts'
import { choose } from '../../../skills/matching.ts'
import type { SkillFile } from '../../../skills/skill-file.ts'
import type { Holder, SkillSet } from '../../../skills/skill-set.ts'
import { type Staged, stage } from '../../../skills/staging.ts'
import { type BriefingContext, subjectOf } from '../../core/briefing.ts'
import type { AgentContext, SessionHooks } from '../../core/feature.ts'
import { losesContext, SavedContext } from '../../core/saved-context.ts'

const DESCRIPTION_CHARACTERS = 250

const Saved = z.object({ told: z.array(z.string()) })

/** The skills that one session has been handed. If they fail, it does without. */
export class SessionSkills implements SessionHooks {
  readonly skillsRoot: string
  readonly #agent: AgentContext
  readonly #holder: Holder
  readonly #file: SavedContext<z.infer<typeof Saved>>
  /** What the context has been told, so that nothing is said twice. */
  #told = new Set<string>()
  #set: SkillSet
  #staged: Staged[] = []
  #generation: string
  #hasBriefed = false
  #hasSuggested = false

  constructor(agent: AgentContext, holder: Holder) {
    const { machine, memberId, isTerminal } = agent
    // A terminal can open before the headless session has closed.
    this.skillsRoot = machine.skills.sessionDirectory(isTerminal ? `${memberId}.terminal` : memberId)
    this.#agent = agent
    this.#holder = holder
    this.#file = new SavedContext(`${this.skillsRoot}.skills.json`, Saved)
    this.#generation = machine.skills.generation
    this.#set = machine.skills.load(holder)
    this.#stage()
  }

  onOpened(session: Pick<Session, 'id' | 'resumed'>): void {
    this.#told = new Set(this.#file.take(session)?.told)
  }

  async section(context: BriefingContext): Promise<string | undefined> {
    // What joins a running turn can go unseen, so it is given nothing that would count as told.
    if (context.joins) return undefined
    // A first briefing counts as fresh, though a resumed context still holds what it was told.
    if (context.fresh && this.#hasBriefed) this.#told.clear()
    this.#hasBriefed = true
    try {
      return (await this.#news(context)).join('\n\n')
    } catch (error) {
      this.#agent.machine.log.warn({ err: error, agent: this.#agent.memberId }, 'memory or skills failed')
      return undefined
    }
  }

  observe(event: SessionEvent): void {
    const used = event.type === 'skill-used' && this.#staged.find(({ name }) => name === event.name)
    if (used) this.#agent.machine.skills.recordUse(used.skill)
    if (losesContext(event)) this.#told.clear()
  }

  async close(): Promise<void> {
    rmSync(this.skillsRoot, { recursive: true, force: true })
    if (this.#told.size > 0) this.#file.save({ told: [...this.#told] })
  }

  async #news(context: BriefingContext): Promise<string[]> {
    const { machine, takesSkills } = this.#agent
    const { changed, gone } = await this.#keepUp(context)
    const { skills, policy } = this.#set
    const { use, prefer, avoid } = choose(skills, policy, subjectOf(context.wake), machine.settings.skillMatches)
    const staged = (chosen: SkillFile[]) => this.#staged.filter(({ skill }) => chosen.includes(skill))
    const offered = takesSkills ? changed : this.#staged
    const section = (prompt: string, all: Staged[]) => {
      const news = all.filter(({ name, version }) => this.#isNews(`${prompt} ${name} ${version}`))
      return news.length > 0 ? context.prompts(`learning/${prompt}`, { skills: news.map(show).join('\n') }) : []
    }
    const naming = (prompt: string, some: Staged[]) =>
      some.length > 0 ? context.prompts(`learning/${prompt}`, { names: some.map(({ name }) => name).join(', ') }) : []
    return [
      section(
        takesSkills ? 'skills-changed' : 'skills',
        offered.filter(({ skill }) => skill.invocable),
      ),
      naming('skills-gone', gone),
      // An agent is never told to follow outside text, whoever's preferences ask for it.
      section('skills-use', staged(use.filter(({ trusted }) => trusted))),
      section('skills-prefer', staged([...use.filter(({ trusted }) => !trusted), ...prefer])),
      naming('skills-avoid', staged(avoid)),
    ].flat()
  }

  #isNews(fact: string): boolean {
    return !this.#told.has(fact) && Boolean(this.#told.add(fact))
  }

  /** Looks only at the times of the files that the skills came from, unless one has changed. */
  async #keepUp({ hub, wake }: BriefingContext): Promise<{ changed: Staged[]; gone: Staged[] }> {
    const { skills } = this.#agent.machine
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
    this.#staged = stage(this.skillsRoot, wanted, survey, this.#staged)
    if (survey.broken.size > 0)
      this.#agent.machine.log.warn({ files: [...survey.broken] }, 'skill files could not be read')
  }
}

function show({ name, skill, path }: Staged): string {
  const mark = skill.trusted ? quote : outsideLine
  return `- ${name} ${mark(oneLine(skill.description, DESCRIPTION_CHARACTERS))}: ${path}`
}
