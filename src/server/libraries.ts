import type { Home } from '../config/home.ts'
import { Memories } from '../memory/memories.ts'
import type { Libraries } from '../runner/machine/machine.ts'
import { Skills } from '../skills/skills.ts'

export function librariesAt(home: Home): Libraries {
  return { memories: new Memories(home), skills: new Skills(home) }
}
