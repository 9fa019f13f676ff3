import { isMap, isScalar, parseDocument } from 'yaml'
import { writePrivateFile } from '../lib/private-file.ts'
import type { SettingName } from '../protocol/settings.ts'
import { type Home, prepareHome } from './home.ts'
import { fileKey } from './spellings.ts'
import { readTextFile } from './text-file.ts'
import { bareKey } from './yaml-source.ts'

/** Sets or removes settings in the home's file, and leaves the rest of it as it is, comments included. */
export function saveSettings(home: Home, wanted: [SettingName, string | undefined][]): void {
  const file = parseDocument(readTextFile(home.settings) ?? '')
  const pairs = isMap(file.contents) ? file.contents.items : []
  const keys = pairs.flatMap(({ key }) => (isScalar(key) ? [key] : []))
  for (const [name, value] of wanted) {
    const key = keys.find((given) => bareKey(String(given.value)) === bareKey(name))
    if (value !== undefined) file.set(key ?? fileKey(name), value)
    // The comment above a setting would go with it, and may be about the whole file.
    else if (key && file.delete(key) && key.commentBefore)
      file.commentBefore = [file.commentBefore, key.commentBefore].filter(Boolean).join('\n')
  }
  prepareHome(home)
  writePrivateFile(home.settings, String(file))
}
