// What stands among a file's lines: its heading, the gaps, and whatever cannot be shown as lines.

import { ChevronDown, ChevronRight, UnfoldVertical } from 'lucide-react'
import { useCallback, useEffect } from 'react'
import { count, inert } from '../../../lib/text.ts'
import type { Side } from '../../../protocol/features/changes/change.ts'
import { useAction } from '../parts/action.ts'
import { useBlobUrl } from '../parts/blob-url.ts'
import { ActionButton, IconButton } from '../parts/buttons.tsx'
import { Tag } from '../parts/marks.tsx'
import { Failure, Loading } from '../parts/states.tsx'
import { Code } from '../text/markdown.tsx'
import type { Gap } from './pieces.ts'
import type { DiffReader, FileState } from './reader.ts'

const REVEALED_LINES = 30
/** An SVG could hold a script, and is text, which is shown as such. */
const PICTURES: Record<string, string | undefined> = {
  png: 'png',
  jpg: 'jpeg',
  jpeg: 'jpeg',
  gif: 'gif',
  webp: 'webp',
  avif: 'avif',
  ico: 'x-icon',
  bmp: 'bmp',
}
const UNSHOWN = {
  generated: 'It is generated.',
  binary: 'It is binary.',
  large: 'It is too large to show whole.',
  encoding: 'It is not UTF-8.',
}

export interface FileProps {
  reader: DiffReader
  index: number
  state: FileState
}

export function FileHeader({ reader, index, state: { file, isFolded, isViewed } }: FileProps) {
  const { run } = useAction()
  const { path, from, kind, added, removed } = file
  return (
    <header className="row changes file-header">
      <IconButton
        icon={isFolded ? ChevronRight : ChevronDown}
        label={`${isFolded ? 'Show' : 'Fold'} ${inert(path)}`}
        onClick={() => reader.change(index, { isFolded: !isFolded })}
      />
      <h2>
        <code>{inert(from ? `${from} → ${path}` : path)}</code>
      </h2>
      {kind !== 'modified' && <Tag>{kind}</Tag>}
      <ins className="pushed">+{added}</ins>
      <del>−{removed}</del>
      <label className="row faint viewed">
        <input
          type="checkbox"
          checked={isViewed}
          onChange={({ target }) => run(() => reader.setViewed(index, target.checked))}
        />
        Viewed
      </label>
    </header>
  )
}

export function Unread({ reader, index, state: { error }, height }: FileProps & { height: number }) {
  useEffect(() => {
    if (!error) void reader.want(index)
  }, [reader, index, error])
  if (error) return <Failure error={error} retry={() => reader.change(index, { error: undefined })} />
  return (
    <div className="file-note" style={{ height }}>
      <Loading />
    </div>
  )
}

export function GapRow({ reader, index, gap: { first, last } }: FileProps & { gap: Gap }) {
  const size = last === undefined ? undefined : last - first + 1
  const button = (label: string, range: Gap) => (
    <ActionButton label={label} icon={UnfoldVertical} tone="quiet" act={() => reader.reveal(index, range)} />
  )
  const isLong = size === undefined || size > REVEALED_LINES
  return (
    <div className="row wraps gap">
      {isLong && first > 1 && button(`${REVEALED_LINES} below`, { first, last: first + REVEALED_LINES - 1 })}
      {isLong && last !== undefined && button(`${REVEALED_LINES} above`, { first: last - REVEALED_LINES + 1, last })}
      {button(size === undefined ? 'The rest of the file' : count(size, 'unchanged line'), { first, last })}
    </div>
  )
}

/** Says what a file has, or has besides its lines. */
export function Note({ reader, index, state: { file, read, isWhole } }: FileProps) {
  const { summarised, patch = '' } = read ?? {}
  const type = PICTURES[file.path.toLowerCase().split('.').at(-1) ?? '']
  if (summarised === 'binary' && type) {
    const sides = (['old', 'new'] as const).filter((side) => file.kind !== (side === 'old' ? 'added' : 'deleted'))
    return (
      <div className="row wraps file-note">
        {sides.map((side) => (
          <Picture key={side} reader={reader} path={file.path} side={side} type={type} />
        ))}
      </div>
    )
  }
  if (!summarised)
    return (
      <p className="file-note faint">
        {inert(
          patch.match(/^(old mode|new mode|new file mode|deleted file mode|rename) .*/gm)?.join(', ') ?? 'It is empty.',
        )}
      </p>
    )
  const remarks = patch.slice(patch.indexOf('\n') + 1).replace(/^# /gm, '')
  return (
    <div className="stack file-note">
      <p className="row wraps faint">
        {UNSHOWN[summarised]} {summarised === 'large' && remarks && 'This is its start.'}{' '}
        {summarised === 'binary' && inert(/\d+ bytes/.exec(patch)?.[0] ?? '')}
        {!isWhole && (summarised === 'generated' || summarised === 'large') && (
          <ActionButton label="Show it all the same" act={() => reader.readWhole(index)} />
        )}
      </p>
      {remarks && <Code text={remarks} language="diff" />}
    </div>
  )
}

function Picture({ reader, path, side, type }: { reader: DiffReader; path: string; side: Side; type: string }) {
  const { url, error } = useBlobUrl(
    useCallback(() => reader.content(path, side, `image/${type}`), [reader, path, side, type]),
  )
  const caption = side === 'old' ? 'Before' : 'After'
  return (
    <figure className="stack compared" data-side={side}>
      <figcaption className="faint">{caption}</figcaption>
      {error ? <Failure error={error} /> : <img src={url} alt={`${inert(path)}, ${caption.toLowerCase()}`} />}
    </figure>
  )
}
