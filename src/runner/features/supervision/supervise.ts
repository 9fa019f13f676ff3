import type { Accompanied, Companion } from '../../companions.ts'
import type { Project } from '../../machine/project.ts'
import { TurnWatch } from './turn-watch.ts'

/** Watches each of a session's turns. Between them it holds no timer, no process and no history. */
export function supervise(agent: Accompanied & { project: Project }): Required<Companion> {
  const closing = new AbortController()
  let watch: TurnWatch | undefined
  let ended: Promise<unknown> = Promise.resolve()
  const end = () => {
    ended = Promise.all([ended, watch?.end()]).then(() => undefined)
    watch = undefined
  }
  agent.loop.whenTurnStarts((turnId) => {
    end()
    watch = new TurnWatch(agent, agent.project, turnId, closing.signal)
  })

  return {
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
