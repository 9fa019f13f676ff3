import { explain, onCode } from '../../../protocol/core/errors.ts'
import type { HeadlessContext, RunnerFeature, SessionHooks } from '../../core/feature.ts'
import { roleOf, withRole } from '../../machine/with-role.ts'

export const handoffs: RunnerFeature = { headlessSession: handOffWhenFull }

/** Asks for a handoff when a turn leaves the context too full. It does so before the next turn can be claimed. */
function handOffWhenFull({ project, spec, session, hub, activity }: HeadlessContext): SessionHooks {
  const role = roleOf(spec, project)
  const threshold = withRole(spec, role).handoffAt ?? project.settings.handoffAt
  return {
    async observe(event) {
      if (threshold === 0 || event.type !== 'turn-ended' || event.more) return
      const usage = await session.contextUsage?.()
      const fullness = usage?.windowTokens ? usage.tokens / usage.windowTokens : 0
      if (fullness < threshold) return
      const tell = (error: unknown) =>
        activity.add('status', `The context is ${Math.round(fullness * 100)}% full. ${explain(error)}`)
      await hub('handoffs.request', { fullness }).catch(onCode(['conflict', 'no_runner'], tell))
    },
  }
}
