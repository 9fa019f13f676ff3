import { clip, count, oneLine } from '../../../lib/text.ts'
import type { Check, Remark } from '../../../protocol/features/forges/forge.ts'
import { outsideCheck, outsideLine } from '../../../protocol/features/forges/outside-text.ts'
import { type Actor, type Subject, spelt, type WatchEvent } from '../../../protocol/features/watches/watch.ts'

/** How an event is put to the team. */
export interface Told {
  text: string
  details?: string
  /** Who has to act on it, if anyone. */
  actor?: Actor
  /** Whether it holds the words of someone without write access. */
  outside?: boolean
}

const BODY_CHARACTERS = 30_000
const OUTPUT_CHARACTERS = 2000
const CHECKS_SHOWN = 10

const short = (commit: string) => commit.slice(0, 7)
const lines = (...all: (string | null | false)[]) => all.filter(Boolean).join('\n')

export function told(subject: Subject, event: WatchEvent): Told {
  const name = nameOf(subject)
  switch (event.type) {
    case 'started': {
      const facts = [event.state, event.remarks > 0 && count(event.remarks, 'earlier comment')].filter(Boolean)
      return { text: `Watching ${name}${facts.length > 0 ? `: ${facts.join(', ')}` : ''}.` }
    }
    case 'ci':
      if (event.state === 'failed') return redCi(name, event.head, event.failed)
      return { text: `${event.state === 'passed' ? 'CI passed' : 'No CI runs'} on ${name} at ${short(event.head)}.` }
    case 'conflict':
      return { text: `${name} conflicts with ${event.base} at ${short(event.head)}.`, actor: 'worker' }
    case 'resolved':
      return { text: `${name} no longer conflicts.` }
    case 'pushed':
      return { text: `${name} is now at ${short(event.head)}.` }
    case 'remark':
      return remark(name, event.remark)
    case 'draft':
      return { text: `${name} is a draft again.` }
    case 'ready':
      return { text: `${name} is ready for review.`, actor: 'reviewer' }
    case 'merged':
      return { text: `${name} was merged into ${event.base}.`, actor: 'lead' }
    case 'closed':
      return subject.kind === 'pr'
        ? { text: `${name} was closed without being merged.`, actor: 'lead' }
        : { text: `${name} was closed.` }
    case 'reopened':
      return { text: `${name} was reopened.`, actor: 'lead' }
    case 'labels': {
      const changes = [...event.added.map((label) => `+${label}`), ...event.removed.map((label) => `-${label}`)]
      return { text: `Labels of ${name}: ${oneLine(changes.join(', '), 1000)}` }
    }
    case 'commits': {
      const more = event.total > event.lines.length && `and ${event.total - event.lines.length} earlier`
      return { text: lines(`${count(event.total, 'new commit')} on ${event.branch} of ${name}:`, ...event.lines, more) }
    }
    case 'opened': {
      const item = nameOf({ ...subject, kind: subject.kind === 'new-prs' ? 'pr' : 'issue', target: `${event.number}` })
      return from(
        event.trusted,
        lines(`New: ${item}, from ${event.author}: ${oneLine(event.title, 300)}`, event.url),
        'lead',
      )
    }
    case 'other':
      return from(event.trusted, `${name}: ${clip(event.text, BODY_CHARACTERS)}`, event.wake)
  }
}

export function nameOf(subject: Subject): string {
  const { kind, repo, target } = subject
  if (kind === 'issue' || kind === 'pr') return `${kind === 'pr' ? 'PR' : 'issue'} ${repo ?? ''}#${target}`
  if (kind === 'repo') return `${repo ?? 'this repository'}${target.replace(/^[^:]*:?/, '').replace(/^./, ' in $&')}`
  return spelt(subject)
}

function from(trusted: boolean, text: string, actor: Actor | null): Told {
  if (!trusted) return { text, outside: true }
  return actor ? { text, actor } : { text }
}

function remark(name: string, { author, body, url, review, commit, place, trusted }: Remark): Told {
  const verbs = {
    approved: 'approved',
    'changes-requested': 'asked for changes to',
    commented: 'reviewed',
    dismissed: 'reviewed',
  }
  const where = place ? `, ${oneLine(place, 200)}` : review && commit ? ` at ${short(commit)}` : ''
  const heading = `${author}${trusted ? '' : ' (no write access)'} ${review ? verbs[review] : 'commented on'} ${name}${where}`
  const text = lines(`${heading}${body.trim() ? ':' : '.'}`, clip(body.trim(), BODY_CHARACTERS), url)
  return from(trusted, text, review === 'approved' ? 'lead' : 'worker')
}

function redCi(name: string, head: string, failed: Check[]): Told {
  const shown = failed.slice(0, CHECKS_SHOWN)
  const names = shown.map((check) => oneLine(check.name, 100)).join(', ')
  const details = shown
    .filter(({ url, output }) => url || output)
    .map((check) => outsideCheck(check, OUTPUT_CHARACTERS))
    .join('\n\n')
  const text = `CI failed on ${name} at ${short(head)} (${outsideLine(names)}).`
  return { text, ...(details && { details }), actor: 'worker' }
}
