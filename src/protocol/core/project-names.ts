import { LIMITS } from './limits.ts'
import { toName } from './names.ts'

/** Room for the longest ending, `-reviewer-` and seven digits. */
const PREFIX_CHARACTERS = LIMITS.nameCharacters - 17

/**
 * The channels, members and branches of a project, all prefixed so that projects can share a hub.
 * `project` is its name in the hub. `repo` is given only in a project of several repositories.
 */
export function projectNames(project: string, repo?: string | null) {
  const prefix = shortened(repo ? `${project}-${repoLabel(repo)}` : project)
  return {
    leads: `#${project}-leads`,
    lead: `${project}-lead`,
    dispatcher: `${project}-dispatcher`,
    /** The guest under whose name text from people without write access is shown. */
    outside: `${project}-outside`,
    channel: (issue: number) => `#${prefix}-issue-${issue}`,
    worker: (issue: number) => `${prefix}-worker-${issue}`,
    reviewer: (issue: number) => `${prefix}-reviewer-${issue}`,
    branch: (issue: number) => `bullpen/${prefix}-issue-${issue}`,
  }
}

/** The part of `OWNER/NAME` that goes into names. */
export function repoLabel(repo: string): string {
  return toName(repo.slice(repo.indexOf('/') + 1), 'repo').replace(/^_(?=\d)/, '')
}

/** Long prefixes that differ only at their ends must stay different. */
function shortened(prefix: string): string {
  if (prefix.length <= PREFIX_CHARACTERS) return prefix
  const digest = [...prefix].reduce((sum, character) => (sum * 31 + character.charCodeAt(0)) % 36 ** 4, 0)
  return `${prefix.slice(0, PREFIX_CHARACTERS - 5)}-${digest.toString(36).padStart(4, '0')}`
}

/** What a project asks to be called. The hub makes a valid name of it, and one that is free. */
export function wantedName({ root, settings }: { root: string; settings: { project?: string | undefined } }): string {
  return settings.project ?? (root.slice(root.lastIndexOf('/') + 1) || 'root')
}
