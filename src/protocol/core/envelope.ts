import { clip, formatBytes, inert } from '../../lib/text.ts'
import { addressOf } from './address.ts'
import { parseMentions } from './mentions.ts'
import { nameKey } from './names.ts'
import type { Message } from './records.ts'
import { maskSecrets } from './secrets.ts'

type Attributes = Record<string, string | number | null | undefined>

/**
 * Shows messages to a model. The tag carries a random suffix that no writer could have known, so their text is passed
 * as written and still cannot close its envelope or forge another.
 */
export class Envelopes {
  readonly #tag = `message-${crypto.randomUUID().slice(0, 8)}`
  readonly #viewer: string

  constructor(viewer: string) {
    this.#viewer = viewer
  }

  /** A secret in it is masked, unless it was addressed to the viewer. */
  wrap(message: Message, extra: Attributes = {}, isAddressed = addresses(message, this.#viewer)): string {
    const attributes: Attributes = {
      id: message.id,
      from: message.author,
      kind: message.authorKind === 'guest' ? 'outside text' : message.authorKind,
      in: addressOf(message, this.#viewer),
      title: message.title,
      [message.kind === 'answer' ? 'answers' : 'replyTo']: message.replyTo,
      edited: message.deletedAt ? null : message.editedAt,
      ...extra,
    }
    const listed = Object.entries(attributes).flatMap(([name, value]) => (value ? ` ${name}=${quote(`${value}`)}` : []))
    const wrapped = `<${this.#tag}${listed.join('')}>\n${inert(bodyOf(message))}\n</${this.#tag}>`
    return isAddressed ? wrapped : maskSecrets(wrapped)
  }
}

function addresses({ dm, text }: Message, viewer: string): boolean {
  return (
    dm?.includes(viewer) ??
    parseMentions(text).some(({ spellings }) => spellings.some((name) => nameKey(name) === nameKey(viewer)))
  )
}

/** The start of a message, for a list. It is masked first, so that the cut leaves no half of a secret. */
export function clipped(text: string, characters: number): string {
  return text.length > characters ? clip(maskSecrets(text), characters) : text
}

/** Text of a member's choosing, such as a title or topic, on one line and unable to open or close a tag. */
export function quote(text: string): string {
  return inert(JSON.stringify(text)).replaceAll('<', '\\u003c').replaceAll('>', '\\u003e')
}

export function bodyOf({ text, details, action, artifacts, attachments }: Message): string {
  const parts = [
    text,
    details && `Details:\n${details}`,
    action && `Action: ${action}`,
    artifacts.length > 0 && `Artifacts: ${artifacts.join(', ')}`,
    attachments.length > 0 &&
      `Attached: ${attachments.map(({ name, bytes }) => `${name} (${formatBytes(bytes)})`).join(', ')}`,
  ]
  return parts.filter(Boolean).join('\n\n')
}
