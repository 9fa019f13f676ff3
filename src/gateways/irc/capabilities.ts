export const MULTILINE = { maxBytes: 128 * 1024, maxLines: 1000 }

/** Each capability, with the value that CAP LS 302 shows. */
export const OFFERED = {
  'account-tag': '',
  'away-notify': '',
  batch: '',
  'cap-notify': '',
  'draft/chathistory': '',
  'draft/message-redaction': '',
  'draft/multiline': `max-bytes=${MULTILINE.maxBytes},max-lines=${MULTILINE.maxLines}`,
  'draft/read-marker': '',
  'echo-message': '',
  'labeled-response': '',
  'message-tags': '',
  'multi-prefix': '',
  sasl: 'PLAIN',
  'server-time': '',
  'userhost-in-names': '',
}

export type Capability = keyof typeof OFFERED

/** Those that change how a relayed line is written. */
const SHAPING: readonly Capability[] = [
  'account-tag',
  'away-notify',
  'batch',
  'draft/message-redaction',
  'draft/multiline',
  'message-tags',
  'server-time',
]

export class Capabilities {
  readonly enabled: ReadonlySet<Capability>
  /** Equal for clients that get the same bytes, so that a line is serialised once for all of them. */
  readonly key: string

  constructor(enabled: Iterable<Capability> = []) {
    this.enabled = new Set(enabled)
    this.key = SHAPING.filter((name) => this.has(name)).join()
  }

  has(name: Capability): boolean {
    return this.enabled.has(name)
  }

  /** The result of a CAP REQ, which is granted whole or not at all. */
  after(request: string): Capabilities | undefined {
    const enabled = new Set(this.enabled)
    for (const word of request.split(' ').filter(Boolean)) {
      const name = word.replace(/^-/, '')
      if (!isOffered(name)) return undefined
      if (word === name) enabled.add(name)
      else enabled.delete(name)
    }
    return new Capabilities(enabled)
  }
}

function isOffered(name: string): name is Capability {
  return Object.hasOwn(OFFERED, name)
}
