import { BullpenError } from '../../../protocol/core/errors.ts'
import { Attachment } from '../../../protocol/core/records.ts'
import type { operations } from '../../../protocol/features/attachments/index.ts'
import { PART_BYTES } from '../../../protocol/features/attachments/parts.ts'
import type { Output, Parsed } from '../../../protocol/operations.ts'
import { prepared } from '../../../store/prepared.ts'
import { maySee } from '../../core/audience.ts'
import type { Erasure } from '../../core/erasure.ts'
import type { Feature } from '../../core/feature.ts'
import { whenDue } from '../../core/feature.ts'
import { findAgent } from '../../core/hosts/agents.ts'
import { callHost, liveRunnerOf, liveRunners, placeCall } from '../../core/hosts/calls.ts'
import { messageId } from '../../core/ids.ts'
import type { Post, Posted } from '../../core/message-types.ts'
import { messageRow } from '../../core/messages/records.ts'
import type { Call, Caller, Scope, Tx } from '../../core/scope.ts'
import { reads, writes } from '../../core/scope.ts'
import { daysAgo } from '../retention/marks.ts'
import { finish, partOf, removeAttachment, removeUpload, storePart } from './contents.ts'

const UNSENT_DAYS = 7

const unsent = prepared((db, { at }: { at: number }) =>
  db.selectFrom('attachments').selectAll().where('message_seq', 'is', null).where('created_at', '<', at).limit(1),
)
const unfinished = prepared((db, { at }: { at: number }) =>
  db.selectFrom('uploads').select('id').where('hash', 'is', null).where('created_at', '<', at).limit(1),
)
const pruneUnsent = whenDue((scope) => unsent(scope.db, { at: daysAgo(scope, UNSENT_DAYS) }), removeAttachment)
const pruneUnfinished = whenDue(
  (scope) => unfinished(scope.db, { at: daysAgo(scope, 1) }),
  (tx, { id }) => removeUpload(tx, id),
)

export const attachments: Feature<typeof operations> = {
  operations: {
    'attachments.upload': writes(storePart),
    'attachments.finish': finish,
    'attachments.take': take,
    'attachments.read': reads(read),
  },
  beforePost: withFiles,
  afterSend: bindFiles,
  erase,
  async job(access) {
    await pruneUnsent(access)
    await pruneUnfinished(access)
  },
}

async function take(call: Call, { path }: Parsed<'attachments.take'>): Promise<Attachment> {
  const runner = await liveRunnerOf(call.read(), await findAgent(call.read(), call.caller.id))
  if (!runner)
    throw new BullpenError(
      'conflict',
      'Only an agent that a runner hosts can attach a file by its path.',
      'Use `bullpen send --attach FILE`.',
    )
  return Attachment.parse(await callHost(call, runner, { kind: 'attach', memberId: call.caller.id, path }))
}

/** A file is as private as its message, and until that is sent it is its uploader's alone. */
async function read(
  scope: Scope,
  caller: Caller,
  { id, part }: Parsed<'attachments.read'>,
): Promise<Output<'attachments.read'>> {
  const row = await scope.db.selectFrom('attachments').selectAll().where('id', '=', id).executeTakeFirst()
  const audience =
    row && (row.message_seq === null ? row.member_id : (await messageRow(scope, row.message_seq)).audience)
  if (!row || !audience || !maySee(caller, audience))
    throw new BullpenError('not_found', `No attachment with the id "${id}".`)
  const facts = JSON.parse(row.facts) as Attachment
  return {
    ...facts,
    base64: await partOf(scope, row.upload, part),
    next: (part + 1) * PART_BYTES < facts.bytes ? part + 1 : null,
  }
}

async function withFiles({ db }: Tx, post: Post): Promise<Post> {
  if (!post.attachments?.length) return post
  const own = db
    .selectFrom('attachments')
    .select(['id', 'facts'])
    .where('member_id', '=', post.author.id)
    .where('message_seq', 'is', null)
  const rows = await own.where('id', 'in', post.attachments).execute()
  const files = [...new Set(post.attachments)].map((id) => {
    const row = rows.find((one) => one.id === id)
    if (!row)
      throw new BullpenError(
        'not_found',
        `You have no unsent attachment with the id "${id}".`,
        'Attach the file again.',
      )
    return JSON.parse(row.facts) as Attachment
  })
  return { ...post, files }
}

async function bindFiles(
  { db }: Tx,
  _caller: Caller,
  { attachments: ids }: Parsed<'messages.send'>,
  posted: Posted,
): Promise<Posted> {
  if (ids?.length)
    await db.updateTable('attachments').set({ message_seq: posted.message.seq }).where('id', 'in', ids).execute()
  return posted
}

async function erase(tx: Tx, { message, deleted, readers }: Erasure): Promise<string[]> {
  if (!message?.attachments || !deleted) return []
  for (const runner of await liveRunners(tx))
    await placeCall(tx, runner, { kind: 'discard', messageId: messageId.format(message.seq) })
  const remains =
    readers.length > 0 ? ['A runner that is away now keeps its copy of the files until their reader next wakes.'] : []
  for (const row of await tx.db
    .selectFrom('attachments')
    .selectAll()
    .where('message_seq', '=', message.seq)
    .execute()) {
    if (!(await removeAttachment(tx, row)))
      remains.push(`The content of ${(JSON.parse(row.facts) as Attachment).name} is also attached elsewhere.`)
  }
  return remains
}
