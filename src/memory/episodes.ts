import { clip, oneLine } from '../lib/text.ts'
import { credentialIn } from '../protocol/core/secrets.ts'
import type { Episode } from '../protocol/features/memory/memory.ts'
import { sameStatement } from '../protocol/features/memory/statements.ts'
import { type Note, newNote } from './files.ts'

const LESSON = /^- Lesson, \d{4}-\d\d-\d\d: (.*)/
const LESSON_CHARACTERS = 600

/** Nobody is there to reword a run's record, so a line with a credential is left out rather than refused. */
function harmless(text: string): string {
  if (credentialIn(text) === 'a private key') return '(left out: it seemed to hold a private key)'
  return text.replace(/^.+$/gm, (line) => (credentialIn(line) ? '(left out: it seemed to hold a credential)' : line))
}

export function episodeSuffix(run: string): string {
  return `-${run.replace(/[^\w-]/g, '-')}.md`
}

export function episodeNote(path: string, episode: Episode, limit: number): Note {
  const { goal, outcome, summary, evidence, unresolved, lessons } = episode
  const list = (items: string[]) => items.map((item) => `- ${oneLine(harmless(item), LESSON_CHARACTERS)}`).join('\n')
  const sections = Object.entries({
    Goal: harmless(goal),
    Outcome: harmless(`${outcome}. ${summary}`).trim(),
    Lessons: list(lessons),
    Unresolved: list(unresolved),
    Evidence: list(evidence),
  }).filter(([, text]) => text !== '')
  const text = sections.map(([label, body]) => clip(`${label}:\n${body}`, Math.floor(limit / sections.length) - 2))
  return newNote(path, limit, oneLine(harmless(goal), 160), text.join('\n\n'))
}

/** The project context with new lessons at its end. The oldest lessons make room, and are given back as `moved`. */
export function withLessons({ text, limit }: Note, lessons: string[], date: string) {
  const lines = text ? text.split('\n') : []
  const added: string[] = []
  for (const lesson of lessons.filter((one) => one.trim() !== '' && !credentialIn(one))) {
    const statement = oneLine(lesson, LESSON_CHARACTERS)
    const isKnown = [...lines, ...added].some((line) => sameStatement(LESSON.exec(line)?.[1] ?? line, statement))
    if (!isKnown) added.push(`- Lesson, ${date}: ${statement}`)
  }
  lines.push(...added)
  const moved: string[] = []
  while (added.length > 0 && lines.join('\n').length > limit) {
    const oldest = lines.findIndex((line) => LESSON.test(line))
    if (oldest < 0) break
    moved.push(...lines.splice(oldest, 1))
  }
  return { text: lines.join('\n'), added, moved }
}

export function lessonOf(line: string): string {
  return LESSON.exec(line)?.[1] ?? line
}
