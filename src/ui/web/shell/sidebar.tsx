import { AtSign, CornerDownRight, Hash, Pencil, Plus, Settings2 } from 'lucide-react'
import { count, inert } from '../../../lib/text.ts'
import { type Conversation, conversationsOf } from '../../model/conversations.ts'
import { useTeamState } from '../hooks.ts'
import { MODIFIER } from '../keys.ts'
import { conversationHref, href, useIsAt } from '../links.ts'
import { IconButton } from '../parts/buttons.tsx'
import { Avatar, Logo } from '../parts/marks.tsx'
import { PLACES } from './places.ts'

export type Overlay = 'menu' | 'preferences' | 'keys' | { palette: '' | '#' | '@' }

const CONVERSATION_ICONS = { channel: Hash, dm: AtSign, thread: CornerDownRight }

export function Sidebar({ open, onLeave }: { open(overlay: Overlay): void; onLeave?(): void }) {
  const state = useTeamState()
  const isAt = useIsAt()
  const conversations = conversationsOf(state)
  const group = (title: string, sign: '#' | '@', adding: string) => (
    <section>
      <div className="row group">
        <h2>{title}</h2>
        <IconButton icon={Plus} label={adding} className="pushed" onClick={() => open({ palette: sign })} />
      </div>
      {conversations
        .filter(({ address, parent = address }) => parent.startsWith('#') === (sign === '#'))
        .map((one) => (
          <Entry
            key={one.address}
            conversation={one}
            current={isAt(conversationHref(one.address))}
            drafted={Boolean(state.drafts[one.address])}
          />
        ))}
    </section>
  )

  return (
    // biome-ignore lint/a11y/useKeyWithClickEvents: Enter on a link is a click
    <nav
      className="sidebar"
      aria-label="Main"
      onClick={({ target }) => (target as Element).closest('a') && onLeave?.()}
    >
      <div className="row brand">
        <Logo />
        Bullpen
      </div>
      <button type="button" className="row jump" onClick={() => open({ palette: '' })}>
        Go to…
        <kbd className="pushed">{MODIFIER} K</kbd>
      </button>
      <div className="entries">
        <div>
          {PLACES.map(({ title, icon: Icon, link }) => (
            <a key={title} className="row entry" href={link} aria-current={isAt(link) ? 'page' : undefined}>
              <Icon />
              {title}
              {link === href('needs') && state.needs.length > 0 && <b className="badge pushed">{state.needs.length}</b>}
            </a>
          ))}
        </div>
        {group('Channels', '#', 'Open or create a channel')}
        {group('Direct messages', '@', 'Write to someone')}
      </div>
      <button type="button" className="row entry self" onClick={() => open('preferences')}>
        <Avatar name={state.me?.name ?? ''} kind="human" />
        <span className="clipped">{state.me?.name}</span>
        <span className="unseen">Preferences</span>
        <Settings2 className="pushed" />
      </button>
    </nav>
  )
}

function Entry({ conversation, current, drafted }: { conversation: Conversation; current: boolean; drafted: boolean }) {
  const { address, kind, title, unread, mentions } = conversation
  const Icon = CONVERSATION_ICONS[kind]
  const name = inert(title)
  const news = [unread > 0 && `${unread} unread`, mentions > 0 && count(mentions, 'mention')]
  return (
    <a
      className="row entry"
      href={conversationHref(address)}
      aria-current={current ? 'page' : undefined}
      data-kind={kind}
      data-unread={unread > 0}
    >
      <Icon />
      <span className="clipped">{kind === 'thread' ? name : name.slice(1)}</span>
      <span className="unseen">{news.filter(Boolean).join(', ')}</span>
      <span className="row pushed fill" aria-hidden>
        {drafted && !current && <Pencil />}
        {unread > mentions && <span className="faint">{unread > 999 ? '999+' : unread}</span>}
        {mentions > 0 && <b className="badge">@{mentions}</b>}
      </span>
    </a>
  )
}
