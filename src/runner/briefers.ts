import { briefing, type Wake } from './core/briefing.ts'
import type { HubCall } from './core/hub-call.ts'
import { knowledgeBriefer } from './features/recall/index.ts'
import type { Learner } from './learning/learner.ts'
import type { Prompts } from './machine/prompts.ts'

export interface Occasion {
  /** Calls as the agent. */
  hub: HubCall
  prompts: Prompts
  wake: Wake
  /** Whether the context is new or has been compacted, so that what stands has to be told again. */
  fresh: boolean
  /** The session's memory and skills, unless it has none. */
  learner?: Learner | undefined
}

/** Adds a section to the briefing of a headless or terminal session. Every wake waits for it. */
export type Briefer = (occasion: Occasion) => Promise<string | undefined>

const fromLearning: Briefer = async (occasion) => occasion.learner?.brief(occasion)

const BRIEFERS: readonly Briefer[] = [knowledgeBriefer, fromLearning]

/** The whole text that wakes an agent. */
export async function brief(occasion: Occasion): Promise<string> {
  const { hub, prompts, wake, fresh } = occasion
  const [standing, sections] = await Promise.all([
    fresh ? standingFrom(hub) : undefined,
    Promise.all(BRIEFERS.map((briefer) => briefer(occasion))),
  ])
  return briefing(wake, prompts, standing, sections)
}

async function standingFrom(hub: HubCall) {
  const [members, channels, inbox] = await Promise.all([
    hub('members.list', {}),
    hub('channels.list', {}),
    hub('inbox.list', {}),
  ])
  return { members, channels, inbox }
}
