import { useVirtualizer } from '@tanstack/react-virtual'
import { Check, Folder, MessageSquare } from 'lucide-react'
import { memo, useEffect, useMemo, useRef } from 'react'
import { inert } from '../../../lib/text.ts'
import type { Comment } from '../../../protocol/features/comments/comment.ts'
import type { FileState } from './reader.ts'

interface Props {
  files: FileState[]
  comments: Comment[]
  current: number
  onChoose(index: number): void
}

/** A folder's row has no index. Folders that hold only one another share a row. */
function entriesOf(paths: string[]): { name: string; depth: number; index?: number }[] {
  const entries = []
  let open: string[] = []
  for (const [index, path] of paths.entries()) {
    const directory = path.slice(0, path.lastIndexOf('/') + 1)
    open = open.filter((one) => directory.startsWith(one))
    const around = open.at(-1) ?? ''
    if (directory !== around) {
      entries.push({ name: directory.slice(around.length, -1), depth: open.length })
      open.push(directory)
    }
    entries.push({ name: path.slice(directory.length), depth: open.length, index })
  }
  return entries
}

export const Tree = memo(({ files, comments, current, onChoose }: Props) => {
  const ref = useRef<HTMLElement>(null)
  const paths = useMemo(() => files.map(({ file }) => file.path).join('\0'), [files])
  const entries = useMemo(() => entriesOf(paths.split('\0')), [paths])
  const height = matchMedia('(pointer: coarse)').matches ? 44 : 26
  const list = useVirtualizer({
    count: entries.length,
    getScrollElement: () => ref.current,
    estimateSize: () => height,
    overscan: 8,
  })
  useEffect(() => list.scrollToIndex(entries.findIndex(({ index }) => index === current)), [list, entries, current])

  return (
    <nav ref={ref} className="tree" aria-label="Files">
      <div style={{ height: list.getTotalSize() }}>
        {list.getVirtualItems().map(({ key, index: at, start }) => {
          const { name, depth, index } = entries[at] as (typeof entries)[number]
          const style = { top: start, height, paddingInlineStart: 8 + depth * 12 }
          const state = index === undefined ? undefined : files[index]
          if (index === undefined || !state)
            return (
              <p key={key} className="row faint" style={style}>
                <Folder />
                <span className="clipped">{inert(name)}</span>
              </p>
            )
          const open = comments.filter(({ place, resolvedBy }) => place?.path === state.file.path && !resolvedBy).length
          return (
            <button
              key={key}
              type="button"
              className="row"
              style={style}
              title={inert(state.file.path)}
              data-kind={state.file.kind}
              aria-current={index === current}
              onClick={() => onChoose(index)}
            >
              <span className="clipped">{inert(name)}</span>
              <span className="row pushed faint">
                {open > 0 && (
                  <>
                    <MessageSquare aria-label="Comments" />
                    {open}
                  </>
                )}
                {state.isViewed && <Check aria-label="Viewed" />}
              </span>
            </button>
          )
        })}
      </div>
    </nav>
  )
})
