import type { Whose } from '../../../protocol/features/memory/memory.ts'
import type { Holder } from '../../../skills/skill-set.ts'
import type { RunnerFeature } from '../../core/feature.ts'
import type { Libraries } from '../../machine/machine.ts'
import { whoseOf } from '../memory/whose.ts'
import { SessionSkills } from './session-skills.ts'

export const skills: RunnerFeature = {
  session(agent) {
    if (agent.spec.memory === 'none') return undefined
    try {
      return new SessionSkills(agent, holderOf(agent.machine, whoseOf(agent)))
    } catch (error) {
      agent.machine.log.warn({ err: error, agent: agent.memberId }, 'memory or skills failed')
      return undefined
    }
  },
  sessionCalls: { skills: async ({ of, request }, machine) => machine.skills.answer(holderOf(machine, of), request) },
}

function holderOf({ memories }: Libraries, whose: Whose): Holder {
  return { directory: whose.directory, agentHome: memories.homeOf(whose), role: whose.role }
}
