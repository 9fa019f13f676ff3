import { lazy, Suspense, useCallback, useEffect, useState } from 'react'
import type { Change } from '../../../protocol/features/changes/change.ts'
import { isFinished } from '../../../protocol/features/changes/states.ts'
import type { Comment } from '../../../protocol/features/comments/comment.ts'
import { draftsIn } from '../../../protocol/features/comments/wording.ts'
import type { Query } from '../../model/live.ts'
import { changeWithRef, commentsOn, listingOf, presentPatch } from '../../model/work/changes.ts'
import { useQuery } from '../hooks.ts'
import { href } from '../links.ts'
import { Button } from '../parts/buttons.tsx'
import { Bar, Page } from '../parts/page.tsx'
import { Awaited, Loading } from '../parts/states.tsx'
import { ChangeStatus } from './changes.tsx'
import { Overview } from './overview.tsx'
import { Verdicts } from './verdicts.tsx'

/** The diff view and its libraries come only when a change is opened. */
const loadFiles = () => import('./files.tsx')
const Files = lazy(async () => ({ default: (await loadFiles()).Files }))

export function ChangeView({ reference, tab }: { reference: string; tab: string | undefined }) {
  const query = useQuery(changeWithRef, reference)
  useEffect(() => void loadFiles().catch(() => undefined), [])
  if (query.value) return <Opened key={query.value.id} change={query.value} reference={reference} tab={tab} />
  return (
    <Page title={reference} parent={PARENT}>
      <Awaited query={query}>{() => null}</Awaited>
    </Page>
  )
}

const PARENT = { title: 'Changes', href: href('changes') }

function Opened({ change, reference, tab }: { change: Change; reference: string; tab: string | undefined }) {
  const { id, state } = change
  // A new object has the diff listed again.
  const [wanted, want] = useState({ id, onlyNew: false })
  const listing = useQuery(listed, wanted)
  const patchId = listing.value?.patchId
  const comments =
    useQuery(
      useCallback(
        (shown: string | undefined) => (shown || listing.error ? commentsOn(id, shown) : NO_COMMENTS),
        [id, listing.error],
      ),
      patchId,
    ).value ?? NONE
  const present = useQuery(
    useCallback((shown = '') => presentPatch(id, shown), [id]),
    patchId,
  ).value
  const isStale = Boolean(patchId && present) && present !== patchId && !isFinished(state)

  const link = (name: string | undefined, label: string) => (
    <a className="tab" href={href('changes', reference, name)} aria-current={tab === name ? 'page' : undefined}>
      {label}
    </a>
  )
  return (
    <div className="column review">
      <Bar title={change.title} parent={PARENT} actions={<ChangeStatus change={change} />} />
      <div className="row wraps tabs">
        <nav className="row" aria-label="Parts of the change">
          {link(undefined, 'Overview')}
          {link('files', listing.value ? `Files ${listing.value.total}` : 'Files')}
        </nav>
        {!isFinished(state) && (
          <Verdicts change={change} patchId={isStale ? undefined : patchId} drafts={draftsIn(comments).length} />
        )}
      </div>
      {isStale && (
        <div className="row wraps outage" role="status">
          {change.author} has changed it since it was loaded.
          <Button label="Show what is new" onClick={() => want({ id, onlyNew: true })} />
        </div>
      )}
      {tab === 'files' ? (
        <Awaited query={listing}>
          {(value) => (
            <Suspense fallback={<Loading />}>
              <Files
                key={`${value.patchId} ${value.onlyNew}`}
                change={change}
                listing={value}
                comments={comments}
                showOnlyNew={(onlyNew) => want({ id, onlyNew })}
              />
            </Suspense>
          )}
        </Awaited>
      ) : (
        <Overview
          change={change}
          listing={listing.value}
          comments={comments}
          filesHref={href('changes', reference, 'files')}
        />
      )}
    </div>
  )
}

const listed = ({ id, onlyNew }: { id: string; onlyNew: boolean }) => listingOf(id, onlyNew)
const NONE: Comment[] = []
const NO_COMMENTS: Query<Comment[]> = { staleOn: () => false, load: async () => NONE }
