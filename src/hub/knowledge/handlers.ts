import { editHandlers } from './edits.ts'
import { notesHandlers } from './notes.ts'
import { taskHandlers } from './tasks/handlers.ts'

export const knowledgeHandlers = { ...taskHandlers, ...notesHandlers, ...editHandlers }
