import type { Log } from '../../lib/log.ts'
import type { Memories } from '../../memory/memories.ts'
import type { Whose } from '../../protocol/features/memory/memory.ts'
import type { Settings } from '../../protocol/settings.ts'
import type { Holder } from '../../skills/skill-set.ts'
import type { Skills } from '../../skills/skills.ts'

/** The memories and skills on a machine. */
export interface Libraries {
  memories: Memories
  skills: Skills
}

export type Learning = Libraries & { settings: Settings; log: Log }

export function holderOf({ memories }: Libraries, whose: Whose): Holder {
  return { directory: whose.directory, agentHome: memories.homeOf(whose), role: whose.role }
}
