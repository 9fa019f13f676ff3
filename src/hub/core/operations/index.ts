import type { CoreOperationName } from '../../../protocol/operations.ts'
import { activityHandlers } from '../agents/activity.ts'
import { type Handlers, reads } from '../scope.ts'
import { agentHandlers } from './agents.ts'
import { channelHandlers } from './channels.ts'
import { deliveryHandlers } from './deliveries.ts'
import { hostHandlers } from './hosts.ts'
import { inviteHandlers } from './invites.ts'
import { memberHandlers } from './members.ts'
import { messageHandlers } from './messages.ts'
import { runnerHandlers } from './runners.ts'
import { stats } from './stats.ts'
import { turnHandlers } from './turns.ts'

/** One handler for each operation of the core; the compiler holds us to that. */
export const coreHandlers: Pick<Handlers, CoreOperationName> = {
  'hub.stats': reads(stats),
  'hub.drain': async (call, { seconds }) => call.drain(seconds),
  ...memberHandlers,
  ...inviteHandlers,
  ...runnerHandlers,
  ...channelHandlers,
  ...messageHandlers,
  ...deliveryHandlers,
  ...hostHandlers,
  ...turnHandlers,
  ...agentHandlers,
  ...activityHandlers,
}
