import { Copy, ExternalLink, FolderOpen, Play, Square } from 'lucide-react'
import { useEffect, useMemo, useState } from 'react'
import { inert } from '../../../lib/text.ts'
import type { Change } from '../../../protocol/features/changes/change.ts'
import type { Output } from '../../../protocol/operations.ts'
import type { Query } from '../../model/live.ts'
import { useQuery, useReadable, useTeam } from '../hooks.ts'
import { Button, SeenButton } from '../parts/buttons.tsx'
import { editor, editorUrl } from '../parts/editor.ts'
import { Status } from '../parts/marks.tsx'
import { Section } from '../parts/page.tsx'
import { copy } from '../parts/toasts.tsx'
import { Code } from '../text/markdown.tsx'

const TONES = { stopped: 'plain', starting: 'busy', serving: 'good', failed: 'bad' } as const

/** Asking costs the runner a call, so a server that is not running is not polled. */
const servingOf = ({ id, isUp }: { id: string; isUp: boolean }): Query<Output<'changes.serve'>> => ({
  staleOn: () => false,
  ...(isUp && { pollMs: 1000 }),
  load: (client, _, signal) => client.call('changes.serve', { ref: id }, signal),
})

export function TryIt({ change: { id, worktree } }: { change: Change }) {
  const { client } = useTeam()
  const [serving, setServing] = useState<Output<'changes.serve'>>()
  const isUp = serving?.state === 'starting' || serving?.state === 'serving'
  const { value } = useQuery(
    servingOf,
    useMemo(() => ({ id, isUp }), [id, isUp]),
  )
  useEffect(() => {
    if (value) setServing(value)
  }, [value])
  const ask = (action: 'start' | 'stop') => async () =>
    setServing(await client.call('changes.serve', { ref: id, action }))

  const unset = (
    <>
      Set <code>worktree_serve</code> to a command that listens on <code>$PORT</code>, and one click runs it here.
    </>
  )
  return (
    <Section
      title="Try it"
      note={
        serving &&
        (serving.command ? (
          <>
            <code>{inert(serving.command)}</code>, sandboxed, on the runner {serving.runner}
          </>
        ) : (
          unset
        ))
      }
    >
      <div className="row wraps">
        <Button label="Copy the path" icon={Copy} onClick={() => copy(worktree, 'the path of its worktree')} />
        <a className="button" href={editorUrl(useReadable(editor), worktree)}>
          <FolderOpen />
          Open in an editor
        </a>
        {serving?.command && (
          <SeenButton
            about={id}
            label={isUp ? 'Stop' : 'Run it'}
            icon={isUp ? Square : Play}
            className="steady"
            act={ask(isUp ? 'stop' : 'start')}
          />
        )}
        {serving?.url && (
          <a className="button" data-tone="yes" href={serving.url} target="_blank" rel="noreferrer">
            <ExternalLink />
            Open it
          </a>
        )}
        {serving && serving.state !== 'stopped' && <Status tone={TONES[serving.state]}>{serving.state}</Status>}
      </div>
      {serving?.log && <Code text={serving.log} language="text" />}
    </Section>
  )
}
