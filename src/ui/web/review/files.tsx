import { useVirtualizer } from '@tanstack/react-virtual'
import { FileDiff, ListTree } from 'lucide-react'
import { memo, useCallback, useMemo, useRef, useState } from 'react'
import { kept } from '../../../lib/maps.ts'
import type { Change } from '../../../protocol/features/changes/change.ts'
import { isFinished } from '../../../protocol/features/changes/states.ts'
import type { Comment, Place } from '../../../protocol/features/comments/comment.ts'
import type { Listing } from '../../model/work/changes.ts'
import { useDocumentEvent, useReadable, useTeam } from '../hooks.ts'
import { isShortcut } from '../keys.ts'
import { useAction } from '../parts/action.ts'
import { Button } from '../parts/buttons.tsx'
import { Dialog } from '../parts/dialog.tsx'
import { Segments } from '../parts/segments.tsx'
import { Empty } from '../parts/states.tsx'
import { CommentThread } from './comment.tsx'
import { FileHeader, GapRow, Note, Unread } from './file-parts.tsx'
import { type Commenting, Lines } from './lines.tsx'
import { DiffReader } from './reader.ts'
import { heightOf, type Row, rowsOf } from './rows.ts'
import { Tree } from './tree.tsx'

const LAYOUTS = ['unified', 'split'] as const
const LAYOUT_KEY = 'bullpen.diff'
const SCOPES = ['everything', 'new since I last looked'] as const
const SIDES = { both: ['old', 'new'], new: ['new'], none: [] } as const

interface Props {
  change: Change
  listing: Listing
  comments: Comment[]
  showOnlyNew(onlyNew: boolean): void
}

/** It outlasts the tab, so that going to the overview and back reads nothing again. */
const readers = new WeakMap<Listing, DiffReader>()

