import { InvalidArgumentError, Option } from 'commander'
import { BullpenError, hasCode } from '../../protocol/core/errors.ts'
import { LIMITS, MESSAGE_TOO_LARGE } from '../../protocol/core/limits.ts'
import { UsageError } from './shell.ts'

export function wholeNumber(text: string): number {
  if (/^\d+$/.test(text)) return Number(text)
  throw new InvalidArgumentError('It must be a whole number.')
}

export function positiveWholeNumber(text: string): number {
  if (/^0*[1-9]\d*$/.test(text)) return Number(text)
  throw new InvalidArgumentError('It must be a whole number above 0.')
}

export function positiveNumber(text: string): number {
  if (Number(text) > 0 && Number.isFinite(Number(text))) return Number(text)
  throw new InvalidArgumentError('It must be a number above 0.')
}

export function fraction(text: string): number {
  if (text.trim() !== '' && Number(text) >= 0 && Number(text) <= 1) return Number(text)
  throw new InvalidArgumentError('It must be a number from 0 to 1.')
}

export function choiceOption(flags: string, description: string, choices: readonly string[]): Option {
  return new Option(flags, description).choices(choices)
}

/** The option of every command that lists a page of something. */
export function limitOption(things: string, byDefault: number): Option {
  return new Option('-n, --limit <n>', `how many ${things} (default: ${byDefault})`).argParser(positiveWholeNumber)
}

export function logFileOption(): Option {
  return new Option('--log-file <file>', 'log to rotated files named after this one, in place of stderr')
}

/** Makes the refusal of something that was typed on the command line count as wrong usage. */
export function asTyped<T>(parse: () => T): T {
  try {
    return parse()
  } catch (error) {
    throw hasCode(error, 'invalid_input') ? new UsageError(error.message, error.hint) : error
  }
}

export function repeated(value: string, earlier: string[] = []): string[] {
  return [...earlier, value]
}

export function commaSeparated(value: string, earlier: string[] = []): string[] {
  return [...earlier, ...value.split(',').map((part) => part.trim())].filter((part) => part !== '')
}

/** The # needs quotes in a shell, so where only a channel can be meant it may be left out. */
export function channelName(text: string): string {
  return text.startsWith('#') ? text : `#${text}`
}

/** The text itself, or what is on stdin if it is `-`. */
export async function textOrStdin(text: string): Promise<string> {
  if (text !== '-') return text
  const chunks: Buffer[] = []
  let size = 0
  for await (const chunk of process.stdin as AsyncIterable<Buffer>) {
    size += chunk.length
    // The slack is for a last line ending, which is not part of the text.
    if (size > LIMITS.messageBytes + 2) throw new BullpenError('limit_exceeded', MESSAGE_TOO_LARGE)
    chunks.push(chunk)
  }
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(Buffer.concat(chunks)).replace(/\r?\n$/, '')
  } catch {
    throw new BullpenError('invalid_input', 'The text on stdin is not valid UTF-8.')
  }
}

export async function ask(question: string): Promise<string> {
  const { createInterface } = await import('node:readline')
  const terminal = createInterface({ input: process.stdin, output: process.stdout })
  try {
    return await new Promise<string>((resolve, reject) => {
      terminal.once('close', () => reject(new UsageError('Cancelled.')))
      terminal.question(`${question} `, (answer) => resolve(answer.trim()))
    })
  } finally {
    terminal.close()
  }
}

export async function confirm(question: string, byDefault: boolean): Promise<boolean> {
  const answer = await ask(`${question} ${byDefault ? '[Y/n]' : '[y/N]'}`)
  return answer === '' ? byDefault : /^y(es)?$/i.test(answer)
}

/** Aborts on Ctrl-C, SIGTERM or the loss of the terminal. A second signal is left to end the process. */
export function interruption(): AbortSignal {
  const controller = new AbortController()
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.once(signal, () => controller.abort())
  return controller.signal
}

/** Asks without showing what is typed. */
export async function askSecret(question: string): Promise<string> {
  const { createInterface } = await import('node:readline')
  const terminal = createInterface({ input: process.stdin, terminal: true })
  process.stderr.write(`${question} `)
  try {
    for await (const line of terminal) return line
    throw new UsageError('Cancelled.')
  } finally {
    terminal.close()
    process.stderr.write('\n')
  }
}

export function assertNamesOrAll(names: string[], all: boolean | undefined): void {
  if (names.length > 0 === Boolean(all)) throw new UsageError("Give either an agent's name or --all.")
}

/** Asks a person who is about to put a secret on the record. */
export async function confirmSecrets(
  { interactive }: { interactive: boolean },
  ...texts: (string | undefined)[]
): Promise<void> {
  const warning = interactive && (await import('../../protocol/core/secrets.ts')).secretWarning(...texts)
  if (warning && !(await confirm(`${warning} Send it all the same?`, false)))
    throw new BullpenError('conflict', 'Nothing was sent.')
}

const MS_IN: Record<string, number> = { m: 60_000, h: 3_600_000, d: 86_400_000, w: 604_800_000 }

/** A time in ISO 8601, or a date alone, from either of those or from a while ago. */
export function moment(text: string): string {
  const [, amount, unit = ''] = /^(\d{1,4})([mhdw])$/.exec(text) ?? []
  if (amount) return new Date(Date.now() - Number(amount) * (MS_IN[unit] ?? 0)).toISOString()
  return /^\d{4}-\d\d-\d\d[T ]/.test(text) && Date.parse(text) ? new Date(text).toISOString() : text
}
