import { appendFileSync, closeSync, constants, existsSync, openSync, readFileSync, statSync } from 'node:fs'
import { basename } from 'node:path'
import { oneLine } from '../../../lib/text.ts'
import { BullpenError, explain, systemCode } from '../../../protocol/core/errors.ts'
import { LIMITS } from '../../../protocol/core/limits.ts'
import { assertNotDiverted, withOpened } from '../../../workspace/opened.ts'
import { realPath } from '../../../workspace/paths.ts'
import { type Backlog, FOLLOW_UPS } from './entry.ts'
import { addTask, readFolder } from './folder.ts'
import { parseBacklog } from './markdown.ts'

const IS_NOTES = /\.(md|markdown|txt)$/i

const isFolder = (path: string) => statSync(path, { throwIfNoEntry: false })?.isDirectory()

export function readBacklog(path: string, milestones: readonly string[]): Backlog {
  return isFolder(path) ? readFolder(path) : parseBacklog(textOf(path), milestones)
}

/** The one change that is ever made to a backlog: a new file in a folder, or an item at the end of a file. */
export function addFollowUp(path: string, given: { title: string; body: string; mark: string }): void {
  const title = oneLine(given.title, 200) || 'Follow-up'
  const body = `${given.body.trim()}\n${given.mark}`
  if (isFolder(path)) {
    if (!readFolder(path).entries.some((entry) => entry.body.includes(given.mark))) addTask(path, title, body)
    return
  }
  const text = existsSync(path) ? textOf(path) : ''
  if (text.includes(given.mark)) return
  const hasSection = text.match(/^#+ .*/gm)?.at(-1) === `## ${FOLLOW_UPS}`
  const lines = body.split(/\r?\n/).map((line) => `  ${line}`.trimEnd())
  const addition = [hasSection ? '' : `\n## ${FOLLOW_UPS}\n`, `- [ ] ${title}`, ...lines, '']
  const real = realPath(path)
  assertNotDiverted(path)
  // Opening it does not follow a link that has been put there since.
  const file = openSync(real, constants.O_WRONLY | constants.O_APPEND | constants.O_CREAT | constants.O_NOFOLLOW)
  try {
    appendFileSync(file, addition.join(text.includes('\r\n') ? '\r\n' : '\n'), { flush: true })
  } finally {
    closeSync(file)
  }
}

function textOf(path: string): string {
  try {
    const stats = statSync(path)
    if (!stats.isFile()) throw new Error('it is not a regular file.')
    if (stats.size > LIMITS.settingsFileBytes) throw new Error('it is over the limit of 1 MiB.')
    return withOpened(path, (real, pinned) => {
      // Agents are shown its text, and one of them may have made the link.
      if (basename(real) !== basename(path) && !IS_NOTES.test(real))
        throw new Error(`it links to ${real}, which is no Markdown file.`)
      return new TextDecoder('utf-8', { fatal: true }).decode(readFileSync(pinned))
    })
  } catch (error) {
    if (systemCode(error) === 'ENOENT') {
      const hint = 'Write one, or name its file or folder with --backlog.'
      throw new BullpenError('not_found', `There is no backlog at ${path}.`, hint)
    }
    const hint = error instanceof TypeError ? 'Save it as UTF-8.' : null
    throw new BullpenError('invalid_input', `Cannot read the backlog ${path}: ${explain(error)}`, hint)
  }
}
