import { loadProjectSettings } from '../../config/settings.ts'
import { wantedName } from '../../protocol/core/project-names.ts'
import type { Shell } from '../shell/shell.ts'

/** The project that a directory is in, under the name that it asks a hub for. */
export function projectAt({ home, env }: Shell, cwd: string) {
  const { root, settings, warnings } = loadProjectSettings(home, env, cwd)
  return { settings, warnings, project: { root, name: wantedName({ root, settings }) } }
}
