import type { Agent } from '../../protocol/core/agent.ts'
import type { RosterEntry } from '../model/roster.ts'
import type { Tone } from '../model/work/runs.ts'
import { type Colour, dim, type Line, type Span, span, tinted } from './text/line.ts'

const AUTHOR_COLOURS: Colour[] = ['magenta', 'green', 'blue', 'cyan']
const NEARLY_FULL = 0.8
const TONES: Record<Tone, [mark: string, colour?: Colour]> = {
  busy: ['●', 'cyan'],
  good: ['✓', 'green'],
  needs: ['!', 'yellow'],
  bad: ['✗', 'red'],
  plain: ['○'],
}

/** Each has a shape of its own, so that nothing rests on colour. */
const STATUSES: Partial<Record<Agent['status'], Span>> = {
  working: tinted('green', '●'),
  held: tinted('yellow', '◆'),
  compacting: tinted('green', '●'),
  waiting: tinted('yellow', '?'),
  paused: tinted('yellow', '‖'),
  failed: tinted('red', '✗'),
  idle: tinted('green', '○'),
}

export function statusMark({ status }: Pick<Agent, 'status'>): Span {
  return STATUSES[status] ?? dim('◌')
}

export function fillOf({ contextFill, contextTokens }: RosterEntry): Line {
  if (contextFill === undefined) return contextTokens ? [dim(`${Math.ceil(contextTokens / 1000)}k`)] : []
  const text = `${Math.ceil(contextFill * 100)}%`
  return [contextFill >= NEARLY_FULL ? tinted('yellow', text) : dim(text)]
}

/** A member keeps its colour from one start to the next. */
export function nameOf(name: string): Span {
  const sum = [...name].reduce((total, character) => total + character.charCodeAt(0), 0)
  return span(name, { bold: true, color: AUTHOR_COLOURS[sum % AUTHOR_COLOURS.length] })
}

export function toned(tone: Tone, words: string): Span {
  const [mark, color] = TONES[tone]
  return span(`${mark} ${words}`, color ? { color } : { dim: true })
}
