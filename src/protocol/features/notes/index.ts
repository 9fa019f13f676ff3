import { z } from 'zod'
import { event } from '../../core/event.ts'
import { ChannelName, Limit, page, Time } from '../../core/fields.ts'
import { operation, quick, TEAM, TEAM_AND_GUESTS } from '../../core/operation.ts'

export const Notes = z.object({
  channel: z.string(),
  version: z.int().describe('0 until the page is first written'),
  text: z.string(),
  author: z.string().nullable(),
  updatedAt: Time.nullable(),
})

export type Notes = z.infer<typeof Notes>

export const operations = {
  'notes.read': quick(
    "Read a channel's notes page, or an earlier version of it",
    TEAM_AND_GUESTS,
    { channel: ChannelName, version: z.int().min(1).optional() },
    Notes,
  ),
  'notes.write': operation(
    "Replace a channel's notes page. A stale write is refused, with the current text as the error's hint",
    TEAM,
    { channel: ChannelName, text: page('The page'), version: z.int().min(0).describe('The version that was read') },
    Notes,
  ),
  'notes.history': quick(
    "List the versions of a channel's notes page, newest first",
    TEAM_AND_GUESTS,
    { channel: ChannelName, limit: Limit.default(50) },
    z.array(Notes.omit({ text: true })),
  ),
}

export const events = [event('notes.changed', { channel: z.string(), version: z.int(), author: z.string() })]
