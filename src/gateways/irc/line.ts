export type Tags = Record<string, string | undefined>

/** One line of the IRC protocol. */
export interface Line {
  tags?: Tags
  source?: string
  command: string
  params: string[]
}

/** A line's limit without its tags, and with its CRLF. */
export const LINE_BYTES = 512
export const CLIENT_TAG_BYTES = 4094

const ESCAPED: Record<string, string> = { ';': '\\:', ' ': '\\s', '\\': '\\\\', '\r': '\\r', '\n': '\\n', '\0': '' }
const UNESCAPED: Record<string, string> = { ':': ';', s: ' ', r: '\r', n: '\n' }
/** Their last parameter is no free text, so it gets a colon only if it needs one. */
const WORDS_ONLY = /^(AUTHENTICATE|BATCH|CHATHISTORY|INVITE|JOIN|MARKREAD|MODE|NICK|TAGMSG|221|324|329|333|341)$/

const WORD = /^[^ :][^ ]*$/
const COMMONEST = /^PRIVMSG (#[^ ]*) :(.*)$/s

/** Gives undefined for a line with no command. */
export function parseLine(text: string): Line | undefined {
  const said = COMMONEST.exec(text)
  if (said) return { tags: undefined, source: undefined, command: 'PRIVMSG', params: [said[1] ?? '', said[2] ?? ''] }

  const [, tags, source, command, rest = ''] = /^ *(?:@([^ ]*) +)?(?::([^ ]*) +)?([^ @:][^ ]*)(.*)$/s.exec(text) ?? []
  if (!command) return undefined
  const trailingAt = rest.indexOf(' :')
  const params = (trailingAt < 0 ? rest : rest.slice(0, trailingAt)).split(' ').filter((word) => word !== '')
  if (trailingAt >= 0) params.push(rest.slice(trailingAt + 2))
  return { tags: tags === undefined ? undefined : parseTags(tags), source, command: command.toUpperCase(), params }
}

function parseTags(text: string): Tags {
  const pairs = text.split(';').map((tag) => {
    const [key = '', ...value] = tag.split('=')
    return [key, value.join('=').replace(/\\(.?)/gs, (_, next: string) => UNESCAPED[next] ?? next)] as const
  })
  return Object.fromEntries(pairs.filter(([key]) => key !== ''))
}

/** Whatever the parts hold, the result is one line within the limit: this is why no text can inject another. */
export function formatLine({ tags = {}, source, command, params }: Line): string {
  let words = ''
  for (let index = 0; index < params.length; index++) words += ` ${wordFor(command, params, index)}`
  const body = (source ? `:${source.replace(/[\0\r\n ]/g, '')} ` : '') + command + words
  return `${formatTags(tags)}${withinBytes(body, LINE_BYTES - 2)}\r\n`
}

function wordFor(command: string, params: string[], index: number): string {
  const text = params[index]?.replace(/[\0\r\n]/g, ' ') ?? ''
  if (index < params.length - 1) return WORD.test(text) ? text : '*'
  return WORDS_ONLY.test(command) && WORD.test(text) ? text : `:${text}`
}

function formatTags(tags: Tags): string {
  let text = ''
  for (const key in tags) {
    const value = tags[key]?.replace(/[; \\\r\n\0]/g, (character) => ESCAPED[character] ?? '')
    if (value !== undefined) text += `${text ? ';' : '@'}${key}${value ? `=${value}` : ''}`
  }
  return text && `${text} `
}

/** The longest start of a text that fits, ending on a whole character. */
export function withinBytes(text: string, bytes: number): string {
  if (text.length * 3 <= bytes) return text
  const encoded = Buffer.from(text.slice(0, bytes + 1))
  if (encoded.length <= bytes) return text
  let end = bytes
  while (((encoded[end] ?? 0) & 0xc0) === 0x80) end--
  return encoded.toString('utf8', 0, end)
}

/** Pieces that fit and that join up to the text again. They end after a space where one is near. */
export function splitText(text: string, bytes: number): string[] {
  const pieces: string[] = []
  let rest = text
  for (let most = withinBytes(rest, bytes); most.length < rest.length; most = withinBytes(rest, bytes)) {
    const afterSpace = most.lastIndexOf(' ') + 1
    const length = afterSpace > most.length / 2 ? afterSpace : most.length
    pieces.push(rest.slice(0, length))
    rest = rest.slice(length)
  }
  return [...pieces, rest]
}
