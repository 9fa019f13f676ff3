import { explain } from '../../../protocol/core/errors.ts'
import type { AgentContext, RunnerFeature, SessionHooks } from '../../core/feature.ts'
import { roleOf, withRole } from '../../machine/with-role.ts'
import { ensureSetUp } from '../../worktrees/set-up.ts'

/** Keeps an agent's worktree current, and tells it of conflicts. Neither costs a model call. */
export const changes: RunnerFeature = {
  session: (agent) => (agent.isTerminal ? keepCurrent(agent) : undefined),
  headlessSession(agent) {
    const { machine, project, spec } = agent
    const closing = new AbortController()
    const permissions = withRole(spec, roleOf(spec, project)).permissions ?? project.settings.permissions
    const use = { machine, origin: spec.origin ?? spec.cwd, permissions, signal: closing.signal }
    return { ...keepCurrent(agent, (root) => ensureSetUp(use, root)), close: async () => closing.abort() }
  },
}

/** `setUp` installs what the base has come to need. */
function keepCurrent({ machine }: AgentContext, setUp?: (root: string) => Promise<unknown>): SessionHooks {
  let lastId: string | undefined
  return {
    async section({ wake: { change }, prompts, fresh, joins }) {
      if (!change || joins) return undefined
      const isNew = change.id !== lastId
      lastId = change.id
      const { newsOf } = await import('./news.ts')
      return newsOf(change, { prompts, isFresh: fresh, isNew, setUp }).catch((error: unknown) => {
        machine.log.warn({ change: change.id, reason: explain(error) }, 'a worktree could not be brought up to date')
        return undefined
      })
    },
  }
}
