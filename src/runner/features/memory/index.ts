import { answer } from '../../../memory/requests.ts'
import type { RunnerFeature } from '../../core/feature.ts'
import { SessionMemory } from './session-memory.ts'

export const memory: RunnerFeature = {
  session: (agent) => (agent.spec.memory === 'none' ? undefined : new SessionMemory(agent)),
  sessionCalls: {
    /** The agent need not be running. */
    async memory(call, { memories, settings }) {
      const memory = memories.open(call.of, settings.memoryFileCharacters)
      try {
        return await answer(memories, memory, call)
      } finally {
        await memories.release(memory)
      }
    },
  },
}
