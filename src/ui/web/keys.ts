interface Keystroke {
  key: string
  target: EventTarget | null
  ctrlKey: boolean
  metaKey: boolean
  altKey: boolean
}

/** Whether a key is free to be a shortcut: it has no modifier, and is not being typed into something. */
export function isShortcut({ target, ctrlKey, metaKey, altKey }: Keystroke): boolean {
  const isTyped = target instanceof Element && target.closest('input, textarea, select, dialog') !== null
  return !(isTyped || ctrlKey || metaKey || altKey)
}

const STEPS: Record<string, number> = { ArrowUp: -1, k: -1, ArrowDown: 1, j: 1 }

/** Moves the focus among a list's articles for an arrow, `j` or `k`. From outside them it enters at `entry`. */
export function rove(event: Keystroke & { preventDefault(): void }, list: Element, entry: 0 | -1): void {
  const step = STEPS[event.key]
  if (!step || !isShortcut(event)) return
  const items = [...list.querySelectorAll<HTMLElement>('article[tabindex]')]
  const at = items.findIndex((item) => item.contains(document.activeElement))
  // A block of code that has the focus is scrolled by the arrows.
  if (document.activeElement?.matches('pre') && event.key.startsWith('Arrow')) return
  event.preventDefault()
  const next = at < 0 ? items.at(entry) : items[at + step]
  next?.focus()
}

export function cycled(index: number, step: number, length: number): number {
  return (index + step + length) % length
}

export const MODIFIER = /Mac|iPhone|iPad/.test(navigator.platform) ? '⌘' : 'Ctrl'
