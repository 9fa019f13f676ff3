import { distance } from 'fastest-levenshtein'
import { Lexer, type Token, type Tokens } from 'marked'
import { storable } from '../../lib/text.ts'
import { BullpenError } from '../../protocol/core/errors.ts'
import { suggest } from '../../protocol/core/names.ts'
import { dependencyClauses } from '../notes.ts'

export interface Entry {
  /** The number that the file gives it, if any. */
  label: number | null
  title: string
  body: string
  done: boolean
  /** The headings that it stands under. */
  groups: string[]
  /** What it says that it depends on, as written. */
  clauses: string[]
}

interface Section {
  depth: number
  heading: string
  /** What comes before its first subheading. */
  own: Token[]
  sections: Section[]
}

export const FOLLOW_UPS = 'Follow-ups'

const LABEL = /^(?:(?:issue\s+)?#(\d{1,7})\b[.:)]?|issue\s+(\d{1,7})\b[.:)]?|(\d{1,7})[.:)](?=\s))\s*(?:[-–—]\s+)?/i
const BOX = /^\[([ xX])\]\s+/
/** Set off by punctuation or followed by a reference, since "Price depends on size" is a title. */
const TRAILING_CLAUSE = /(?:[,;:([*_–—-][\s*_]*|(?=\S+[ -]\w+\W*[\d"]))\b(?:depends[ -]on|blocked[ -]by)\b.*$/i

/** The issues of a backlog, in order. A heading that is one of `milestones` groups issues, whatever it looks like. */
export function parseBacklog(text: string, milestones: readonly string[] = []): Entry[] {
  // Pasted text has no-break spaces, after which a heading or an item would pass for prose.
  const root = outline(new Lexer().lex(storable(text).replaceAll('\u00a0', ' ')))
  const [first, ...others] = root.sections.filter(({ heading }) => heading !== FOLLOW_UPS)
  const title = others.length === 0 && first?.depth === 1 ? first : undefined

  const isGroup = (section: Section) => {
    const { heading, own, sections } = section
    if (LABEL.test(heading) || BOX.test(heading)) return false
    if (/^milestone\b/i.test(heading) || heading === FOLLOW_UPS) return true
    const holdsIssues = sections.length > 0 || checklist(own).length > 0
    if (section === title) return holdsIssues || /^(backlog|to-?do|issues|tasks)$/i.test(heading)
    const hasProse = own.some((token) => token.type !== 'space' && checklist([token]).length === 0)
    return holdsIssues && (!hasProse || milestones.some((name) => isNamed(heading, name)))
  }
  const within = ({ own, sections }: Section, groups: string[]): Entry[] => [
    ...checklist(own).map((item) => fromItem(item, groups)),
    ...sections.flatMap((section) =>
      isGroup(section)
        ? within(section, [...groups, section.heading])
        : entry(section.heading, bodyOf(section), groups),
    ),
  ]
  return within(root, []).filter(({ title }) => title !== '')
}

/** Those under the heading of that name. A file that has no such heading, and none like it, is one milestone. */
export function inMilestone<E extends Entry>(entries: E[], name: string, file: string): E[] {
  const named = entries.filter(({ groups }) => groups.some((group) => isNamed(group, name)))
  if (named.length > 0) return named
  const groups = [...new Set(entries.flatMap((one) => one.groups))]
  const declared = groups.filter((group) => /^milestone\b/i.test(group)).map(bare)
  const hint = suggest(name, groups.map(bare)) ?? (declared.length > 0 && `It has ${declared.join(', ')}.`)
  if (hint) throw new BullpenError('not_found', `${file} has no milestone "${name}".`, hint)
  if (entries.length > 0) return entries
  throw new BullpenError('not_found', `${file} holds no issue.`, 'Give each a heading, or a line "- [ ] TITLE".')
}

/** What an entry depends on: by the number that the file gives, by place in a file without numbers, or by title. */
export function dependenciesOf<E extends Entry>(one: E, entries: E[], file: string): E[] {
  const titled = (text: string) => entries.find(({ title }) => folded(title) === folded(text))
  const numbered = (number: number) =>
    entries.some(({ label }) => label !== null) ? entries.find(({ label }) => label === number) : entries[number - 1]
  const found = one.clauses.flatMap((clause) => {
    const whole = titled(clause)
    if (whole) return [whole]
    return clause.split(/("[^"]*"|#\d+)|[,&]|\band\b/).flatMap((part = '') => {
      const reference = part.trim()
      const digits = /^(?:issues?\s+)?#?(\d+)$/i.exec(reference)?.[1]
      const other = digits ? numbered(Number(digits)) : titled(reference)
      if (other) return other
      // "Depends on the weather" is prose, but a number, a quoted title or a near miss of one is meant.
      const titles = entries.filter((entry) => entry !== one).map(({ title }) => title)
      const hint = titles.some((title) => distance(folded(title), folded(reference)) <= Math.min(2, title.length / 4))
        ? suggest(reference, titles)
        : null
      if (!digits && !reference.startsWith('"') && !hint) return []
      throw new BullpenError(
        'invalid_input',
        `In ${file}, "${one.title}" depends on ${reference}, which is not there.`,
        hint,
      )
    })
  })
  return [...new Set(found)]
}

export function folded(text: string): string {
  return text
    .normalize('NFC')
    .replace(/["“”`*_]/g, '')
    .replace(/\s+/g, ' ')
    .trim()
    .toLowerCase()
}

function bare(heading: string): string {
  return heading.replace(/^milestone\b[:\s]*/i, '')
}

function isNamed(heading: string, name: string): boolean {
  return [heading, bare(heading), bare(heading).replace(/(:|\s[-–—(]).*/, '')].map(folded).includes(folded(name))
}

function outline(tokens: Token[]): Section {
  const root: Section = { depth: 0, heading: '', own: [], sections: [] }
  const open = [root]
  for (const token of tokens) {
    if (token.type !== 'heading') {
      open.at(-1)?.own.push(token)
      continue
    }
    const section: Section = { depth: token.depth, heading: token.text, own: [], sections: [] }
    const depth = section.heading === FOLLOW_UPS ? 1 : section.depth
    while ((open.at(-1)?.depth ?? 0) >= depth) open.pop()
    open.at(-1)?.sections.push(section)
    open.push(section)
  }
  return root
}

function checklist(tokens: Token[]): Tokens.ListItem[] {
  return tokens
    .flatMap((token) => (token.type === 'list' ? (token as Tokens.List).items : []))
    .filter(({ task }) => task)
}

function bodyOf({ own, sections }: Section): string {
  const parts = sections.map((section) => `${'#'.repeat(section.depth)} ${section.heading}\n\n${bodyOf(section)}`)
  return [own.map(({ raw }) => raw).join(''), ...parts].map((part) => part.trim()).join('\n\n')
}

function fromItem({ text, checked }: Tokens.ListItem, groups: string[]): Entry {
  const [line = '', ...rest] = text.split('\n')
  return { ...entry(line, rest.join('\n'), groups), done: checked === true }
}

function entry(line: string, body: string, groups: string[]): Entry {
  const unboxed = line.trim().replace(BOX, '')
  const struck = /^~~(.*)~~$/.exec(unboxed)?.[1]
  const heading = struck ?? unboxed
  const digits = LABEL.exec(heading)?.slice(1).find(Boolean)
  const prose = body.replace(/^(```|~~~).*?^\1/gms, '')
  return {
    label: digits ? Number(digits) : null,
    title: heading
      .replace(LABEL, '')
      .replace(TRAILING_CLAUSE, '')
      .replace(/[\s,(–—-]+$/, '')
      .trim(),
    body: body.trim(),
    done: struck !== undefined || /^\[[xX]\]/.test(line.trim()),
    groups,
    clauses: dependencyClauses(`${heading}\n${prose}`),
  }
}
