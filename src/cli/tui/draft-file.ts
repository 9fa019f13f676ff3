import { mkdirSync } from 'node:fs'
import { join } from 'node:path'
import { readTextFile } from '../../config/text-file.ts'
import { writePrivateFile } from '../../lib/private-file.ts'
import { sha256 } from '../../lib/sha256.ts'
import { explain } from '../../protocol/core/errors.ts'
import { type DraftStorage, readDrafts } from '../../ui/model/drafts.ts'

const SAVE_AFTER_MS = 300

/**
 * One file for each `owner`, a member in a project. A UI writes only the drafts that it has changed, so it leaves those
 * of another open UI alone. `flush` gives warnings.
 */
export function draftFile(directory: string, owner: string): DraftStorage & { flush(): string[] } {
  const path = join(directory, `${sha256(owner).slice(0, 16)}.json`)
  const inFile = () => readDrafts({ read: () => readTextFile(path) })
  let saved = inFile()
  let unsaved: string | undefined
  const save = () => {
    if (unsaved === undefined) return []
    const ours = readDrafts({ read: () => unsaved })
    const all = inFile()
    for (const [name, text] of Object.entries(saved)) if (!(name in ours) && all[name] === text) delete all[name]
    for (const [name, text] of Object.entries(ours)) if (saved[name] !== text) all[name] = text
    try {
      mkdirSync(directory, { recursive: true, mode: 0o700 })
      writePrivateFile(path, JSON.stringify(all))
      saved = ours
      unsaved = undefined
      return []
    } catch (error) {
      return [`Your drafts could not be saved (${explain(error)}). They were: ${unsaved}`]
    }
  }
  const timer = setTimeout(save, SAVE_AFTER_MS).unref()
  return {
    read: () => JSON.stringify(saved),
    write(json) {
      unsaved = json
      timer.refresh()
    },
    flush() {
      clearTimeout(timer)
      return save()
    },
  }
}
