import { activityHandlers } from './agents/activity.ts'
import { agentHandlers } from './agents/handlers.ts'
import { approvalHandlers } from './approvals/handlers.ts'
import { channelHandlers } from './channels/handlers.ts'
import { threadHandlers } from './channels/threads.ts'
import { deadHandlers } from './deliveries/dead.ts'
import { deliveryHandlers } from './deliveries/handlers.ts'
import { grantHandlers } from './grants/handlers.ts'
import { hostHandlers } from './hosts/handlers.ts'
import { knowledgeHandlers } from './knowledge/handlers.ts'
import { learningHandlers } from './learning/handlers.ts'
import { browserHandlers } from './members/browsers.ts'
import { memberHandlers } from './members/handlers.ts'
import { inviteHandlers } from './members/invites.ts'
import { runnerHandlers } from './members/runners.ts'
import { messageHandlers } from './messages/handlers.ts'
import { milestoneHandlers } from './milestones/handlers.ts'
import { presenceHandlers } from './presence/handlers.ts'
import { runHandlers } from './runs/handlers.ts'
import { type Handlers, reads } from './scope.ts'
import { spendHandlers } from './spend/handlers.ts'
import { stats } from './stats.ts'
import { supervisionHandlers } from './supervision/handlers.ts'
import { turnHandlers } from './turns/handlers.ts'
import { watchHandlers } from './watches/handlers.ts'

/** One handler for each operation in the table; the compiler holds us to that. */
export const handlers: Handlers = {
  'hub.stats': reads(stats),
  async 'hub.drain'(call, { seconds }) {
    call.drain(seconds)
    return {}
  },
  ...memberHandlers,
  ...inviteHandlers,
  ...browserHandlers,
  ...runnerHandlers,
  ...channelHandlers,
  ...threadHandlers,
  ...messageHandlers,
  ...deliveryHandlers,
  ...deadHandlers,
  ...hostHandlers,
  ...turnHandlers,
  ...agentHandlers,
  ...activityHandlers,
  ...approvalHandlers,
  ...grantHandlers,
  ...presenceHandlers,
  ...supervisionHandlers,
  ...spendHandlers,
  ...knowledgeHandlers,
  ...runHandlers,
  ...milestoneHandlers,
  ...watchHandlers,
  ...learningHandlers,
}
