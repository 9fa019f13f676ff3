import { sha256 } from '../lib/sha256.ts'
import { clip } from '../lib/text.ts'
import type { Note, Verdict } from './forge.ts'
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

export function verdictBody({ key, by, text, commit, approved }: Verdict): string {
  return marked(key, `**${by}** ${approved ? 'approves' : 'asks for changes to'} ${short(commit)}:\n\n${text}`)
}

/** What follows each "depends on" or "blocked by": the rest of its sentence or bracket, or the items of a list below. */
export function dependencyClauses(text: string): string[] {
  return [...text.replaceAll('\r', '').matchAll(DEPENDENCY)].flatMap(([, list, clause = '']) =>
    list ? list.split(/\n\s*[-*+] +(?:\[[ xX]\] +)?/).slice(1) : clause.trim(),
  )
}
