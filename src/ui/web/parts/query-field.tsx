import { Search } from 'lucide-react'
import { useEffect, useRef } from 'react'
import { href } from '../links.ts'

interface Props {
  view: 'search' | 'decisions'
  query: string
  label: string
  takesFocus?: boolean
}

const TYPING_MS = 200

/** Keeps what is typed in the address, so that a search can be linked to and gone back to. */
export function QueryField({ view, query, label, takesFocus = false }: Props) {
  const input = useRef<HTMLInputElement>(null)
  const timer = useRef<number>(undefined)
  useEffect(() => {
    if (takesFocus) input.current?.focus()
    return () => clearTimeout(timer.current)
  }, [takesFocus])
  useEffect(() => {
    if (input.current && timer.current === undefined) input.current.value = query
  }, [query])

  function typed(value: string) {
    clearTimeout(timer.current)
    timer.current = setTimeout(() => {
      timer.current = undefined
      location.replace(href(view, value.toWellFormed()))
    }, TYPING_MS)
  }

  return (
    <search className="row query-field">
      <Search />
      <input
        ref={input}
        type="search"
        aria-label={label}
        placeholder={label}
        onChange={({ target }) => typed(target.value)}
        onKeyDown={({ key, currentTarget }) => key === 'Escape' && currentTarget.blur()}
      />
    </search>
  )
}
