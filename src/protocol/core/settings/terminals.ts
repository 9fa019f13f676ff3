import { z } from 'zod'
import { seconds } from './values.ts'

/** Sessions that a person sees. */
export const terminalSettings = {
  acceptTasks: z
    .boolean()
    .default(false)
    .describe('Agents may give tasks to your own terminal sessions, not only handoffs'),
  terminalApprovals: z
    .enum(['all', 'woken', 'none'])
    .default('all')
    .describe('The turns of your own terminal sessions whose permission requests also go to the hub'),
  wakeReceiptSeconds: seconds
    .default(10)
    .describe("The wait for a terminal's receipt before the next way of waking it is tried"),
  wakeRetrySeconds: seconds.default(60).describe('The wait before a terminal that could not be woken is tried again'),
  channelNotifications: z.boolean().default(false).describe('`bullpen mcp` sends MCP channel notifications'),
}
