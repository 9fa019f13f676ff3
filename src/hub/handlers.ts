import { activityHandlers } from './agents/activity.ts'
import { agentHandlers } from './agents/handlers.ts'
import { approvalHandlers } from './approvals/handlers.ts'
import { channelHandlers } from './channels/handlers.ts'
import { threadHandlers } from './channels/threads.ts'
import { deliveryHandlers } from './deliveries/handlers.ts'
import { hostHandlers } from './hosts/handlers.ts'
import { memberHandlers } from './members/handlers.ts'
import { inviteHandlers } from './members/invites.ts'
import { runnerHandlers } from './members/runners.ts'
import { messageHandlers } from './messages/handlers.ts'
import { presenceHandlers } from './presence/handlers.ts'
import { type Handlers, reads } from './scope.ts'
import { stats } from './stats.ts'
import { turnHandlers } from './turns/handlers.ts'

/** One handler for each operation in the table; the compiler holds us to that. */
export const handlers: Handlers = {
  'hub.stats': reads(stats),
  ...memberHandlers,
  ...inviteHandlers,
  ...runnerHandlers,
  ...channelHandlers,
  ...threadHandlers,
  ...messageHandlers,
  ...deliveryHandlers,
  ...hostHandlers,
  ...turnHandlers,
  ...agentHandlers,
  ...activityHandlers,
  ...approvalHandlers,
  ...presenceHandlers,
}
