import type { RefObject } from 'react'
import { useEffect, useRef } from 'react'
import { usePart, useTeam } from '../hooks.ts'

/** A row that flies past in a jump or a scroll has not been read. */
const DWELL_MS = 120

/** Tells the hub which of a scroller's rows have been on screen, in a tab that someone is looking at. */
export function useMarkSeen(scroller: RefObject<HTMLElement | null>, address: string, isReady: boolean): void {
  const { history } = useTeam()
  // A message's mention can reach the inbox after the message was drawn.
  const inbox = usePart((state) => state.inbox)
  const lookSoon = useRef(() => {})
  useEffect(() => {
    if (inbox.length > 0) lookSoon.current()
  }, [inbox])

  useEffect(() => {
    const box = scroller.current
    if (!box || !isReady) return
    let timer: number | undefined
    const look = () => {
      timer = undefined
      const { top, bottom } = box.getBoundingClientRect()
      const rows = [...box.querySelectorAll<HTMLElement>('[data-row]')].filter((row) => {
        const place = row.getBoundingClientRect()
        return place.bottom > top && place.top < bottom
      })
      if (!document.hidden)
        void history.markSeen(
          address,
          rows.map(({ dataset }) => dataset.row ?? ''),
        )
    }
    const soon = () => {
      timer ??= setTimeout(look, DWELL_MS)
    }
    const ending = new AbortController()
    const changes = new MutationObserver(soon)
    changes.observe(box, { subtree: true, childList: true })
    box.addEventListener('scroll', soon, { signal: ending.signal })
    document.addEventListener('visibilitychange', soon, { signal: ending.signal })
    lookSoon.current = soon
    soon()
    return () => {
      clearTimeout(timer)
      changes.disconnect()
      ending.abort()
      lookSoon.current = () => {}
    }
  }, [history, scroller, address, isReady])
}
