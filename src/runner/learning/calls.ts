import { answer } from '../../memory/requests.ts'
import type { MemoryCall } from '../../protocol/features/memory/memory.ts'
import type { SkillsCall } from '../../protocol/features/skills/skill.ts'
import { holderOf, type Learning } from './libraries.ts'

/** Answers the host calls about memory and skills. The agent need not be running. */
export async function answerLearningCall(machine: Learning, call: MemoryCall | SkillsCall): Promise<unknown> {
  const { memories, skills, settings } = machine
  if (call.kind === 'skills') return skills.answer(holderOf(machine, call.of), call.request)
  const memory = memories.open(call.of, settings.memoryFileCharacters)
  try {
    return await answer(memory, memories.seenBy(call.by.id, memory), call)
  } finally {
    await memories.release(memory)
  }
}
