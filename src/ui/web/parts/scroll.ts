import { useEffect, useEffectEvent, useLayoutEffect, useRef, useState } from 'react'

const END_SLACK_PX = 24
const EDGE_PX = 600

interface Options {
  /** Whether what is at the bottom is the very end, so that the view should follow what is added there. */
  isWhole: boolean
  nearTop?(): void
  nearBottom?(): void
}

/**
 * Keeps a growing list still: at its end if the reader is there, and otherwise on the row that they are reading.
 * Rows have a `data-row`. Safari does no scroll anchoring of its own, so none is relied on.
 */
export function useSteadyScroll({ isWhole, nearTop, nearBottom }: Options) {
  const ref = useRef<HTMLDivElement>(null)
  const place = useRef<'end' | { row: HTMLElement; offset: number }>('end')
  const settled = useRef({ top: 0, height: 0 })
  const [atEnd, setAtEnd] = useState(true)

  function restore() {
    const box = ref.current
    if (!box) return
    // A scroll whose event has not come yet would otherwise be undone.
    if (Math.abs(box.scrollTop - settled.current.top) > 1 && box.scrollHeight === settled.current.height) note(box)
    const at = place.current
    const top = at === 'end' ? box.scrollHeight - box.clientHeight : at.row.offsetTop - at.offset
    if ((at === 'end' || at.row.isConnected) && Math.abs(box.scrollTop - top) > 1) box.scrollTop = top
    note(box)
  }

  function note(box: HTMLElement) {
    const { scrollTop, scrollHeight, clientHeight } = box
    const isAtEnd = isWhole && scrollHeight - scrollTop - clientHeight < END_SLACK_PX
    const rows = isAtEnd ? [] : [...box.querySelectorAll<HTMLElement>('[data-row]')]
    const row = rows.find(({ offsetTop, offsetHeight }) => offsetTop + offsetHeight > scrollTop)
    place.current = row ? { row, offset: row.offsetTop - scrollTop } : 'end'
    settled.current = { top: scrollTop, height: scrollHeight }
    setAtEnd(isAtEnd)
  }

  function onScroll() {
    const box = ref.current
    if (!box) return
    if (Math.abs(box.scrollTop - settled.current.top) > 1) note(box)
    if (box.scrollTop < EDGE_PX) nearTop?.()
    else if (box.scrollHeight - box.scrollTop - box.clientHeight < EDGE_PX) nearBottom?.()
  }

  /** Brings a row to a third of the way down, or with none goes to the end. */
  function show(row?: HTMLElement) {
    const box = ref.current
    if (!box) return
    place.current = row ? { row, offset: box.clientHeight / 3 } : 'end'
    settled.current.top = box.scrollTop
    restore()
  }

  useLayoutEffect(restore)
  const onResize = useEffectEvent(restore)
  useEffect(() => {
    const observer = new ResizeObserver(() => onResize())
    for (const element of [ref.current, ref.current?.firstElementChild]) if (element) observer.observe(element)
    return () => observer.disconnect()
  }, [])

  return { ref, onScroll, atEnd, show }
}
