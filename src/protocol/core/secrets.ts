import { BullpenError } from './errors.ts'
import { SHAPES } from './secret-shapes.ts'

export interface Secret {
  /** Such as "an access token". */
  kind: string
  start: number
  end: number
  /** The variable that it is the value of, if that is how it is known. */
  variable?: string
}

/** Secrets that have no shape to be known by, each with its variable. Every text of this process is searched for them. */
const learnt = new Map<string, string>()

export function learnSecret(variable: string, value: string): void {
  learnt.set(value, variable)
}

/** The credentials in a text, in order and without overlaps. */
export function findSecrets(text: string): Secret[] {
  const found: Secret[] = []
  for (const { kind, pattern } of SHAPES) {
    // Unlike `matchAll`, this makes no copy of the pattern, and most texts match none.
    for (let match = pattern.exec(text); match; match = pattern.exec(text)) {
      const [start, end] = match.indices?.findLast(Boolean) ?? [0, 0]
      found.push({ kind, start, end })
    }
  }
  for (const [value, variable] of learnt) {
    for (let start = text.indexOf(value); start >= 0; start = text.indexOf(value, start + value.length))
      found.push({ kind: `the value of ${variable}`, start, end: start + value.length, variable })
  }
  const apart: Secret[] = []
  for (const secret of found.sort((one, other) => one.start - other.start)) {
    const last = apart.at(-1)
    if (last && secret.start < last.end) last.end = Math.max(last.end, secret.end)
    else apart.push(secret)
  }
  return apart
}

/** What kind of credential a text holds, if any. */
export function secretIn(text: string): string | undefined {
  return findSecrets(text)[0]?.kind
}

/** The text with `[redacted]` in place of each credential. Mask a text before cutting it. */
export function maskSecrets(text: string): string {
  return masked(text, findSecrets(text))
}

/** What a shell, or the reader of a URL, would act on. */
const ACTIVE = /[\s;|&<>()`'"\\#?]|\$[\w{]/

/** For a command that someone has to judge. What is shaped like a password, but could do something, stays in view. */
export function maskCommand(text: string): string {
  const isInert = ({ kind, start, end }: Secret) => {
    const secret = text.slice(start, end)
    return !ACTIVE.test(kind === 'a private key' ? secret.replace(/\s|\\[nr]/g, '') : secret)
  }
  return masked(text, findSecrets(text).filter(isInert))
}

function masked(text: string, secrets: Secret[]): string {
  const pieces = secrets.map(({ start, variable }, index) => {
    return `${text.slice(secrets[index - 1]?.end ?? 0, start)}[redacted${variable ? `:${variable}` : ''}]`
  })
  return pieces.join('') + text.slice(secrets.at(-1)?.end ?? 0)
}

const ASSIGNMENT =
  /(?:password|passwd|passphrase|secret|token|(?:api|access|private|secret)[ _-]?key)["']? {0,3}(?:[:=]| is ) {0,3}["'`]?([^\s"'`,;]{6,200})/gi
/** Says where a secret is, or stands in for one. */
const REFERENCE = /^([$<{*%~/.]|process\.env|os\.environ|https?:)|^[A-Z][A-Z\d]*(_[A-Z\d]+)+\.?$|\(/

/** Like `secretIn`, but it also guesses from words such as "password:". For where a false alarm costs little. */
export function credentialIn(text: string): string | undefined {
  const known = secretIn(text)
  if (known) return known
  if (/-----BEGIN [A-Z ]{0,30}PRIVATE KEY/.test(text)) return 'a private key'
  const values = [...text.matchAll(ASSIGNMENT)].map(([, value = '']) => value)
  const isOpaque = (value: string) => (/\d/.test(value) && /[a-z]/i.test(value)) || /^[A-Za-z+/]{32,}$/.test(value)
  return values.some((value) => isOpaque(value) && !REFERENCE.test(value)) ? 'a password or key' : undefined
}

export function assertNoCredential(text: string): void {
  const kind = credentialIn(text)
  if (!kind) return
  const hint = 'Memory is kept in git and shown to models. Say where the secret is kept instead.'
  throw new BullpenError('invalid_input', `That was not saved: it seems to hold ${kind}.`, hint)
}

/** Masks every string in a value that JSON can hold. */
export function withoutSecrets<T>(value: T): T {
  return JSON.parse(
    JSON.stringify(value, (_, part: unknown) => (typeof part === 'string' ? maskSecrets(part) : part)),
  ) as T
}

/** The question for a person who is about to send a secret, if they are. */
export function secretWarning(...texts: (string | undefined)[]): string | undefined {
  const kind = secretIn(texts.join('\n'))
  return (
    kind &&
    `This seems to hold ${kind}. It would stay on the record, and reach the model provider of each agent that it is addressed to.`
  )
}
