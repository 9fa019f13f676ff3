import { type SettingName, Settings } from '../protocol/settings.ts'

export const SETTING_NAMES = Object.keys(Settings.shape) as SettingName[]

/** `leaseSeconds` is `lease_seconds` in a file. */
export function fileKey(name: string): string {
  return name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`)
}

/** `leaseSeconds` is `BULLPEN_LEASE_SECONDS` in the environment. */
export function variableName(name: SettingName): string {
  return `BULLPEN_${fileKey(name).toUpperCase()}`
}
