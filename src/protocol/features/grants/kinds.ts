// The kinds of grant that are answered differently. The web UI needs these, and must not load the schemas' library.
import type { Grant } from '../../core/grant.ts'

/** Only hosts can be stored for every project by an answer. */
export function areHosts(grants: readonly Grant[]): boolean {
  return grants.length > 0 && grants.every(({ kind }) => kind === 'host')
}

export function hasUnsandboxed(grants: readonly Grant[]): boolean {
  return grants.some(({ kind }) => kind === 'unsandboxed')
}
