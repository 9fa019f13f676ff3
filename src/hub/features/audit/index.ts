import { isNamed } from '../../../protocol/core/names.ts'
import type { HubEvent } from '../../../protocol/events.ts'
import type { operations } from '../../../protocol/features/audit/index.ts'
import type { Output } from '../../../protocol/operations.ts'
import { INDEXED } from '../../core/erasure.ts'
import type { Feature } from '../../core/feature.ts'
import { loadEvents } from '../../core/feed.ts'
import { reads } from '../../core/scope.ts'

const PAGE = 1000
const TYPES: HubEvent['type'][] = [
  'act.noted',
  'approval.closed',
  'message.edited',
  'message.deleted',
  'memory.erased',
  'channel.invited',
  'channel.kicked',
]

/** A view of the event log. It stores nothing of its own. */
export const audit: Feature<typeof operations> = {
  operations: {
    'audit.list': reads(async (scope, _caller, { since, by, limit }) => {
      const found: Output<'audit.list'> = []
      for (let before = Number.MAX_SAFE_INTEGER; found.length < limit; ) {
        const rows = await scope.db
          .selectFrom('events')
          .selectAll()
          .where(INDEXED)
          .where('type', 'in', TYPES)
          .where('seq', '<', before)
          .where('at', '>=', since ? Date.parse(since) : 0)
          .orderBy('seq', 'desc')
          .limit(PAGE)
          .execute()
        for (const event of rows.map(await loadEvents(scope, rows))) {
          const act = actIn(event)
          if (act && (!by || isNamed(act.by, by))) found.push({ seq: event.seq, at: event.at, ...act })
          before = event.seq
        }
        if (rows.length < PAGE) break
      }
      return found.slice(0, limit).reverse()
    }),
  },
}

function actIn(event: HubEvent): { by: string; text: string } | undefined {
  switch (event.type) {
    case 'act.noted':
      return { by: event.by, text: event.text }
    case 'approval.closed': {
      const { id, agent, summary, state, decidedBy: by } = event.approval
      if (!by || state === 'cancelled') return undefined
      return { by, text: `${state === 'allowed' ? 'approved' : 'denied'} ${id} of ${agent}: ${summary}` }
    }
    case 'message.edited':
    case 'message.deleted': {
      const { id, author, channel } = event.message
      const verb = event.type === 'message.edited' ? 'edited' : 'erased'
      return { by: event.by, text: `${verb} ${author}'s message ${id} in ${channel ?? 'a DM'}` }
    }
    case 'memory.erased':
      return { by: event.by, text: 'erased a memory' }
    case 'channel.invited':
      return { by: event.by, text: `invited ${event.member} to ${event.channel}` }
    case 'channel.kicked':
      return { by: event.by, text: `removed ${event.member} from ${event.channel}` }
    default:
      return undefined
  }
}
