import { count } from '../../lib/text.ts'
import { memoryDirectories, memoryProblems } from '../../memory/problems.ts'
import { skillProblems } from '../../skills/skills.ts'
import { type Check, orOk, warning } from './finding.ts'

export const checkMemory: Check = async ({ shell: { home }, settings }) => {
  const faults = (await memoryProblems(home, settings)).map(({ message, cure, fix }) => warning(message, cure, fix))
  return orOk(
    faults,
    `${count(memoryDirectories(home).length, 'memory repository', 'memory repositories')}, none with a fault.`,
  )
}

export const checkSkills: Check = ({ shell: { home }, root }) => {
  const faults = skillProblems(home, root).map(({ message, cure }) => warning(message, cure))
  return orOk(faults, 'The skills and their preferences can be read.')
}
