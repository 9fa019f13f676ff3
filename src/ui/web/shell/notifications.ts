import { useEffect } from 'react'
import { inert, oneLine } from '../../../lib/text.ts'
import { useTeam } from '../hooks.ts'
import { href } from '../links.ts'

const KEY = 'bullpen.quiet'
const BODY_CHARACTERS = 200

export function notificationState(): 'on' | 'off' | 'blocked' {
  if (!('Notification' in window) || Notification.permission === 'denied') return 'blocked'
  return Notification.permission === 'granted' && !localStorage.getItem(KEY) ? 'on' : 'off'
}

export async function setNotifications(on: boolean): Promise<void> {
  if (!on) return localStorage.setItem(KEY, 'yes')
  localStorage.removeItem(KEY)
  await Notification.requestPermission()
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
        const shown = new Notification(channel ? `${author} in ${channel}` : author, { body, tag: id })
        shown.onclick = () => {
          focus()
          location.assign(href('message', id))
          shown.close()
        }
      }),
    [team],
  )
}
