import { readAgentsFile } from '../../config/agents-file.ts'
import { loadProjectSettings } from '../../config/settings.ts'
import { BullpenError } from '../../protocol/core/errors.ts'
import { unusedOverrides } from '../../runner/machine/prompts.ts'
import { type Check, type Finding, failure, orOk, warning } from './finding.ts'

/** One broken file must not hide the faults of the next. */
function faultsOf(read: () => string[]): Finding[] {
  try {
    return read().map((text) => warning(text, 'Do as it says, or remove the key.'))
  } catch (error) {
    const { message, hint } = BullpenError.from(error)
    return [failure(message, hint ?? 'Mend that line.')]
  }
}

export const checkSettings: Check = ({ shell: { home, env }, root }) => {
  const roleFaults: Finding[] = []
  const faults = faultsOf(() => {
    const { warnings, roles } = loadProjectSettings(home, env, root)
    for (const { name } of roles.files()) roleFaults.push(...faultsOf(() => roles.get(name).warnings))
    return warnings
  })
  const agentFaults = faultsOf(() => readAgentsFile(home.agents)?.warnings ?? [])
  const unused = unusedOverrides(home.prompts).map((file) =>
    warning(`${file} overrides no prompt, so it is ignored.`, 'Move its text to a prompt that exists, or remove it.'),
  )
  return orOk(
    [...faults, ...roleFaults, ...agentFaults, ...unused],
    'Settings, roles and the list of agents are readable.',
  )
}
