import { oneLine } from '../../../lib/text.ts'
import { BullpenError } from '../../core/errors.ts'
import { Grant, isPort, isThisMachine } from '../../core/grant.ts'
import { suggest } from '../../core/names.ts'

type Kind = Exclude<Grant['kind'], 'unsandboxed'>

const EXAMPLES: Record<Kind, string> = {
  host: 'api.example.com',
  port: '5432',
  read: '~/.config/foo',
  write: '~/data',
  command: 'docker compose',
  variable: 'STRIPE_KEY',
}
const KINDS = Object.keys(EXAMPLES) as Kind[]
const SYNONYMS = new Map<string, Kind>([
  ['domain', 'host'],
  ['localhost', 'port'],
  ['cmd', 'command'],
  ['env', 'variable'],
  ['var', 'variable'],
])

const NEXT_GRANT = new RegExp(`\\n|[,;]\\s*(?=(?:${KINDS.join('|')})[\\s:=])`, 'i')
const KIND_AND_VALUE = /^([^\s:=]*)\s*(?:=|:(?!:))?\s*(.*)$/s
const ADDRESS = /^(?:[a-z][\w+.-]*:\/\/(?:[^/]*@)?)?(\[[^\]]*\]|[^\s:/?#@]+)(?::(\d+))?(?:[/?#]\S*)?$/i

/** Reads one entry of the `grants` setting: `port 5432`, or a mapping such as `port: 5432` or `hosts: [a, b]`. */
export function parseGrants(entry: unknown): Grant[] {
  if (typeof entry !== 'object' || entry === null) {
    const lines = String(entry).split(NEXT_GRANT)
    return lines.filter((line) => line.trim() !== '').map(parseLine)
  }
  if ('kind' in entry && 'value' in entry) return [parseGrant(String(entry.kind), scalar(entry.value))]
  return Object.entries(entry).flatMap(([kind, values]) => [values].flat().map((one) => parseGrant(kind, scalar(one))))
}

/** Reads a kind and a value as a person types them, in settings or on the command line. */
function parseGrant(word: string, typed: string): Grant {
  const kind = kindOf(word)
  const value = typed.trim().replace(/^(["'])([^"']*)\1$/, '$2')
  if (value === '') throw fault(`"${kind}" needs a value.`, `For example: ${kind} ${EXAMPLES[kind]}.`)
  const result = Grant.safeParse(READERS[kind](value))
  if (result.success) return result.data
  throw fault(`${quoted(value)} ${result.error.issues[0]?.message.replace(/^(?!must)/, 'is refused: ')}.`)
}

/** Reads the words after a kind on a command line: a command's are one value, and any other kind's are one each. */
export function parseWords(word: string, values: readonly string[]): Grant[] {
  if (kindOf(word) === 'command') return [parseGrant(word, values.join(' '))]
  // Such a word would pass for the name of a host or a variable.
  const second = values.slice(1).find((value) => KINDS.some((kind) => kind === value))
  if (second) throw fault(`"${second}" starts another kind of grant.`, 'Add one kind at a time.')
  return values.map((value) => parseGrant(word, value))
}

function kindOf(word: string): Kind {
  const name = word.toLowerCase().replace(/s?:?$/, '')
  const kind = KINDS.find((known) => known === name) ?? SYNONYMS.get(name)
  if (kind) return kind
  if (name === 'unsandboxed') {
    throw fault(
      'Consent to work with no sandbox cannot be a setting.',
      'An owner runs `bullpen grant add unsandboxed`.',
    )
  }
  const kinds = `A grant starts with one of ${KINDS.join(', ')}, as in "port 5432".`
  throw fault(`There is no kind of grant ${quoted(word)}.`, suggest(word, KINDS) ?? kinds)
}

function parseLine(line: string): Grant {
  const text = line.trim()
  const address = /:\d|:\/\//.test(text) ? addressOf(text) : undefined
  if (address && isThisMachine(address.host)) return parseGrant('host', text)
  if (address && text.includes('://')) throw fault('An address needs its kind.', `Write "host ${address.host}".`)
  const [, word = '', value = ''] = KIND_AND_VALUE.exec(text) ?? []
  return parseGrant(word, value)
}

const READERS: Record<Kind, (value: string) => Grant> = {
  host: readHost,
  port: readPort,
  read: (value) => ({ kind: 'read', value: readPath(value) }),
  write: (value) => ({ kind: 'write', value: readPath(value) }),
  // Harnesses' own rules mark a prefix with a last "*". Every command grant is a prefix.
  command: (value) => ({ kind: 'command', value: value.replace(/[\s:]\*$/, '').replace(/\s+/g, ' ') }),
  variable(value) {
    if (!value.includes('=')) return { kind: 'variable', value: value.replace(/^\$\{?(\w+)\}?$/, '$1') }
    throw fault(
      'A variable is granted by its name alone.',
      'Its value comes from the environment or the setting "env".',
    )
  },
}

function readHost(value: string): Grant {
  const address = /^\d+$|^[\d.]+\/\d+$/.test(value) ? undefined : addressOf(value)
  if (!address)
    throw fault(`${quoted(value)} is not one host.`, 'Write a name such as api.example.com or *.example.com.')
  const { host, port } = address
  if (!isThisMachine(host)) return { kind: 'host', value: port ? `${host}:${portNumber(port)}` : host }
  if (port) return { kind: 'port', value: portNumber(port) }
  throw fault(
    `${host} is this machine, which is opened one port at a time.`,
    'Grant a port instead, as in "port 5432".',
  )
}

function readPort(value: string): Grant {
  const address = /.:\d/.test(value) ? addressOf(value) : undefined
  if (!address?.port) return { kind: 'port', value: portNumber(value.replace(/^:/, '')) }
  if (isThisMachine(address.host)) return { kind: 'port', value: portNumber(address.port) }
  throw fault(
    `A port is one of this machine, and ${address.host} is not.`,
    `Write "host ${address.host}:${address.port}".`,
  )
}

function portNumber(text: string): string {
  if (!/^\d+$/.test(text)) throw fault(`${quoted(text)} is not a port number.`, 'Give each port a grant of its own.')
  if (isPort(text)) return String(Number(text))
  throw fault(`There is no port ${text}: ports go from 1 to 65535.`)
}

function readPath(value: string): string {
  if (/[\s,;]~?\/|[,;]$/.test(value))
    throw fault(`${quoted(value)} looks like a list of paths.`, 'Give each path a grant of its own, with no comma.')
  const path = value.replace(/^\$(HOME|\{HOME\})(?=\/|$)/, '~').replace(/(\/\*{1,2}|\/+)$/, '')
  if (path === '' || path === '~') throw fault(`${quoted(value)} is too wide.`, 'Name a directory inside it.')
  if (/^~?\//.test(path)) return path
  throw fault(`${quoted(value)} is a relative path.`, 'Start it with / or ~/.')
}

/** The host comes out as a client would send it: in lower case, in ASCII, and with no last dot. */
function addressOf(text: string): { host: string; port: string | undefined } | undefined {
  const [, name, port] = ADDRESS.exec(/^[\da-f]*:[\da-f]*:[\da-f:]*$/i.test(text) ? `[${text}]` : text) ?? []
  if (!name || !URL.canParse(`http://${name}`)) return undefined
  return { host: new URL(`http://${name}`).hostname.replace(/\.$/, ''), port }
}

function scalar(value: unknown): string {
  if (typeof value !== 'object' || value === null) return String(value ?? '')
  throw fault("A grant's value is text, not a list or a mapping.", 'For example: port 5432.')
}

function quoted(text: string): string {
  return `"${oneLine(text, 80)}"`
}

function fault(cause: string, hint?: string): BullpenError {
  return new BullpenError('invalid_input', cause, hint)
}
