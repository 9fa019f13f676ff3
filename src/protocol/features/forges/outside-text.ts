import { clip, oneLine } from '../../../lib/text.ts'
import { quote } from '../../core/envelope.ts'
import type { Check } from './forge.ts'

// Marks for words that a stranger, or the code under test, may have chosen, where they stand among our own.

const LINE_BREAK = /\r\n|[\n\v\f\r\u0085\u2028\u2029]/
const QUOTED = '\n> '

export function outsideLine(text: string): string {
  return `outside text: ${quote(text)}`
}

/** Every line is quoted, so there is no end mark for the text to forge, and cutting its end off leaves it marked. */
export function outsideBlock(text: string): string {
  return text.trim() === '' ? '' : ['outside text:', ...text.trimEnd().split(LINE_BREAK)].join(QUOTED)
}

/** A check's name and address, and as much of the end of its output as fits. */
export function outsideCheck({ name, url, output }: Check, outputCharacters: number): string {
  const quoted = (output ?? '').trimEnd().split(LINE_BREAK).join(QUOTED)
  const end = quoted.slice(-Math.max(outputCharacters, 1)).replaceAll(QUOTED, '\n')
  return outsideBlock([oneLine(name, 100), url && clip(url, 500), end].filter(Boolean).join('\n'))
}
