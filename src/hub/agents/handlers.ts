import { assertSession } from '../credentials.ts'
import { tellWhereAwaited } from '../deliveries/unanswered.ts'
import { callHost, liveRunners } from '../hosts/calls.ts'
import { getMember } from '../members/directory.ts'
import { alert } from '../messages/notices.ts'
import { type Handlers, reads, writes } from '../scope.ts'
import { findAgent, listAgents, standDown, updateAgent, viewAgent } from './roster.ts'
import { spawn } from './spawn.ts'

export const agentHandlers = {
  'agents.spawn': spawn,
  'agents.list': reads(listAgents),

  async 'agents.stop'(call, { name }) {
    const member = await getMember(call.read(), name)
    await viewAgent(call.read(), member)
    await call.write((tx) => standDown(tx, member))
    // The session is fenced out already. The call is how we learn that its processes have ended.
    const agent = await findAgent(call.read(), member.id)
    const runner = (await liveRunners(call.read())).find(({ id }) => id === agent?.host_id)
    if (runner) await callHost(call, runner, { kind: 'stop', agentId: member.id })
    return viewAgent(call.read(), member)
  },

  'agents.report': writes(async (tx, caller, { state, error, sessionId, ...facts }) => {
    assertSession(caller)
    if (state === 'failed') {
      const reason = error ?? 'No reason was given.'
      await standDown(tx, caller, reason)
      await tellWhereAwaited(tx, caller, `${caller.name} has stopped, and will answer only once it is spawned again.`)
      await alert(
        tx,
        `${caller.name} has stopped. ${reason}\nIts inbox is kept. To start it again: \`bullpen spawn ${caller.name}\`.`,
      )
      return {}
    }
    const changes = { ...facts, session_id: sessionId, ...(state && { state, error: error ?? null }) }
    if (Object.values(changes).some((value) => value !== undefined)) await updateAgent(tx, caller.id, changes)
    return {}
  }),
} satisfies Partial<Handlers>
