import { MessagesSquare } from 'lucide-react'
import { inert } from '../../../lib/text.ts'
import type { Thread } from '../../../protocol/core/records.ts'
import { on, type Query } from '../../model/live.ts'
import { usePart, useQuery } from '../hooks.ts'
import { conversationHref } from '../links.ts'
import { Dialog } from '../parts/dialog.tsx'
import { Tag } from '../parts/marks.tsx'
import { Awaited, Empty } from '../parts/states.tsx'
import { Time } from '../parts/time.tsx'

const threadsIn = (address: string): Query<Thread[]> => ({
  staleOn: on('thread.'),
  load: (client, _, signal) => client.call('threads.list', { in: address, limit: 200 }, signal),
})

export function Threads({ address, onClose }: { address: string; onClose(): void }) {
  const unread = usePart((state) => state.unread)
  const entry = ({ id, title, tags, state, author, createdAt }: Thread) => (
    <li key={id}>
      <a className="stack item" href={conversationHref(id)}>
        <span className="row">
          <b className="clipped">{inert(title)}</b>
          {state !== 'open' && <Tag tone={state === 'decided' ? 'good' : 'plain'}>{state}</Tag>}
          {unread[id] && <span className="faint pushed">{unread[id]} unread</span>}
        </span>
        <span className="row wraps faint">
          {author}
          <Time at={createdAt} />
          {tags.map((tag) => (
            <Tag key={tag}>{inert(tag)}</Tag>
          ))}
        </span>
      </a>
    </li>
  )
  return (
    <Dialog title={`Threads in ${address}`} onClose={onClose}>
      <Awaited query={useQuery(threadsIn, address)}>
        {(threads) =>
          threads.length > 0 ? (
            <ul className="items">{threads.map(entry)}</ul>
          ) : (
            <Empty icon={MessagesSquare} title="No threads yet">
              <p>Give a message a title to start one.</p>
            </Empty>
          )
        }
      </Awaited>
    </Dialog>
  )
}
