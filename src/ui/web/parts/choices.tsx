import { type KeyboardEvent, type ReactNode, useId, useState } from 'react'
import { cycled } from '../keys.ts'

export interface Choice {
  text: string
  hint: string
  icon?: ReactNode
}

/** A list that is steered from a text field, which keeps the focus. */
export function useChoices<T extends Choice>(label: string, choices: T[], choose: (choice: T) => void) {
  const id = useId()
  const listed = choices.map(({ text }) => text).join('\n')
  const [moved, setMoved] = useState({ listed, index: 0 })
  const index = moved.listed === listed ? moved.index : 0
  const current = choices[index]

  /** Says whether it took the key. */
  function takes(event: KeyboardEvent, accepting: string[]): boolean {
    const step = { ArrowUp: -1, ArrowDown: 1 }[event.key]
    if (!current || event.shiftKey || !(step || accepting.includes(event.key))) return false
    event.preventDefault()
    if (!step) choose(current)
    else {
      const next = cycled(index, step, choices.length)
      setMoved({ listed, index: next })
      document.getElementById(`${id}-${next}`)?.scrollIntoView({ block: 'nearest' })
    }
    return true
  }

  const list = current && (
    <div id={id} className="choices" role="listbox" aria-label={label}>
      {choices.map((choice, at) => (
        <div
          key={`${choice.text} ${choice.hint}`}
          id={`${id}-${at}`}
          className="row"
          role="option"
          tabIndex={-1}
          aria-selected={at === index}
          onMouseDown={(event) => {
            event.preventDefault()
            choose(choice)
          }}
        >
          {choice.icon}
          <span className="clipped">{choice.text}</span>
          <span className="faint clipped pushed">{choice.hint}</span>
        </div>
      ))}
    </div>
  )
  const field = {
    'aria-autocomplete': 'list',
    'aria-controls': current && id,
    'aria-activedescendant': current && `${id}-${index}`,
  } as const
  return { list, field, takes }
}
