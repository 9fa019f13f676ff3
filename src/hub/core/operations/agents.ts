import { listAgents, standDown } from '../agents/roster.ts'
import { worktreeClaims } from '../agents/worktrees.ts'
import { sessionReads, sessionWrites } from '../credentials.ts'
import { tellWhereAwaited } from '../deliveries/unanswered.ts'
import { findAgent, updateAgent } from '../hosts/agents.ts'
import { currentHolder } from '../members.ts'
import { alert } from '../messages/notices.ts'
import { type Handlers, reads } from '../scope.ts'
import { announceFailure } from '../turns/finish.ts'
import { controlHandlers } from './controls.ts'
import { interrupt } from './interrupt.ts'
import { spawn } from './spawn.ts'

export const agentHandlers = {
  'agents.spawn': spawn,
  'agents.interrupt': interrupt,
  'agents.list': reads(listAgents),
  ...controlHandlers,

  'agents.worktrees': reads(async (scope, _caller, { name }) => {
    const member = await currentHolder(scope, name)
    return worktreeClaims(scope, member && (await findAgent(scope, member.id)))
  }),

  'agents.recall': sessionReads(async (scope, caller) => {
    const agent = await findAgent(scope, caller.id)
    return { parked: agent?.state === 'parked', briefed: agent?.briefed ?? null }
  }),

  'agents.report': sessionWrites(async (tx, caller, { state, error, sessionId, signIn, ...facts }) => {
    if (state === 'failed') {
      const reason = error ?? 'No reason was given.'
      await standDown(tx, caller, reason)
      announceFailure(tx, caller, `${caller.name} has stopped. ${reason}`)
      await tellWhereAwaited(tx, caller, `${caller.name} has stopped, and will answer only once it is spawned again.`)
      await alert(
        tx,
        `${caller.name} has stopped. ${reason}\nIts inbox is kept. To start it again: \`bullpen spawn ${caller.name}\`.`,
      )
      return
    }
    const changes = { ...facts, session_id: sessionId, sign_in: signIn, ...(state && { state, error: error ?? null }) }
    if (Object.values(changes).some((value) => value !== undefined)) await updateAgent(tx, caller.id, changes)
  }),
} satisfies Partial<Handlers>
