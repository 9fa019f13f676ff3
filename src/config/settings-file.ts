import { suggest } from '../protocol/core/names.ts'
import type { Settings } from '../protocol/settings.ts'
import { fileKey, SETTING_NAMES } from './spellings.ts'
import { readTextFile } from './text-file.ts'
import { checkedValue } from './values.ts'
import { bareKey, fault, YamlSource } from './yaml-source.ts'

/** The settings in one YAML file. A file that is not there gives none; a fault names the file, the line and the cause. */
export function readSettingsFile(path: string): Partial<Settings> {
  const source = new YamlSource(path, readTextFile(path) ?? '')
  if (!source.contents) return {}

  const settings: Partial<Settings> = {}
  for (const { key, value, where } of source.fields(source.contents, 'settings are lines of the form "key: value".')) {
    const name = SETTING_NAMES.find((known) => bareKey(known) === bareKey(key))
    if (!name) throw fault(where, `there is no setting "${key}".`, suggest(key, SETTING_NAMES.map(fileKey)))
    if (name in settings) throw fault(where, `"${fileKey(name)}" is given twice.`)
    if (value === null) {
      throw fault(where, `"${key}" has no value.`, 'Give it one or remove it. A value that starts with # needs quotes.')
    }
    Object.assign(settings, checkedValue(name, value, `${where}: "${key}"`))
  }
  return settings
}
