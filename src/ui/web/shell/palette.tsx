import { AtSign, Hash, MessagesSquare, Plus, Search } from 'lucide-react'
import { useState } from 'react'
import { inert } from '../../../lib/text.ts'
import { CHANNEL_NAME, nameKey } from '../../../protocol/core/names.ts'
import { channelCandidates, matching, memberCandidates } from '../../model/completion.ts'
import { parentOf } from '../../model/conversations.ts'
import type { TeamState } from '../../model/state.ts'
import { useTeam, useTeamState } from '../hooks.ts'
import { conversationHref, href } from '../links.ts'
import { useAction } from '../parts/action.ts'
import { type Choice, useChoices } from '../parts/choices.tsx'
import { Modal } from '../parts/dialog.tsx'
import { PLACES } from './places.ts'

type Destination = Choice & { link: string; creates?: string }

const SHOWN = 10

/** Goes to any view, channel, member or thread by a part of its name. */
export function Palette({ start, onClose }: { start: string; onClose(): void }) {
  const { client } = useTeam()
  const { run } = useAction()
  const [typed, setTyped] = useState(start)
  const { list, field, takes } = useChoices('Places', destinations(useTeamState(), typed.trim()), (chosen) => {
    onClose()
    void run(async () => {
      if (chosen.creates) await client.call('channels.join', { channel: chosen.creates })
      location.assign(chosen.link)
    })
  })
  return (
    <Modal title="Go to" className="dialog palette" onClose={onClose}>
      <input
        {...field}
        role="combobox"
        aria-expanded={Boolean(list)}
        aria-label="Go to"
        placeholder="A view, #channel, @member or thread"
        value={typed}
        onChange={({ target }) => setTyped(target.value)}
        onKeyDown={(event) => takes(event, ['Enter'])}
      />
      {list}
    </Modal>
  )
}

function destinations(state: TeamState, typed: string): Destination[] {
  const channels = channelCandidates(state).map((one) => ({ ...one, icon: <Hash />, link: conversationHref(one.text) }))
  const members = memberCandidates(state).map((one) => ({ ...one, icon: <AtSign />, link: conversationHref(one.text) }))
  const places = PLACES.map(({ title, icon: Icon, link, key }) => ({
    text: title,
    hint: `g ${key}`,
    icon: <Icon />,
    link,
  }))
  const threads = state.threads.map((thread) => ({
    text: thread.title,
    hint: `${thread.id} in ${parentOf(thread, state.me?.name ?? '')}`,
    icon: <MessagesSquare />,
    link: conversationHref(thread.id),
  }))
  const among = { '#': channels, '@': members }[typed.charAt(0)] ?? [...channels, ...members, ...places, ...threads]
  const found: Destination[] = matching<Destination>(among, typed.replace(/^[#@]/, ''))
    .slice(0, SHOWN)
    .map((one) => ({ ...one, text: inert(one.text.replace(/^[#@]/, '')), hint: inert(one.hint) }))

  if (CHANNEL_NAME.test(typed) && !channels.some(({ text }) => nameKey(text) === nameKey(typed)))
    found.push({ text: `Create ${typed}`, hint: '', icon: <Plus />, link: conversationHref(typed), creates: typed })
  if (/^[^#@]/.test(typed))
    found.push({ text: `Search for “${typed}”`, hint: '', icon: <Search />, link: href('search', typed) })
  return found
}
