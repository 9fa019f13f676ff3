// Files lie in the store in small chunks, so that backups, exports and every hub have them, and none is read whole.

import { createHash } from 'node:crypto'
import { orUndefined } from '../../../lib/or-undefined.ts'
import { sha256 } from '../../../lib/sha256.ts'
import { BullpenError } from '../../../protocol/core/errors.ts'
import { attachmentTooLarge, LIMITS } from '../../../protocol/core/limits.ts'
import type { Attachment } from '../../../protocol/core/records.ts'
import { CHUNK_BYTES, PART_BYTES } from '../../../protocol/features/attachments/parts.ts'
import type { Parsed } from '../../../protocol/operations.ts'
import type { Call, Caller, Scope, Tx } from '../../core/scope.ts'
import type { AttachmentRow } from './tables.ts'

const CHUNKS_PER_PART = PART_BYTES / CHUNK_BYTES
const CHUNK_CHARACTERS = (CHUNK_BYTES / 3) * 4
const UNSENT_FILES = 100
const PICTURES = { png: 'image/png', jpg: 'image/jpeg', gif: 'image/gif', webp: 'image/webp' } as const

export async function storePart(
  tx: Tx,
  caller: Caller,
  { upload, part, base64 }: Parsed<'attachments.upload'>,
): Promise<void> {
  const { db } = tx
  if (part * PART_BYTES + Buffer.byteLength(base64, 'base64') > LIMITS.attachmentBytes)
    throw new BullpenError('limit_exceeded', attachmentTooLarge('The file'))
  const known = await db.selectFrom('uploads').selectAll().where('id', '=', upload).executeTakeFirst()
  if (known && (known.member_id !== caller.id || known.hash !== null))
    throw new BullpenError('conflict', 'That upload is finished.', 'Use a new id for a new file.')
  if (!known) await begin(tx, caller, upload)

  const chunks = Array.from({ length: Math.ceil(base64.length / CHUNK_CHARACTERS) }, (_, at) => ({
    upload,
    number: part * CHUNKS_PER_PART + at,
    base64: base64.slice(at * CHUNK_CHARACTERS, (at + 1) * CHUNK_CHARACTERS),
  }))
  if (chunks.length > 0)
    await db
      .insertInto('file_chunks')
      .values(chunks)
      .onConflict((conflict) => conflict.doNothing())
      .execute()
}

async function begin({ db, now }: Tx, caller: Caller, id: string): Promise<void> {
  const unsent = await db
    .selectFrom('attachments')
    .select('id')
    .where('message_seq', 'is', null)
    .where('member_id', '=', caller.id)
    .execute()
  const unfinished = await db
    .selectFrom('uploads')
    .select('id')
    .where('hash', 'is', null)
    .where('member_id', '=', caller.id)
    .execute()
  if (unsent.length + unfinished.length >= UNSENT_FILES)
    throw new BullpenError(
      'limit_exceeded',
      `A member is limited to ${UNSENT_FILES} files that are uploaded and not sent.`,
      'They are removed after a week.',
    )
  await db.insertInto('uploads').values({ id, member_id: caller.id, hash: null, created_at: now }).execute()
}

export async function partOf({ db }: Scope, upload: string, part: number): Promise<string> {
  const chunks = await db
    .selectFrom('file_chunks')
    .select('base64')
    .where('upload', '=', upload)
    .where('number', '>=', part * CHUNKS_PER_PART)
    .where('number', '<', (part + 1) * CHUNKS_PER_PART)
    .orderBy('number')
    .execute()
  return chunks.map(({ base64 }) => base64).join('')
}

export async function finish(call: Call, { upload, name, bytes }: Parsed<'attachments.finish'>): Promise<Attachment> {
  const { caller } = call
  if (bytes > LIMITS.attachmentBytes) throw new BullpenError('limit_exceeded', attachmentTooLarge(name))
  const id = `f.${sha256(`${caller.id} ${upload}`).slice(0, 24)}`
  const made = ({ db }: Scope) => db.selectFrom('attachments').select('facts').where('id', '=', id).executeTakeFirst()
  const earlier = await made(call.read())
  if (earlier) return JSON.parse(earlier.facts) as Attachment

  const digest = createHash('sha256')
  let picture: Attachment['picture'] = null
  for (let part = 0; part * PART_BYTES <= bytes; part++) {
    const content = Buffer.from(await partOf(call.read(), upload, part), 'base64')
    if (content.length !== Math.min(PART_BYTES, bytes - part * PART_BYTES))
      throw new BullpenError(
        'invalid_input',
        `Part ${part} of ${name} is missing, or has the wrong size.`,
        'Upload the file again.',
      )
    if (part === 0) picture = await pictureIn(content)
    digest.update(content)
  }
  const hash = digest.digest('hex')
  // It becomes the name of a file on runners' disks.
  const safeName = name.replace(/[/\\\p{Cc}\p{Cf}]/gu, '_').replace(/^\.+$/, 'file')
  const attachment: Attachment = { id, name: safeName, bytes, picture }

  return call.write(async (tx) => {
    const { db } = tx
    if (await made(tx)) return attachment
    const own = await db
      .selectFrom('uploads')
      .select('id')
      .where('id', '=', upload)
      .where('member_id', '=', caller.id)
      .where('hash', 'is', null)
      .executeTakeFirst()
    if (!own) throw new BullpenError('not_found', `Nothing of ${name} has been uploaded.`)
    const same = await db.selectFrom('uploads').select('id').where('hash', '=', hash).executeTakeFirst()
    if (same) await removeUpload(tx, upload)
    else await db.updateTable('uploads').set({ hash }).where('id', '=', upload).execute()
    const row = { id, member_id: caller.id, message_seq: null, upload: same?.id ?? upload, created_at: tx.now }
    await db
      .insertInto('attachments')
      .values({ ...row, facts: JSON.stringify(attachment) })
      .execute()
    return attachment
  })
}

async function pictureIn(start: Buffer): Promise<Attachment['picture']> {
  const { imageSize } = await import('image-size')
  const found = orUndefined(() => imageSize(start))
  const type = PICTURES[found?.type as keyof typeof PICTURES]
  return found && type ? { type, width: found.width, height: found.height } : null
}

export async function removeUpload({ db }: Tx, upload: string): Promise<void> {
  await db.deleteFrom('file_chunks').where('upload', '=', upload).execute()
  await db.deleteFrom('uploads').where('id', '=', upload).execute()
}

/** Says whether its content went too, which it does unless another attachment has the same. */
export async function removeAttachment(tx: Tx, { id, upload }: Pick<AttachmentRow, 'id' | 'upload'>): Promise<boolean> {
  await tx.db.deleteFrom('attachments').where('id', '=', id).execute()
  if (await tx.db.selectFrom('attachments').select('id').where('upload', '=', upload).limit(1).executeTakeFirst())
    return false
  await removeUpload(tx, upload)
  return true
}
