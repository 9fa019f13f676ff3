import { loadProjectSettings } from '../../config/settings.ts'
import { oneLine } from '../../lib/text.ts'
import { explain } from '../../protocol/core/errors.ts'
import type { Shell } from '../shell/shell.ts'
import { table } from '../shell/wording.ts'

/** Needs no hub. A broken file is a warning here, so that it does not hide the others. */
export function listRoles(shell: Shell, given: string): void {
  const { roles } = loadProjectSettings(shell.home, shell.env, shell.directory(given))
  const usable = roles.files().flatMap(({ name }) => {
    try {
      // Its environment can hold secrets.
      const { warnings, env: _env, text: _text, ...role } = roles.get(name)
      shell.warn(warnings)
      return role
    } catch (error) {
      shell.warn([explain(error)])
      return []
    }
  })
  const rows = usable.map(({ name, source, description }) => [name, source, oneLine(description ?? '-', 100)])
  shell.result(usable, () => table(['ROLE', 'FROM', 'DESCRIPTION'], rows, 'No roles.'))
}
