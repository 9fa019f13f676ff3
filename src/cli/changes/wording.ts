import { oneLine } from '../../lib/text.ts'
import type { Change } from '../../protocol/features/changes/change.ts'
import { isFinished } from '../../protocol/features/changes/states.ts'
import { table } from '../shell/wording.ts'

export function showChanges(changes: Change[]): string {
  const rows = changes.map(({ id, state, verified, author, base, ahead, behind, dirty, title }) => [
    id,
    state === 'landed' && !verified ? 'landed, unverified' : state,
    author,
    base,
    ...(isFinished(state) ? [null, null, null] : [ahead, behind, dirty ? 'yes' : 'no']),
    oneLine(title, 60),
  ])
  const none = 'No changes. An agent that is spawned with --worktree has one, and so has a run in a worktree.'
  const notes = changes
    .filter(({ state }) => !isFinished(state))
    .flatMap(({ id, detail, reviews }) => [
      ...(detail ? [`${id}: ${oneLine(detail, 300)}`] : []),
      ...reviews.map(
        ({ by, approved, commit }) =>
          `${id}: ${by} ${approved ? 'approves' : 'wants changes to'} ${commit.slice(0, 7)}.`,
      ),
    ])
  return [table(['ID', 'STATE', 'AUTHOR', 'BASE', 'AHEAD', 'BEHIND', 'DIRTY', 'TITLE'], rows, none), ...notes].join(
    '\n',
  )
}

export function showEnd({ id, title, state, detail }: Change): string {
  const outcome = state === 'landed' ? 'has landed' : state === 'dropped' ? 'is dropped' : 'has not landed'
  const lacksAdvice = !isFinished(state) && !detail.includes('`bullpen ')
  const advice = lacksAdvice && `\`bullpen changes show ${id}\` has the details.`
  return [`${id} (${oneLine(title, 60)}) ${outcome}.`, detail, advice].filter(Boolean).join(' ')
}
