import { type RefObject, useLayoutEffect, useState } from 'react'
import { STEADYING_MS } from '../../model/needs.ts'
import { Store } from '../../model/store.ts'
import { useReadable } from '../hooks.ts'

/**
 * Whether the person has had time to see an element as it is now. It is false for a moment after the element appears,
 * moves or is resized, after `content` changes, and after the tab is shown. Their own scrolling does not count.
 */
export function useSeen(ref: RefObject<HTMLElement | null>, content = ''): boolean {
  const [seen] = useState(() => new Store<string | undefined>(undefined))
  useLayoutEffect(() => {
    const element = ref.current
    if (!element) return
    let timer: number | undefined
    let place = placeOf(element)
    const restart = () => {
      clearTimeout(timer)
      seen.update(() => undefined)
      if (!document.hidden) timer = setTimeout(() => seen.update(() => content), STEADYING_MS)
    }
    const note = () => {
      place = placeOf(element)
    }
    const look = () => {
      if (place !== placeOf(element)) restart()
      note()
    }

    const ending = new AbortController()
    const { signal } = ending
    const changes = new MutationObserver(look)
    changes.observe(document.body, { subtree: true, childList: true, characterData: true })
    document.addEventListener('scroll', note, { signal, capture: true })
    document.addEventListener('visibilitychange', restart, { signal })
    addEventListener('resize', look, { signal })
    addEventListener('focus', restart, { signal })
    restart()
    return () => {
      clearTimeout(timer)
      changes.disconnect()
      ending.abort()
    }
  }, [ref, content, seen])
  return useReadable(seen) === content
}

function placeOf(element: HTMLElement): string {
  const { x, y, width, height } = element.getBoundingClientRect()
  return [x, y, width, height].map(Math.round).join()
}
