import type { operations } from '../../../protocol/features/handoffs/index.ts'
import { maySee } from '../../core/audience.ts'
import { conversationAt } from '../../core/channels/conversations.ts'
import type { Feature } from '../../core/feature.ts'
import { reads } from '../../core/scope.ts'
import { HANDING_OFF, toSuccessor } from './inbox.ts'
import { advanceHandoffs, onCallFailed } from './progress.ts'
import { handoffId, selectHandoffs, viewHandoff } from './records.ts'
import { requestHandoff } from './request.ts'

export const handoffs: Feature<typeof operations> = {
  operations: {
    'handoffs.request': requestHandoff,

    'handoffs.get': reads(async (scope, caller, { id }) => {
      const row = await selectHandoffs(scope).where('id', '=', handoffId.parse(id)).executeTakeFirst()
      const isVisible =
        row && (caller.role === 'owner' || maySee(caller, (await conversationAt(scope, row)).channel.audience))
      if (!isVisible) throw handoffId.missing(id)
      return viewHandoff(scope, row)
    }),
  },
  holdWake: (agent, { cause }) => (agent.handing_off && cause !== 'take-over' ? HANDING_OFF : undefined),
  redirectAnswer: toSuccessor,
  hostCallFailed: onCallFailed,
  job: advanceHandoffs,
}
