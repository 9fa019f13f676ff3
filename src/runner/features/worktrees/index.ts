import { oneLine } from '../../../lib/text.ts'
import { explain } from '../../../protocol/core/errors.ts'
import { worktreeAround } from '../../../workspace/git/private/places.ts'
import { failuresOf, noteFailure, setUpOf } from '../../../workspace/worktree/setup.ts'
import type { HeadlessContext, RunnerFeature, SessionHooks } from '../../core/feature.ts'
import { roleOf, withRole } from '../../machine/with-role.ts'
import { ensureSetUp } from '../../worktrees/set-up.ts'
import { tellOfSetUp } from './briefing.ts'
import { saveFiles } from './save-files.ts'

export const worktrees: RunnerFeature = { session: tellOfSetUp, watchedSession: saveFiles, headlessSession: setUpFirst }

/** An install can take longer than a spawn may, so it goes on beside the open session, and holds back its first turn. */
function setUpFirst({ machine, project, spec, hub, activity, enqueue, nudge }: HeadlessContext): SessionHooks {
  const root = worktreeAround(spec.cwd)?.root
  // The driver of a run or a milestone sets its worktrees up, and may be running checks in this one.
  if (!root || (!spec.worktree && setUpOf(root).wasTried)) return {}
  const closing = new AbortController()
  const permissions = withRole(spec, roleOf(spec, project)).permissions ?? project.settings.permissions
  const use = { machine, origin: spec.origin ?? spec.cwd, permissions, signal: closing.signal }
  let [isDone, isShown] = [false, false]
  const report = (state: 'starting' | 'ready') =>
    enqueue(async () => closing.signal.aborted || hub('agents.report', { state }))
  const onInstall = (command: string) => {
    activity.add('status', `Setting up its worktree, which its first turn waits for: ${oneLine(command, 400)}`)
    if (!isShown) report('starting')
    isShown = true
  }
  const setUp = ensureSetUp(use, root, onInstall)
    .then(failuresOf, (error: unknown) => (closing.signal.aborted ? [] : noteFailure(root, explain(error))))
    .then((failures) => {
      for (const failure of failures) activity.add('status', oneLine(failure, 2000))
    })
    .catch((error: unknown) => machine.log.warn({ err: error, root }, 'worktree not set up'))
    .finally(() => {
      if (isShown) report('ready')
      isDone = true
      if (!closing.signal.aborted) nudge()
    })
  return {
    poll: async () => isDone,
    async close() {
      closing.abort()
      await setUp
    },
  }
}
