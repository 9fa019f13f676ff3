// Files travel a part at a time, as ordinary calls, so every way to a hub carries them and none is held whole.

import { BullpenError } from '../protocol/core/errors.ts'
import { attachmentTooLarge, LIMITS, TOO_MANY_ATTACHMENTS } from '../protocol/core/limits.ts'
import type { Attachment } from '../protocol/core/records.ts'
import { PART_BYTES } from '../protocol/features/attachments/parts.ts'
import type { Output } from '../protocol/operations.ts'
import type { Client } from './client.ts'

type Caller = Pick<Client, 'call'>

export function fromBase64(base64: string): Uint8Array<ArrayBuffer> {
  return Uint8Array.from(atob(base64), (character) => character.charCodeAt(0))
}

function toBase64(bytes: Uint8Array): string {
  return btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(''))
}

/** Refuses files that a message could not carry, before any of them is sent. */
export function assertAttachable(files: { name: string; size: number }[], already = 0): void {
  if (files.length + already > LIMITS.attachments) throw new BullpenError('limit_exceeded', TOO_MANY_ATTACHMENTS)
  const large = files.find(({ size }) => size > LIMITS.attachmentBytes)
  if (large) throw new BullpenError('limit_exceeded', attachmentTooLarge(large.name))
}

/**
 * Uploads a file, whose id can then be among a message's `attachments`.
 *
 * @example
 * const { id } = await upload(client, 'screen.png', await openAsBlob('screen.png'))
 */
export async function upload(client: Caller, name: string, file: Blob): Promise<Attachment> {
  assertAttachable([{ name, size: file.size }])
  const id = crypto.randomUUID()
  for (let part = 0; part === 0 || part * PART_BYTES < file.size; part++) {
    const bytes = new Uint8Array(await file.slice(part * PART_BYTES, (part + 1) * PART_BYTES).arrayBuffer())
    await client.call('attachments.upload', { upload: id, part, base64: toBase64(bytes) })
  }
  return client.call('attachments.finish', { upload: id, name, bytes: file.size })
}

/** An attachment's content, a part at a time. */
export async function* download(client: Caller, id: string): AsyncGenerator<Uint8Array<ArrayBuffer>> {
  for (let part: number | null = 0; part !== null; ) {
    const { base64, next }: Output<'attachments.read'> = await client.call('attachments.read', { id, part })
    yield fromBase64(base64)
    part = next
  }
}
