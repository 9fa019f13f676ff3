import { useEffect } from 'react'
import type { Client } from '../../../client/client.ts'
import { orUndefined } from '../../../lib/or-undefined.ts'
import { inert, oneLine } from '../../../lib/text.ts'
import { useTeam } from '../hooks.ts'
import { href } from '../links.ts'
import { canPush, startPushes, stopPushes } from './push.ts'

const KEY = 'bullpen.quiet'
const BODY_CHARACTERS = 200

export function notificationState(): 'on' | 'off' | 'blocked' {
  if (!('Notification' in window) || Notification.permission === 'denied') return 'blocked'
  return Notification.permission === 'granted' && !localStorage.getItem(KEY) ? 'on' : 'off'
}

export async function setNotifications(client: Client, on: boolean): Promise<void> {
  if (on) localStorage.removeItem(KEY)
  else localStorage.setItem(KEY, 'yes')
  const isAllowed = on && (await Notification.requestPermission()) === 'granted'
  if (canPush) await (isAllowed ? startPushes : stopPushes)(client)
}

/** Tells of mentions, DMs and approvals while the person is looking elsewhere. */
export function useNotifications(): void {
  const team = useTeam()
  useEffect(
    () =>
      team.onMention(({ id, author, channel, text }) => {
        if (notificationState() !== 'on' || document.hasFocus()) return
        const body = inert(oneLine(text, BODY_CHARACTERS))
        // The tag makes one notification of those that several tabs raise.
        // A phone's browser refuses these, and has pushes instead.
        const shown = orUndefined(
          () => new Notification(channel ? `${author} in ${channel}` : author, { body, tag: id }),
        )
        if (!shown) return
        shown.onclick = () => {
          focus()
          location.assign(href('message', id))
          shown.close()
        }
      }),
    [team],
  )
}
