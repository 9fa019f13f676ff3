import { useRef } from 'react'
import { conversationsOf } from '../../model/conversations.ts'
import { useDocumentEvent, useTeam } from '../hooks.ts'
import { cycled, isShortcut, MODIFIER } from '../keys.ts'
import { conversationHref, href, useIsAt } from '../links.ts'
import { Dialog } from '../parts/dialog.tsx'
import { PLACES } from './places.ts'
import type { Overlay } from './sidebar.tsx'

const HELP: Record<string, [keys: string, does: string][]> = {
  Anywhere: [
    [`${MODIFIER} K`, 'Go to a view, channel, member or thread'],
    ['Alt ↑ ↓', 'Previous or next conversation'],
    ['Alt U', 'Next conversation with something unread'],
    ['Esc', 'Leave the text field, or close this'],
  ],
  'Outside a text field': [
    ...PLACES.map(({ key, title }): [string, string] => [`g ${key}`, title]),
    ['c', 'Write a message'],
    ['j k', 'Next or previous message or request'],
    ['y n', 'Answer the request in focus, by the key on its button'],
    ['?', 'This list'],
  ],
  'In a diff': [
    ['j k', 'Next or previous file'],
    ['v', 'Mark the file as viewed'],
    ['n', 'Next comment'],
    ['↑ ↓', 'From a line number, to the next'],
    ['Enter', 'On a line number, comment. With Shift, on a range'],
  ],
  Writing: [
    ['Enter', 'Send'],
    ['Shift Enter', 'New line'],
    ['Tab', 'Complete an @member or a #channel'],
    ['↑', 'From an empty field, to the messages'],
  ],
}

export function useShortcuts(open: (overlay: Overlay) => void): void {
  const team = useTeam()
  const isAt = useIsAt()
  const isAfterG = useRef(false)

  function switchConversation(step: number, onlyUnread: boolean) {
    const isHere = ({ address }: { address: string }) => isAt(conversationHref(address))
    const all = conversationsOf(team.snapshot()).filter((one) => !onlyUnread || one.unread > 0 || isHere(one))
    const at = all.findIndex(isHere)
    const next = all[cycled(at, step, all.length)]
    if (next) location.assign(conversationHref(next.address))
  }

  function actionFor(event: KeyboardEvent): (() => void) | undefined {
    const { key, code, altKey, ctrlKey, metaKey } = event
    if ((ctrlKey || metaKey) && key === 'k') return () => open({ palette: '' })
    if (altKey && key === 'ArrowUp') return () => switchConversation(-1, false)
    if (altKey && key === 'ArrowDown') return () => switchConversation(1, false)
    if (altKey && code === 'KeyU' && key !== 'Dead') return () => switchConversation(1, true)
    if (!isShortcut(event)) return undefined
    const inChord = isAfterG.current
    isAfterG.current = key === 'g'
    const place = inChord && PLACES.find((one) => one.key === key)
    if (place) return () => location.assign(place.link)
    // A chord's second key must never go on to answer a request.
    if (inChord) return () => {}
    if (key === '/') return () => location.assign(href('search'))
    if (key === '?') return () => open('keys')
    return key === 'c' ? () => document.querySelector<HTMLElement>('.composer textarea')?.focus() : undefined
  }

  function onKeyDown(event: KeyboardEvent) {
    const action = actionFor(event)
    if (!action) return
    event.preventDefault()
    event.stopPropagation()
    action()
  }

  useDocumentEvent('keydown', onKeyDown, { capture: true })
}

export function ShortcutList({ onClose }: { onClose(): void }) {
  return (
    <Dialog title="Keyboard shortcuts" onClose={onClose}>
      {Object.entries(HELP).map(([where, rows]) => (
        <section key={where} className="shortcuts">
          <h3 className="faint">{where}</h3>
          {rows.map(([keys, does]) => (
            <p key={keys} className="row">
              {does}
              <span className="pushed">
                {keys.split(' ').map((key) => (
                  <kbd key={key}>{key}</kbd>
                ))}
              </span>
            </p>
          ))}
        </section>
      ))}
    </Dialog>
  )
}
