import { storable } from '../../../lib/text.ts'
import { explain, hasCode } from '../../../protocol/core/errors.ts'
import { LIMITS } from '../../../protocol/core/limits.ts'
import type { Accompanied, Companion } from '../../companions.ts'
import { roleOf, withRole } from '../../machine/with-role.ts'

const MAX_PATH_CHARACTERS = 1000

/** Asks for a handoff when a turn leaves the context too full. It does so before the next turn can be claimed. */
export function handoffCompanion({ project, spec, session, hub, activity }: Accompanied): Companion {
  const role = roleOf(spec, project)
  const threshold = withRole(spec, role).handoffAt ?? project.settings.handoffAt
  return {
    async observe(event) {
      if (threshold === 0 || event.type !== 'turn-ended' || event.more) return
      const usage = await session.contextUsage?.()
      const fullness = usage?.windowTokens ? usage.tokens / usage.windowTokens : 0
      if (fullness < threshold) return
      try {
        await hub('handoffs.request', { fullness })
      } catch (error) {
        if (!hasCode(error, 'conflict', 'no_runner')) throw error
        activity.add('status', `The context is ${Math.round(fullness * 100)}% full. ${explain(error)}`)
      }
    },
  }
}

/** Tells the hub which files the session changed. A call that fails, or is refused, changed none. */
export function editsCompanion({ hub }: Accompanied): Companion {
  const running = new Map<string | undefined, string[]>()
  return {
    async observe(event) {
      if (event.type === 'turn-ended') running.clear()
      if (event.type === 'tool-call' && event.edits?.length) running.set(event.callId, event.edits)
      if (event.type !== 'tool-result') return
      const paths = running.get(event.callId)?.filter((path) => path.length <= MAX_PATH_CHARACTERS)
      running.delete(event.callId)
      if (paths?.length && !event.failed)
        await hub('edits.report', { paths: paths.slice(0, LIMITS.listItems).map(storable) })
    },
  }
}
