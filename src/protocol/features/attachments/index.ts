import { z } from 'zod'
import { Id, Words } from '../../core/fields.ts'
import { Done, operation, quick, repeatable, TEAM, TEAM_AND_GUESTS } from '../../core/operation.ts'
import { Attachment } from '../../core/records.ts'
import { PART_BYTES } from './parts.ts'

const upload = z.uuid().describe('A new UUID for each file')

export const AttachCall = z.object({ kind: z.literal('attach'), memberId: z.string(), path: z.string() })

export const DiscardCall = z.object({ kind: z.literal('discard'), messageId: z.string() })

export const operations = {
  'attachments.upload': quick(
    'Store one part of a file. Every part but the last has 589,824 bytes',
    TEAM,
    { upload, part: z.int().min(0), base64: z.base64().max((PART_BYTES / 3) * 4) },
    Done,
  ),
  'attachments.finish': repeatable(
    'Make an attachment of the uploaded parts, for one message. Unsent, it is kept for a week',
    TEAM,
    { upload, name: Words.max(255), bytes: z.int().min(0) },
    Attachment,
  ),
  'attachments.take': operation(
    "Make an attachment of a file in the calling agent's workspace, if its sandbox may read that",
    TEAM,
    { path: Words.max(4096) },
    Attachment,
  ),
  'attachments.read': quick(
    'Read one part of an attachment. `GET /v1/attachments/ID` gives all of it',
    TEAM_AND_GUESTS,
    { id: Id, part: z.int().min(0).default(0) },
    Attachment.extend({ base64: z.string(), next: z.int().nullable().describe('The next part') }),
  ),
}
