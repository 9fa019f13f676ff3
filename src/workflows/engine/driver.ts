import { linkedAbort } from '../../lib/signals.ts'
import { hasCode } from '../../protocol/core/errors.ts'
import type { Notice, Signal, WorkflowActivity } from '../../protocol/features/workflows/workflow.ts'
import type { Link } from './link.ts'

export interface Transition<State> {
  state: State
  notices?: Notice[]
}

/**
 * A workflow: a pure machine, and the one function that acts. What is to be done follows from the state alone, so
 * starting and recovering are the same thing, and every effect has to be safe to repeat.
 */
export interface Procedure<State, Event, Effect extends { key: string }> {
  /** What should be going on now. An effect whose key leaves this list is aborted, and its event is dropped. */
  effects(state: State): Effect[]
  reduce(state: State, event: Event): Transition<State>
  activity(state: State): WorkflowActivity
  hear(signal: Signal): Event
  perform(effect: Effect, state: State, signal: AbortSignal): Promise<Event>
  /** The event for an effect that threw. */
  failed(effect: Effect, error: unknown): Event
}

interface Underway {
  abort(): void
  ended: Promise<void>
}

/** Drives a workflow until it rests or ends. No effect starts before the state that asks for it is in the hub. */
export async function drive<State, Event, Effect extends { key: string }>(
  link: Link,
  procedure: Procedure<State, Event, Effect>,
  from: State,
): Promise<void> {
  const underway = new Map<string, Underway>()
  const finished: { key: string; event: Event }[] = []
  const watch = link.watch((event) => event.type === 'workflow.signalled' && event.workflowId === link.id)
  let state = from
  let number = 0
  let fenced: unknown

  const start = (effect: Effect) => {
    const { signal, abort } = linkedAbort(link.signal)
    const ended = procedure
      .perform(effect, state, signal)
      .catch((error: unknown) => {
        if (hasCode(error, 'unauthorized')) fenced = error
        return procedure.failed(effect, error)
      })
      .then((event) => {
        if (!signal.aborted) finished.push({ key: effect.key, event })
        abort()
        watch.wake()
      })
    underway.set(effect.key, { abort, ended })
  }

  const stopAllBut = async (keys: string[]) => {
    const unwanted = [...underway].filter(([key]) => !keys.includes(key))
    for (const [, { abort }] of unwanted) abort()
    await Promise.all(unwanted.map(([, { ended }]) => ended))
    for (const [key] of unwanted) underway.delete(key)
    finished.splice(0, finished.length, ...finished.filter(({ key }) => keys.includes(key)))
  }

  /** False if the hub has a signal that the workflow must hear before it may stop. */
  const advance = async (events: Event[], upTo = 0): Promise<boolean> => {
    let next = state
    const notices: Notice[] = []
    for (const event of events) {
      const transition = procedure.reduce(next, event)
      next = transition.state
      notices.push(...(transition.notices ?? []))
    }
    const checkpoint = { number: ++number, state: next, activity: procedure.activity(next), upTo, notices }
    const { saved } = await link.hub('workflows.checkpoint', checkpoint)
    if (saved) state = next
    return saved
  }

  const listen = async (): Promise<void> => {
    const signals = await link.hub('workflows.signals', {})
    const upTo = Math.max(...signals.map(({ seq }) => seq))
    if (signals.length > 0 && !(await advance(signals.map(procedure.hear), upTo))) await listen()
  }

  try {
    // One that was resting is here to be told something.
    await listen()
    while (procedure.activity(state) === 'active') {
      const wanted = procedure.effects(state)
      await stopAllBut(wanted.map(({ key }) => key))
      for (const effect of wanted) if (!underway.has(effect.key)) start(effect)

      const mustListen = finished.length === 0 && (await watch.next())
      link.signal.throwIfAborted()
      if (fenced) throw fenced
      const [result] = finished
      if (result && !mustListen && (await advance([result.event]))) {
        finished.shift()
        underway.delete(result.key)
      } else if (result || mustListen) await listen()
    }
  } finally {
    watch.close()
    await stopAllBut([])
  }
}
