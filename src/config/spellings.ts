import { flagName } from '../protocol/core/names.ts'
import { type SettingName, Settings } from '../protocol/settings.ts'

export const SETTING_NAMES = Object.keys(Settings.shape) as SettingName[]

/** `leaseSeconds` is `lease_seconds` in a file. */
export function fileKey(name: string): string {
  return flagName(name).replaceAll('-', '_')
}

/** `leaseSeconds` is `BULLPEN_LEASE_SECONDS` in the environment. */
export function variableName(name: SettingName): string {
  return `BULLPEN_${fileKey(name).toUpperCase()}`
}
