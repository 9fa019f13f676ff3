import type { KeyboardEvent } from 'react'
import { useCallback, useMemo } from 'react'
import {
  type ChangeData,
  Diff,
  getChangeKey,
  Hunk,
  type HunkData,
  type HunkTokens,
  type RenderGutter,
  type RenderToken,
} from 'react-diff-view'
import type { Change } from '../../../protocol/features/changes/change.ts'
import type { Comment, Place } from '../../../protocol/features/comments/comment.ts'
import { placeText } from '../../../protocol/features/comments/wording.ts'
import type { Colour } from '../code/colours.ts'
import { useColours } from '../code/use-colours.ts'
import { useTeam } from '../hooks.ts'
import { WordsForm } from '../parts/words.tsx'
import { CommentThread } from './comment.tsx'
import { lineOf } from './pieces.ts'

export interface Commenting {
  change: Change
  patchId: string
  /** The sides on which a comment can be written. */
  sides: readonly Place['side'][]
  /** Where one is being written. */
  place: Place | undefined
  choose(place: Place | undefined, extend?: boolean): void
}

interface Props {
  path: string
  hunk: HunkData
  before: ChangeData[]
  isSplit: boolean
  comments: Comment[]
  commenting: Commenting
}

function tokensOf(colour: Colour | undefined, changes: ChangeData[]): HunkTokens | null {
  if (!colour) return null
  const tokens: HunkTokens = { old: [], new: [] }
  for (const side of ['old', 'new'] as const) {
    const own = changes.filter((change) => lineOf(change, side) !== undefined)
    const lines = colour(own.map(({ content }) => content).join('\n'))
    for (const [at, change] of own.entries())
      tokens[side][(lineOf(change, side) ?? 0) - 1] = (lines?.[at] ?? [{ text: change.content }]).map((span) => ({
        type: 'span',
        ...span,
      }))
  }
  return tokens
}

/** The arrow keys go from one line's number to the next, so that Tab need not stop at each. */
function rove(event: KeyboardEvent<HTMLElement>): void {
  const step = { ArrowUp: -1, ArrowDown: 1 }[event.key]
  if (!step) return
  event.preventDefault()
  const all = [...document.querySelectorAll<HTMLElement>('.diff-gutter button')]
  all[all.indexOf(event.currentTarget) + step]?.focus()
}

/** One piece of a file's patch, with the comments on its lines. */
export function Lines({ path, hunk, before, isSplit, comments, commenting }: Props) {
  const colour = useColours(path)
  const tokens = useMemo(() => tokensOf(colour, [...before, ...hunk.changes]), [colour, before, hunk])
  const hunks = useMemo(() => [hunk], [hunk])
  const { change, sides, choose } = commenting
  const writing = commenting.place?.path === path ? commenting.place : undefined
  const isAt = (line: ChangeData, place: Place | null | undefined) =>
    Boolean(place) && lineOf(line, place?.side ?? 'new') === place?.line

  const widgets = Object.fromEntries(
    hunk.changes.flatMap((line) => {
      const threads = comments.filter(({ place }) => isAt(line, place))
      if (threads.length === 0 && !isAt(line, writing)) return []
      const widget = (
        <div className="stack under-line">
          {threads.map((comment) => (
            <CommentThread key={comment.id} change={change} comment={comment} />
          ))}
          {writing && isAt(line, writing) && <NewComment commenting={commenting} place={writing} />}
        </div>
      )
      return [[getChangeKey(line), widget]]
    }),
  )
  const isChosen = (line: ChangeData) => {
    const number = writing && lineOf(line, writing.side)
    return writing && number && number >= (writing.startLine ?? writing.line) && number <= writing.line
  }

  const renderGutter: RenderGutter = useCallback(
    ({ change: line, side }) => {
      const number = lineOf(line, side)
      if (!number || !sides.includes(side) || (side === 'old' && line.type === 'normal')) return number
      return (
        <button
          type="button"
          tabIndex={line === hunk.changes[0] ? 0 : -1}
          aria-label={`Comment on ${side === 'old' ? 'removed ' : ''}line ${number}`}
          onKeyDown={rove}
          onClick={({ shiftKey }) => choose({ path, side, line: number }, shiftKey)}
        >
          {number}
        </button>
      )
    },
    [sides, hunk, path, choose],
  )

  return (
    <Diff
      viewType={isSplit ? 'split' : 'unified'}
      diffType="modify"
      {...{ hunks, tokens, widgets, renderGutter, renderToken }}
      selectedChanges={hunk.changes.filter(isChosen).map(getChangeKey)}
    >
      {() => <Hunk hunk={hunk} />}
    </Diff>
  )
}

const renderToken: RenderToken = (token, _, index) => (
  <span key={index} className={token.className}>
    {token.text}
  </span>
)

function NewComment({ commenting: { change, patchId, choose }, place }: { commenting: Commenting; place: Place }) {
  const { client } = useTeam()
  return (
    <WordsForm
      purpose={`comment on ${place.path}:${place.line} of ${change.id}`}
      label={`Comment on ${placeText(place)}`}
      verb="Add to the review"
      send={(text) => client.call('comments.draft', { ref: change.id, patchId, place, text })}
      onDone={() => choose(undefined)}
    />
  )
}
