import { inert } from '../../lib/text.ts'
import { addressOf } from './address.ts'
import type { Message } from './records.ts'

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

  wrap(message: Message, extra: Attributes = {}): string {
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
    return `<${this.#tag}${listed.join('')}>\n${inert(bodyOf(message))}\n</${this.#tag}>`
  }
}

/** Text of a member's choosing, such as a title or topic, on one line and unable to open or close a tag. */
export function quote(text: string): string {
  return inert(JSON.stringify(text)).replaceAll('<', '\\u003c').replaceAll('>', '\\u003e')
}

export function bodyOf({ text, details, action, artifacts }: Message): string {
  const parts = [
    text,
    details && `Details:\n${details}`,
    action && `Action: ${action}`,
    artifacts.length > 0 && `Artifacts: ${artifacts.join(', ')}`,
  ]
  return parts.filter(Boolean).join('\n\n')
}
