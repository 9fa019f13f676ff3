import { mkdirSync, readdirSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { readTextFile } from '../../config/text-file.ts'
import { orUndefined } from '../../lib/or-undefined.ts'
import { isRunning } from '../../lib/pid.ts'
import { writePrivateFile } from '../../lib/private-file.ts'
import { sha256 } from '../../lib/sha256.ts'
import { explain } from '../../protocol/core/errors.ts'
import { type DraftStorage, joinedDrafts, readDrafts } from '../../ui/model/drafts.ts'

const SAVE_AFTER_MS = 300

/**
 * Each UI has a file of its own, so that none overwrites another's drafts. It takes over the files that ended UIs of the
 * same `owner`, a member in a project, have left. `flush` gives warnings.
 */
export function draftFile(directory: string, owner: string, pid = process.pid): DraftStorage & { flush(): string[] } {
  const prefix = sha256(owner).slice(0, 16)
  const path = join(directory, `${prefix}.${pid}.json`)
  const isLeft = (name: string) => {
    const [its, writer] = name.split('.')
    return its === prefix && name.endsWith('.json') && (Number(writer) === pid || !isRunning(Number(writer)))
  }
  const left = (orUndefined(() => readdirSync(directory)) ?? []).filter(isLeft).map((name) => join(directory, name))
  const inherited = JSON.stringify(joinedDrafts(left.map((file) => readDrafts({ read: () => readTextFile(file) }))))
  let unsaved = left.length > 0 ? inherited : undefined
  const save = () => {
    if (unsaved === undefined) return []
    try {
      mkdirSync(directory, { recursive: true, mode: 0o700 })
      writePrivateFile(path, unsaved)
      unsaved = undefined
      for (const file of left.splice(0)) if (file !== path) rmSync(file, { force: true })
      return []
    } catch (error) {
      return [`Your drafts could not be saved (${explain(error)}). They were: ${unsaved}`]
    }
  }
  save()
  const timer = setTimeout(save, SAVE_AFTER_MS).unref()
  return {
    read: () => inherited,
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
