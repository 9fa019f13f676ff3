import type { Permissions } from './fields.ts'

/** Why something of a project's was ignored. */
export const NOT_TRUSTED = 'this project is not trusted. If you trust it, run `bullpen trust` there'

export const STRICT_TO_LOOSE: readonly Permissions[] = ['ask', 'edits', 'auto', 'full']

export function isLooser(these: Permissions, than: Permissions): boolean {
  return STRICT_TO_LOOSE.indexOf(these) > STRICT_TO_LOOSE.indexOf(than)
}

export function atMost(wanted: Permissions, cap: Permissions): Permissions {
  return isLooser(wanted, cap) ? cap : wanted
}
