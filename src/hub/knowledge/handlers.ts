import { maySee } from '../audience.ts'
import { conversationAt } from '../channels/conversations.ts'
import { type Handlers, reads } from '../scope.ts'
import { decisionHandlers } from './decisions/handlers.ts'
import { editHandlers } from './edits.ts'
import { selectHandoffs, viewHandoff } from './handoffs/records.ts'
import { requestHandoff } from './handoffs/request.ts'
import { handoffId } from './ids.ts'
import { notesHandlers } from './notes.ts'
import { recall } from './recall.ts'
import { roomHandlers } from './room/handlers.ts'
import { taskHandlers } from './tasks/handlers.ts'

export const knowledgeHandlers = {
  ...taskHandlers,
  ...notesHandlers,
  ...editHandlers,
  ...decisionHandlers,
  ...roomHandlers,
  'knowledge.recall': reads(recall),
  'handoffs.request': requestHandoff,

  'handoffs.get': reads(async (scope, caller, { id }) => {
    const row = await selectHandoffs(scope).where('id', '=', handoffId.parse(id)).executeTakeFirst()
    const isVisible =
      row && (caller.role === 'owner' || maySee(caller, (await conversationAt(scope, row)).channel.audience))
    if (!isVisible) throw handoffId.missing(id)
    return viewHandoff(scope, row)
  }),
} satisfies Partial<Handlers>
