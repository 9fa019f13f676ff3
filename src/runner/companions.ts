import type { Session, SessionEvent } from '../harnesses/harness.ts'
import type { AgentSpec } from '../protocol/core/agent.ts'
import type { ActivityFeed } from './core/activity-feed.ts'
import type { HubCall } from './core/hub-call.ts'
import type { WakeLoop } from './core/wake-loop.ts'
import { editsCompanion, handoffCompanion } from './features/handoffs/index.ts'
import { meter } from './features/spend/meter.ts'
import { supervise } from './features/supervision/supervise.ts'
import type { Learner } from './learning/learner.ts'
import type { Machine } from './machine/machine.ts'
import type { Project } from './machine/project.ts'

/** One open headless session, as its companions see it. */
export interface Accompanied {
  machine: Machine
  project: Project
  name: string
  spec: AgentSpec
  /** Calls as the agent. */
  hub: HubCall
  activity: ActivityFeed
  session: Session
  loop: WakeLoop
  learner?: Learner | undefined
  /** Runs a job in the agent's queue, which is the only place from which to call the loop. */
  enqueue(job: () => Promise<unknown>): void
}

/** Something that lives as long as a session does, and watches it. */
export interface Companion {
  /** Called in the agent's queue, before the wake loop sees the event. The next wake waits for it. */
  observe(event: SessionEvent): void | Promise<void>
  close?(): Promise<void>
}

const COMPANIONS: readonly ((agent: Accompanied) => Companion)[] = [meter, supervise, handoffCompanion, editsCompanion]

/** All companions as one. A failure of theirs is logged, and never costs the agent its turn. */
export function accompany(agent: Accompanied): Required<Companion> {
  const companions = [...COMPANIONS.map((create) => create(agent)), ...(agent.learner ? [agent.learner] : [])]
  const each = async (step: (companion: Companion) => unknown) => {
    for (const outcome of await Promise.allSettled(companions.map(async (companion) => step(companion)))) {
      if (outcome.status === 'rejected')
        agent.machine.log.warn({ err: outcome.reason, agent: agent.name }, 'a companion failed')
    }
  }
  return { observe: (event) => each((one) => one.observe(event)), close: () => each((one) => one.close?.()) }
}
