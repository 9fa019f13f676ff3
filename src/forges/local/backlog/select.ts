import { BullpenError } from '../../../protocol/core/errors.ts'
import { suggest } from '../../../protocol/core/names.ts'
import type { LeftOut } from '../../forge.ts'
import { type Aside, type Entry, FOLLOW_UPS } from './entry.ts'
import { isNamed, standingOfGroup } from './words.ts'

const HEADINGS_NAMED = 20

interface Source<E> {
  entries: E[]
  names: string[]
  file: string
}

/** The issues of a milestone, open and finished, and everything else in the backlog that someone could take for one. */
export function inMilestone<E extends Entry>(source: Source<E>, name: string): { taken: E[]; leftOut: LeftOut[] } {
  const belongs = membership(source, name)
  const taken: E[] = []
  const leftOut: LeftOut[] = []
  for (const entry of source.entries) {
    const aside = belongs(entry) ? asideIn(entry, name) : elsewhere(entry)
    if (aside) leftOut.push({ title: entry.title, ...aside })
    else taken.push(entry)
    const steps = entry.done ? [] : entry.steps.filter(({ done }) => !done)
    const reason = aside ? `It is inside "${entry.title}".` : `It is a step of "${entry.title}", and is done with that.`
    leftOut.push(...steps.map(({ title }) => ({ title, reason, unclear: false })))
  }
  return { taken, leftOut }
}

/** Under "Done", an item that has no box of its own is finished. */
export function isFinished({ done, groups }: Entry): boolean {
  return done || groups.some((group) => standingOfGroup(group) === 'done')
}

/** A backlog that has no headings to choose among is one milestone, by any name that is not like its own. */
function membership({ entries, names, file }: Source<Entry>, name: string): (entry: Entry) => boolean {
  const isUnder = ({ groups }: Entry) => groups.some((group) => isNamed(group, name))
  if (entries.every(({ aside }) => aside) && !entries.some(isUnder))
    throw new BullpenError('not_found', `${file} holds no issue.`, 'Give each a heading, or a line "- [ ] TITLE".')
  if (entries.some(isUnder)) return isUnder
  const fileName = file.replace(/.*\//, '')
  if ([fileName, fileName.replace(/\.\w+$/, '')].some((one) => isNamed(one, name))) return () => true

  const headings = [...new Set(entries.flatMap(({ groups }) => groups))]
  const isNumbered = (title: string) => /^milestone\b|\d/i.test(title)
  const choices = headings.filter((one) => one !== FOLLOW_UPS && (!names.includes(one) || isNumbered(one)))
  if (choices.length === 0) return () => true
  const bare = headings.map((heading) => heading.replace(/^milestone\b[:\s]*/i, ''))
  const listed = bare.slice(0, HEADINGS_NAMED).map((heading) => `"${heading}"`)
  const all = `It has ${listed.join(', ')}${bare.length > HEADINGS_NAMED ? ' and more' : ''}. "${fileName}" takes all of it.`
  const guess = suggest(name, bare)
  const hint = guess && bare.length === 1 ? guess : [guess, all].join(' ').trim()
  throw new BullpenError('not_found', `${file} has no milestone "${name}".`, hint)
}

/** What stands under "Won't do" is taken only when that very heading is named. */
function asideIn(entry: Entry, name: string): Aside | undefined {
  if (isFinished(entry)) return undefined
  const below = entry.groups.slice(entry.groups.findLastIndex((group) => isNamed(group, name)) + 1)
  const shelf = below.find((group) => standingOfGroup(group) === 'shelved')
  return entry.aside ?? (shelf ? { reason: `It is under "${shelf}".`, unclear: false } : undefined)
}

function elsewhere(entry: Entry): Aside {
  const group = entry.groups.at(-1)
  const where = group ? `It is under "${group}", outside this milestone.` : 'It is in no milestone.'
  return { reason: isFinished(entry) ? 'It is finished.' : where, unclear: false }
}
