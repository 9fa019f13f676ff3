import type { SessionHooks, WatchedContext } from '../../core/feature.ts'
import type { Interventions } from './interventions.ts'
import { taskAfter } from './task.ts'
import { TurnWatch } from './turn-watch.ts'

/** Watches each of a session's turns. Between them it holds no timer, no process and no history. */
export function supervise(agent: WatchedContext, interventions: Interventions): SessionHooks {
  const closing = new AbortController()
  let task = ''
  let watch: TurnWatch | undefined
  let ended: Promise<unknown> = Promise.resolve()
  const end = () => {
    ended = Promise.all([ended, watch?.end()]).then(() => undefined)
    watch = undefined
  }

  return {
    onTurnStarted(turnId) {
      end()
      watch = new TurnWatch({ ...agent, interventions, task: () => task }, turnId, closing.signal)
    },
    onPrompt(_promptId, { wake, joins }) {
      task = taskAfter(task, wake, joins)
      return undefined
    },
    async observe(event) {
      if (event.type === 'exited' || (event.type === 'turn-ended' && !event.more)) end()
      else await watch?.observe(event)
    },
    async close() {
      closing.abort()
      end()
      await ended
    },
  }
}
