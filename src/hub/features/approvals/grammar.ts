import { count } from '../../../lib/text.ts'
import { BullpenError } from '../../../protocol/core/errors.ts'
import type { Question } from '../../../protocol/features/approvals/approval.ts'
import { ID_SHAPE } from '../../../protocol/features/approvals/ids.ts'

export type Word = 'allow' | 'always' | 'deny'

const WORDS: Record<string, Word> = {
  y: 'allow',
  yes: 'allow',
  allow: 'allow',
  always: 'always',
  n: 'deny',
  no: 'deny',
  deny: 'deny',
}
const NUMBERS = /^\d+(?:[\s,;]+\d+)*$/

/** A message, as far as it could be the answer to an approval: `[WORD] [ID] [REST]`. */
export interface Reply {
  word: Word | undefined
  /** Something shaped like an id. Only the store knows whether it is one. */
  id: string | undefined
  rest: string
  /** All that follows the word, for when `id` turns out to be none. */
  afterWord: string
}

function firstToken(text: string): [token: string, rest: string] {
  const [whole = '', token = ''] = /^([^\s,:.!]*)[\s,:.!]*/.exec(text) ?? []
  return [token, text.slice(whole.length)]
}

/** A leading `@name` or `name:` of the agent that asked is how people address it, and not part of the answer. */
export function parseReply(text: string, addressed: string[]): Reply {
  const [first, afterFirst] = firstToken(text.trim())
  const body = addressed.includes(first.replace(/^@/, '').toLowerCase()) ? afterFirst : text.trim()
  const [token, afterToken] = firstToken(body)
  const word = Object.hasOwn(WORDS, token.toLowerCase()) ? WORDS[token.toLowerCase()] : undefined
  const afterWord = word ? afterToken : body
  const [id, rest] = firstToken(afterWord)
  return ID_SHAPE.test(id) ? { word, id, rest, afterWord } : { word, id: undefined, rest: afterWord, afterWord }
}

export function isNumbers(text: string): boolean {
  return text.length < 200 && NUMBERS.test(text)
}

/** Reads one answer for each question: option numbers, an option's label, or anything else as free text. */
export function parseAnswers(text: string, questions: Question[]): string[][] {
  const parts = (questions.length === 1 ? [text] : text.split(/[;\n]/)).map((part) => part.trim()).filter(Boolean)
  if (parts.length !== questions.length) {
    const hint = 'Put ";" between the answers, and "," between the options of one.'
    throw new BullpenError(
      'invalid_input',
      `That needs ${count(questions.length, 'answer')}, not ${parts.length}.`,
      hint,
    )
  }
  return questions.map((question, index) => chosen(parts[index] ?? '', question))
}

function chosen(part: string, { options, multiSelect }: Question): string[] {
  if (options.length === 0 || !isNumbers(part)) {
    return [options.find(({ label }) => label.toLowerCase() === part.toLowerCase())?.label ?? part]
  }
  const numbers = [...new Set(part.split(/\D+/).map(Number))]
  if (numbers.length > 1 && !multiSelect) throw new BullpenError('invalid_input', 'That question takes one option.')
  return numbers.map((number) => {
    const option = options[number - 1]
    if (option) return option.label
    throw new BullpenError('invalid_input', `There is no option ${number}; they go from 1 to ${options.length}.`)
  })
}
