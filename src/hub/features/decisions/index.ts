import type { operations } from '../../../protocol/features/decisions/index.ts'
import { visibleChannels } from '../../core/audience.ts'
import { readable } from '../../core/channels/conversations.ts'
import { threadsTagged } from '../../core/channels/threads.ts'
import type { Feature } from '../../core/feature.ts'
import { threadId } from '../../core/ids.ts'
import { reads, writes } from '../../core/scope.ts'
import { decide } from './decide.ts'
import { eraseFromDecisions } from './erase.ts'
import { close, reopen, split } from './follow-up.ts'
import { selectDecisions, toDecisions, withDecisions } from './records.ts'
import { why } from './why.ts'

export const decisions: Feature<typeof operations> = {
  operations: {
    'threads.decide': writes(decide),
    'threads.split': writes(split),
    'threads.close': writes(close),
    'threads.reopen': writes(reopen),
    'decisions.why': why,

    'decisions.list': reads(async (scope, caller, input) => {
      let query = selectDecisions(scope).where(visibleChannels(caller))
      if (input.in) {
        const conversation = await readable(scope, caller, input.in)
        if (!conversation) return []
        query = query.where('threads.channel_id', '=', conversation.channel.id)
      }
      if (input.tag) query = query.where('decisions.thread_id', 'in', threadsTagged(scope, input.tag))
      if (input.current) query = query.where('superseded_by', 'is', null)
      if (input.before) query = query.where('decisions.thread_id', '<', threadId.parse(input.before))
      return toDecisions(scope, await query.orderBy('decisions.thread_id', 'desc').limit(input.limit).execute())
    }),
  },
  describeThreads: withDecisions,
  erase: eraseFromDecisions,
}
