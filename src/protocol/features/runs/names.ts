import { oneLine } from '../../../lib/text.ts'
import { maskSecrets } from '../../core/secrets.ts'

/** Leaves room within the limit on names for the longest of the endings below. */
const PROJECT_CHARACTERS = 30

/** A run is known by the first paragraph of its goal. */
export function runTitle(goal: string, characters = 200): string {
  return oneLine(
    maskSecrets(goal)
      .trim()
      .split(/\n\s*\n/)[0] ?? '',
    characters,
  )
}

/** The members of a project's runs. `standing` is the worker that outlasts them. */
export function runNames(project: string) {
  const prefix = project.slice(0, PROJECT_CHARACTERS)
  return {
    service: `${prefix}-runs`,
    standing: `${prefix}-worker`,
    worker: (id: string) => `${prefix}-worker-${id}`,
    supervisor: (id: string) => `${prefix}-supervisor-${id}`,
    lane: (id: string, number: number) => `${prefix}-lane${number}-${id}`,
  }
}
