import { storable } from '../../../lib/text.ts'
import { LIMITS } from '../../../protocol/core/limits.ts'
import type { HeadlessContext, RunnerFeature, SessionHooks } from '../../core/feature.ts'

const MAX_PATH_CHARACTERS = 1000

export const overlaps: RunnerFeature = { headlessSession: reportEdits }

/** Tells the hub which files the session changed. A call that fails, or is refused, changed none. */
function reportEdits({ hub }: HeadlessContext): SessionHooks {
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
