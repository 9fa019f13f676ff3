import { isMap, isNode, isScalar, LineCounter, parseDocument, visit } from 'yaml'
import { BullpenError, explain } from '../protocol/errors.ts'
import { suggest } from '../protocol/names.ts'
import type { SettingName, Settings } from '../protocol/settings.ts'
import { fileKey, SETTING_NAMES } from './spellings.ts'
import { readTextFile } from './text-file.ts'
import { checkedValue } from './values.ts'

/** The settings in one YAML file. A file that is not there gives none; a fault names the file, the line and the cause. */
export function readSettingsFile(path: string): Partial<Settings> {
  const lineCounter = new LineCounter()
  const document = parseDocument(readTextFile(path) ?? '', { lineCounter, prettyErrors: false })
  const at = (offset = 0) => `${path}, line ${lineCounter.linePos(offset).line}`
  const fault = (offset: number | undefined, cause: string, hint?: string | null) =>
    new BullpenError('invalid_settings', `${at(offset)}: ${cause}`, hint)

  const [syntaxError] = document.errors
  if (syntaxError) throw fault(syntaxError.pos[0], `${syntaxError.message}.`)
  // As a number, 3.10 would lose its last digit. Text can still be read as a number where one is wanted.
  visit(document, {
    Scalar(_, node) {
      if (typeof node.value === 'number' && String(node.value) !== node.source) node.value = node.source
    },
  })
  const { contents } = document
  if (contents === null || (isScalar(contents) && contents.value === null)) return {}
  if (!isMap(contents)) throw fault(contents.range[0], 'settings are lines of the form "key: value".')

  const settings: Partial<Settings> = {}
  for (const { key, value } of contents.items) {
    const offset = key.range[0]
    const name = settingNamed(String(key))
    if (!name) throw fault(offset, `there is no setting "${key}".`, suggest(String(key), SETTING_NAMES.map(fileKey)))
    if (name in settings) throw fault(offset, `"${fileKey(name)}" is given twice.`)
    if (!isNode(value) || (isScalar(value) && value.value === null)) {
      throw fault(
        offset,
        `"${key}" has no value.`,
        'Give it one or remove it. A value that starts with # needs quotes.',
      )
    }
    let given: unknown
    try {
      given = value.toJS(document)
    } catch (error) {
      throw fault(offset, `${explain(error)}.`)
    }
    Object.assign(settings, checkedValue(name, given, `${at(offset)}: "${key}"`))
  }
  return settings
}

/** `lease_seconds`, `lease-seconds` and `leaseSeconds` are one key. */
function settingNamed(key: string): SettingName | undefined {
  const bare = key.replace(/[-_]/g, '').toLowerCase()
  return SETTING_NAMES.find((name) => name.toLowerCase() === bare)
}