export function Files({ change, listing, comments, showOnlyNew }: Props) {
  const { client } = useTeam()
  const { run } = useAction()
  const reader = kept(readers, listing, () => new DiffReader(client, listing))
  const files = useReadable(reader.files)
  const [layout, setLayout] = useState(LAYOUTS.find((one) => one === localStorage.getItem(LAYOUT_KEY)) ?? 'unified')
  const [listsFiles, setListsFiles] = useState(false)
  const { onlyNew, patchId } = listing
  const isSplit = layout === 'split'
  const rows = useMemo(() => rowsOf(files, comments, { isSplit, onlyNew }), [files, comments, isSplit, onlyNew])
  const commenting = useCommenting(
    change,
    patchId,
    isFinished(change.state) ? SIDES.none : onlyNew ? SIDES.new : SIDES.both,
  )

  const scroller = useRef<HTMLDivElement>(null)
  const list = useVirtualizer({
    count: rows.length,
    getScrollElement: () => scroller.current,
    estimateSize: (at) => heightOf(rows[at] as Row),
    getItemKey: useCallback((at: number) => rows[at]?.key ?? at, [rows]),
    overscan: 1,
  })
  const items = list.getVirtualItems()
  const top = items.find(({ end }) => end > (list.scrollOffset ?? 0) + 1)?.index ?? 0
  // The last files cannot be scrolled to the top, so the one that was gone to counts while it is in view.
  const [chosen, choose] = useState<number>()
  const current = items.some(
    ({ index, end }) => rows[index]?.key === `${chosen} header` && end > (list.scrollOffset ?? 0),
  )
    ? (chosen ?? 0)
    : (rows[top]?.index ?? 0)

  const goTo = useCallback(
    (index: number) => {
      const at = rows.findIndex((row) => row.index === index)
      if (at < 0) return
      choose(index)
      setListsFiles(false)
      list.scrollToIndex(at, { align: 'start' })
    },
    [rows, list],
  )
  useDocumentEvent('keydown', (event) => {
    if (!isShortcut(event)) return
    if (event.key === 'j' || event.key === 'k') goTo(current + (event.key === 'j' ? 1 : -1))
    if (event.key === 'v' && files[current]) void run(() => reader.setViewed(current, !files[current]?.isViewed))
    if (event.key !== 'n') return
    const hasComments = (row: Row) =>
      'comments' in row
        ? row.comments.length > 0
        : row.type === 'unread' && comments.some(({ place }) => place?.path === row.state.file.path)
    const next = [rows.findIndex((row, at) => at > top && hasComments(row)), rows.findIndex(hasComments)].find(
      (at) => at >= 0,
    )
    if (next !== undefined) list.scrollToIndex(next, { align: 'start' })
  })

  const tree = <Tree files={files} comments={comments} current={current} onChoose={goTo} />
  const header = rows[top]?.type !== 'header' && rows[top]
  return (
    <>
      <div className="row wraps diff-tools">
        <Button label="Files" icon={ListTree} className="narrow-only" onClick={() => setListsFiles(true)} />
        {listing.hasNew && (
          <Segments
            label="Show"
            options={SCOPES}
            value={SCOPES[Number(onlyNew)] ?? 'everything'}
            onChange={(scope) => showOnlyNew(scope !== 'everything')}
          />
        )}
        <span className="faint">
          {files.filter(({ isViewed }) => isViewed).length} of {files.length} viewed · +{listing.added} −
          {listing.removed}
        </span>
        <span className="pushed spare">
          <Segments
            label="Layout"
            options={LAYOUTS}
            value={layout}
            onChange={(next) => {
              localStorage.setItem(LAYOUT_KEY, next)
              setLayout(next)
            }}
          />
        </span>
      </div>
      {files.length === 0 ? (
        <Empty icon={FileDiff} title={onlyNew ? 'Nothing is new since you last looked' : 'It changes no file yet'} />
      ) : (
        <div className="diff-panes">
          {tree}
          <div className="column">
            {header && (
              <div className="stuck">
                <FileHeader reader={reader} index={header.index} state={header.state} />
              </div>
            )}
            {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard can scroll only what can take the focus */}
            <section ref={scroller} className="scroller diff-rows" aria-label="Diff" tabIndex={0}>
              <div style={{ height: list.getTotalSize() }}>
                {items.map(({ key, index, start }) => (
                  <div key={key} ref={list.measureElement} data-index={index} style={{ top: start }}>
                    <RowView row={rows[index] as Row} reader={reader} isSplit={isSplit} commenting={commenting} />
                  </div>
                ))}
              </div>
            </section>
          </div>
        </div>
      )}
      {listsFiles && (
        <Dialog title="Files" onClose={() => setListsFiles(false)}>
          {tree}
        </Dialog>
      )}
    </>
  )
}

function useCommenting(change: Change, patchId: string, sides: Commenting['sides']): Commenting {
  const [place, setPlace] = useState<Place>()
  const choose = useCallback((next: Place | undefined, extend = false) => {
    setPlace((last) => {
      if (!extend || !next || last?.path !== next.path || last.side !== next.side) return next
      const [startLine, line] = [Math.min(last.startLine ?? last.line, next.line), Math.max(last.line, next.line)]
      return startLine < line ? { ...next, startLine, line } : next
    })
  }, [])
  return useMemo(() => ({ change, patchId, sides, place, choose }), [change, patchId, sides, place, choose])
}

const RowView = memo(
  ({
    row,
    reader,
    isSplit,
    commenting,
  }: {
    row: Row
    reader: DiffReader
    isSplit: boolean
    commenting: Commenting
  }) => {
    const file = { reader, index: row.index, state: row.state }
    switch (row.type) {
      case 'header':
        return <FileHeader {...file} />
      case 'unread':
        return <Unread {...file} height={heightOf(row)} />
      case 'note':
        return <Note {...file} />
      case 'gap':
        return <GapRow {...file} gap={row.gap} />
      case 'apart':
        return (
          <div className="stack file-note">
            {row.comments.map((comment) => (
              <CommentThread key={comment.id} change={commenting.change} comment={comment} withCode />
            ))}
          </div>
        )
      case 'lines':
        return (
          <Lines
            path={row.state.file.path}
            hunk={row.hunk}
            before={row.before}
            comments={row.comments}
            isSplit={isSplit}
            commenting={commenting}
          />
        )
    }
  },
)
