import { isoTime } from '../../../lib/time.ts'
import { BullpenError } from '../../../protocol/core/errors.ts'
import type { Notes, operations } from '../../../protocol/features/notes/index.ts'
import { TEAM } from '../../core/audience.ts'
import { getChannel, type NamedChannel } from '../../core/channels/channels.ts'
import type { Feature } from '../../core/feature.ts'
import { reads, type Scope, writes } from '../../core/scope.ts'
import { assertMayChange } from '../../core/turns/origin.ts'
import { eraseFromNotes } from './erase.ts'

export const notes: Feature<typeof operations> = {
  operations: {
    'notes.read': reads(async (scope, _caller, input) => {
      const page = await notesOf(scope, await getChannel(scope, input.channel), input.version)
      if (input.version === undefined || page.version === input.version) return page
      throw new BullpenError('not_found', `The notes of ${page.channel} have no version ${input.version}.`)
    }),

    'notes.write': writes(async (tx, caller, { text, ...input }) => {
      await assertMayChange(tx, caller, 'Writing notes')
      const channel = await getChannel(tx, input.channel)
      const current = await notesOf(tx, channel)
      // This also makes a repeated write harmless.
      if (current.text === text) return current
      if (current.version !== input.version) throw stale(current, input.version)
      const version = current.version + 1
      await tx.db
        .insertInto('notes')
        .values({ channel_id: channel.id, version, text, author_id: caller.id, created_at: tx.now })
        .execute()
      tx.emit({ type: 'notes.changed', channel: channel.name, version, author: caller.name }, TEAM)
      return notesOf(tx, channel)
    }),

    'notes.history': reads(async (scope, _caller, input) => {
      const channel = await getChannel(scope, input.channel)
      const rows = await versionsOf(scope, channel).limit(input.limit).execute()
      return rows.map(({ created_at, ...row }) => ({ channel: channel.name, ...row, updatedAt: isoTime(created_at) }))
    }),
  },
  erase: eraseFromNotes,
}

function versionsOf({ db }: Scope, channel: NamedChannel) {
  return db
    .selectFrom('notes')
    .innerJoin('members', 'members.id', 'notes.author_id')
    .select(['version', 'members.name as author', 'notes.created_at'])
    .where('channel_id', '=', channel.id)
    .orderBy('version', 'desc')
}

export async function notesOf(scope: Scope, channel: NamedChannel, version?: number): Promise<Notes> {
  const versions = versionsOf(scope, channel).select('text').limit(1)
  const row = await (version === undefined ? versions : versions.where('version', '=', version)).executeTakeFirst()
  if (!row) return { channel: channel.name, version: 0, text: '', author: null, updatedAt: null }
  const { created_at, ...page } = row
  return { channel: channel.name, ...page, updatedAt: isoTime(created_at) }
}

function stale({ channel, version, author, text }: Notes, given: number): BullpenError {
  const message =
    `The notes of ${channel} are at version ${version}${author ? `, by ${author}` : ''}, not ${given}. ` +
    `Nothing was written. Make your change to the current text, and write it with ${version} as its base version:`
  return new BullpenError('conflict', message, text || '(The page is empty.)')
}
