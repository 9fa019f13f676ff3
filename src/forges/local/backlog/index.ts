import { appendFileSync, closeSync, constants, existsSync, openSync, statSync } from 'node:fs'
import { oneLine } from '../../../lib/text.ts'
import { BullpenError, explain, systemCode } from '../../../protocol/core/errors.ts'
import { LIMITS } from '../../../protocol/core/limits.ts'
import { assertNotDiverted, readerAvoiding } from '../../../workspace/opened.ts'
import { realPath } from '../../../workspace/paths.ts'
import { type Backlog, type BacklogPlace, FOLLOW_UPS } from './entry.ts'
import { addTask, readFolder } from './folder.ts'
import { parseBacklog } from './markdown.ts'

const isFolder = (path: string) => statSync(path, { throwIfNoEntry: false })?.isDirectory()

export function readBacklog(place: BacklogPlace, milestones: readonly string[]): Backlog {
  return isFolder(place.path) ? readFolder(place) : parseBacklog(textOf(place), milestones)
}

/** The one change that is ever made to a backlog: a new file in a folder, or an item at the end of a file. */
export function addFollowUp(place: BacklogPlace, given: { title: string; body: string; mark: string }): void {
  const { path, root } = place
  const title = oneLine(given.title, 200) || 'Follow-up'
  const body = `${given.body.trim()}\n${given.mark}`
  if (isFolder(path)) {
    if (!readFolder(place).entries.some((entry) => entry.body.includes(given.mark))) addTask(place, title, body)
    return
  }
  const text = existsSync(path) ? textOf(place) : ''
  if (text.includes(given.mark)) return
  const hasSection = text.match(/^#+ .*/gm)?.at(-1) === `## ${FOLLOW_UPS}`
  const lines = body.split(/\r?\n/).map((line) => `  ${line}`.trimEnd())
  const addition = [hasSection ? '' : `\n## ${FOLLOW_UPS}\n`, `- [ ] ${title}`, ...lines, '']
  const real = realPath(path)
  assertNotDiverted(path, root)
  // Opening it does not follow a link that has been put there since.
  const file = openSync(real, constants.O_WRONLY | constants.O_APPEND | constants.O_CREAT | constants.O_NOFOLLOW)
  try {
    appendFileSync(file, addition.join(text.includes('\r\n') ? '\r\n' : '\n'), { flush: true })
  } finally {
    closeSync(file)
  }
}

function textOf({ path, secrets }: BacklogPlace): string {
  try {
    const stats = statSync(path)
    if (!stats.isFile()) throw new Error('it is not a regular file.')
    if (stats.size > LIMITS.settingsFileBytes) throw new Error('it is over the limit of 1 MiB.')
    return new TextDecoder('utf-8', { fatal: true }).decode(readerAvoiding(secrets)(path))
  } catch (error) {
    if (error instanceof BullpenError) throw error
    if (systemCode(error) === 'ENOENT') {
      const hint = 'Write one, or name its file or folder with --backlog.'
      throw new BullpenError('not_found', `There is no backlog at ${path}.`, hint)
    }
    const hint = error instanceof TypeError ? 'Save it as UTF-8.' : null
    throw new BullpenError('invalid_input', `Cannot read the backlog ${path}: ${explain(error)}`, hint)
  }
}
