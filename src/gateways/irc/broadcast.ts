import { kept } from '../../lib/maps.ts'
import type { Capabilities } from './capabilities.ts'
import { formatLine, type Line } from './line.ts'

export interface Origin {
  /** The member whose doing it is. */
  actorId?: string
  /** Set for what a sender is shown again only with echo-message. */
  echo?: boolean
  messageId?: string
}

/** Lines for many clients, built and serialised once for each set of capabilities among them. */
export class Broadcast {
  readonly lines: (capabilities: Capabilities) => Line[]
  readonly origin: Origin
  readonly #bytes = new Map<string, Buffer>()

  constructor(lines: (capabilities: Capabilities) => Line[], origin: Origin = {}) {
    this.lines = lines
    this.origin = origin
  }

  bytes(capabilities: Capabilities): Buffer {
    return kept(this.#bytes, capabilities.key, () => Buffer.from(this.lines(capabilities).map(formatLine).join('')))
  }
}

/** Broadcasts that go to the same clients one after another, and so can share one buffer. */
export class Bundle {
  readonly parts: Broadcast[]
  readonly whole: Broadcast

  constructor(parts: Broadcast[]) {
    this.parts = parts
    this.whole = new Broadcast((capabilities) => parts.flatMap((part) => part.lines(capabilities)))
  }
}
