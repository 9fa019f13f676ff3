import { count } from '../../lib/text.ts'
import { memoryDirectories, memoryFindings } from '../../memory/problems.ts'
import { skillFindings } from '../../skills/skills.ts'
import { type Check, orOk, warning } from './finding.ts'

export const checkMemory: Check = async ({ shell: { home }, settings }) => {
  const faults = (await memoryFindings(home, settings)).map(({ message, cure, fix }) => warning(message, cure, fix))
  return orOk(
    faults,
    `${count(memoryDirectories(home).length, 'memory repository', 'memory repositories')}, none with a fault.`,
  )
}

export const checkSkills: Check = ({ shell: { home }, root }) => {
  const faults = skillFindings(home, root).map(({ message, cure }) => warning(message, cure))
  return orOk(faults, 'The skills and their preferences can be read.')
}
