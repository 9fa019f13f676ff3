import { z } from 'zod'
import { Id, Words } from '../../core/fields.ts'
import { Done, internal, repeatable, TEAM, TEAM_AND_GUESTS } from '../../core/operation.ts'
import { Message } from '../../core/records.ts'

/** The message as it is now, and what became of the words that it had. */
export const Revised = Message.extend({
  seenBy: z.array(z.string()).describe('The agents that had been given the erased words'),
  remains: z.array(z.string()).describe('Where copies of those words remain, each as a sentence'),
  warnings: z.array(z.string()),
})

export type Revised = z.infer<typeof Revised>

export const operations = {
  'messages.edit': repeatable(
    'Replace the text of your message, and erase the words that it no longer has',
    TEAM_AND_GUESTS,
    { id: Id, text: Words },
    Revised,
  ),
  'messages.delete': repeatable(
    "Erase your message, or as an owner anyone's, and say where copies remain",
    TEAM_AND_GUESTS,
    { id: Id },
    Revised,
  ),
  'corrections.heard': internal.quick(
    "Record that these corrections are in the model's context",
    TEAM,
    { ids: z.array(z.int()) },
    Done,
  ),
}
