import type { operations } from '../../../protocol/features/edits/index.ts'
import { sessionWrites } from '../../core/credentials.ts'
import type { Feature } from '../../core/feature.ts'
import { eraseFromCore } from './copies.ts'
import { markHeard, withCorrections } from './corrections.ts'
import { dropDeleted } from './deliveries.ts'
import { deleteMessage, editMessage } from './revise.ts'

export const edits: Feature<typeof operations> = {
  operations: {
    'messages.edit': editMessage,
    'messages.delete': deleteMessage,
    'corrections.heard': sessionWrites((tx, caller, { ids }) => markHeard(tx, caller.id, ids)),
  },
  brief: withCorrections,
  afterTurn: dropDeleted,
  erase: eraseFromCore,
}
