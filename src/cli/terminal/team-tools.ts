import { INSTRUCTIONS, TOOL_LIST, toolNamed } from '../../gateways/mcp/server.ts'
import { BullpenError, explain } from '../../protocol/core/errors.ts'
import type { TeamTools } from '../../terminal/team-tools.ts'

export const teamTools: TeamTools = {
  instructions: INSTRUCTIONS,
  tools: TOOL_LIST,
  async call(identity, { name, input }) {
    try {
      const tool = toolNamed(name)
      if (!identity)
        throw new BullpenError('unauthorized', 'This session is not on the team.', 'Join only if the user asks you to.')
      const { client } = identity
      const member = { name: identity.name, hosted: identity.hosted, call: client.call.bind(client) }
      return { text: await tool.run(member, input), failed: false }
    } catch (error) {
      return { text: explain(error), failed: true }
    }
  },
}
