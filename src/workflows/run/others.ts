import { oneLine } from '../../lib/text.ts'
import { beginTurn, block, enter } from './stages.ts'
import type { Look, RunState } from './state.ts'

// The transitions of a run that works in place, beside a person.

const PATHS_KEPT = 100

const joined = (known: string[], more: string[]) => [...new Set([...known, ...more])].slice(-PATHS_KEPT)

export function withLook(state: RunState, { seen, startTree, theirs, mixed }: Look): RunState {
  const others = { apart: joined(state.others.apart, theirs), mixed: joined(state.others.mixed, mixed) }
  return { ...state, seen, startTree, others, taken: [], mustLook: false, inTurn: false }
}

export function afterLook(given: RunState, look: Look): RunState {
  const { stage } = given
  const isTurn = stage.at === 'work' || stage.at === 'fork'
  const state = { ...withLook(given, look), inTurn: isTurn && !stage.planning }
  if (look.lost.length === 0) return state
  const obstacle = `someone took your changes to these files away, and let the run go on without: ${oneLine(look.lost.join(', '), 2000)}`
  const next = { ...state.next, obstacles: [...state.next.obstacles, obstacle] }
  const bereft = { ...state, next, hasLostWork: true }
  return isTurn ? bereft : beginTurn({ ...bereft, next: { ...next, kind: 'repair' } })
}

/** The checks run again, after a look that takes in what the person did. */
export function afterOvertaken(state: RunState, tree: string, paths: string[]): RunState {
  const seen = state.seen && { ...state.seen, tree }
  const again = enter({ ...state, seen, overtaken: state.overtaken + 1 }, { at: 'check' })
  if (again.overtaken < state.settings.stallRepeats) return again
  const detail =
    `Someone keeps saving files in the checkout, so no result holds for the final tree: ${oneLine(paths.join(', '), 1000)}. ` +
    'Leave them alone until the run has ended. With `--isolation worktree`, a run is out of your way.'
  return block(again, 'checkout', detail)
}
