import { sha256 } from '../lib/sha256.ts'
import { clip } from '../lib/text.ts'
import type { LineNote, NewPull, Note, Verdict } from './forge.ts'
import { short } from './rules.ts'

/** GitHub takes 65,536 characters in a body. */
const BODY_CHARACTERS = 60_000
/** Only at the very end and on a line of its own, so that a person who quotes one of ours is still heard. */
const MARK = /\n<!-- bullpen:[0-9a-f]{16} -->\s*$/

const DEPENDENCY =
  /\b(?:depends[ -]on|blocked[ -]by)\b[*_: \t]*(?:((?:\n\s*[-*+] .*)+)|\s*((?:"[^"\n]*"|[^\n).;]|\.(?=\S))+))/gi

/** An invisible last line, by which we know our own text and what it was for. */
export function markOf(key: string): string {
  return `<!-- bullpen:${sha256(key).slice(0, 16)} -->`
}

export function marked(key: string, text: string): string {
  return `${clip(text, BODY_CHARACTERS)}\n\n${markOf(key)}`
}

export function isMarked(body: string, key?: string): boolean {
  return MARK.test(body) && (key === undefined || body.trimEnd().endsWith(markOf(key)))
}

export function commentBody({ key, by, text }: Note): string {
  return marked(key, `**${by}**:\n\n${text}`)
}

/** `lines` are those that the forge does not show on their lines. */
export function verdictBody({ key, by, text, commit, approved }: Verdict, lines: LineNote[] = []): string {
  const verb = approved === null ? 'comments on' : approved ? 'approves' : 'asks for changes to'
  const placed = lines.map((one) => `${one.path}:${one.line}: ${one.text}`)
  return marked(key, [`**${by}** ${verb} ${short(commit)}:`, text, ...placed].join('\n\n'))
}

export function lineBody({ key, by }: Verdict, { text }: LineNote, at: number): string {
  return commentBody({ key: `${key} ${at}`, by, text })
}

export function pullBody({ branch, body, closes }: NewPull): string {
  return marked(branch, closes === null ? body : `Closes #${closes}\n\n${body}`)
}

/** The issues that a text says it depends on: in the rest of that sentence or bracket, or in a list below. */
export function dependenciesIn(text: string): number[] {
  const clauses = [...text.replaceAll('\r', '').matchAll(DEPENDENCY)].map(([, list, clause]) => list ?? clause ?? '')
  return clauses
    .flatMap((clause) => [...clause.matchAll(/(?<![\w/-])#(\d{1,7})\b/g)])
    .map(([, digits]) => Number(digits))
}
