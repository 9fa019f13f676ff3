import { VERSION } from '../../protocol/core/version.ts'

/** What to tell someone whose command and hub are different versions. */
export function skewWarnings(hubVersion: string): string[] {
  if (hubVersion === VERSION) return []
  const isOlder = hubVersion.localeCompare(VERSION, 'en', { numeric: true }) < 0
  const cure = isOlder ? '`bullpen restart` on its machine upgrades it.' : 'Upgrade this installation.'
  return [`The hub is version ${hubVersion}, ${isOlder ? 'older' : 'newer'} than this command (${VERSION}). ${cure}`]
}
