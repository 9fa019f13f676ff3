import type { Key } from '../keys.ts'
import type { Size } from '../terminal.ts'
import { bold, dim, type Line } from '../text/line.ts'
import { markdown } from '../text/markdown.ts'
import type { Ui } from '../ui.ts'
import { type Action, clamp, filled, type Hint, hintsOf, type Pane, stepOf, type View } from '../view.ts'
import { HEADING_ROWS, heading } from './heading.ts'

export interface PageSpec {
  title(): Line
  lines(width: number): Line[]
  actions?(): Action[]
  /** Starts at the end, and stays there as lines are added. */
  follows?: boolean
  close?(): void
}

/** A text to scroll through, with keys that act on what it is about. */
export class Page implements View {
  readonly #ui: Ui
  readonly #spec: PageSpec
  #top = 0
  #last = 0
  #rows = 1

  constructor(ui: Ui, spec: PageSpec) {
    this.#ui = ui
    this.#spec = spec
  }

  draw({ width, height }: Size): Pane {
    const lines = this.#spec.lines(width)
    const wasAtEnd = this.#top >= this.#last
    this.#rows = Math.max(1, height - HEADING_ROWS)
    this.#last = Math.max(0, lines.length - this.#rows)
    this.#top = this.#spec.follows && wasAtEnd ? this.#last : Math.min(this.#top, this.#last)
    const below = this.#last - this.#top
    const scroll: Hint[] = this.#last > 0 ? [['↑↓', 'scroll']] : []
    const actions = this.#spec.actions?.() ?? []
    const back = actions.some(({ key }) => key === 'esc') ? '←' : 'esc'
    return {
      lines: [
        ...heading(this.#spec.title(), width, below > 0 ? [dim(`↓ ${below} more`)] : []),
        ...filled(lines.slice(this.#top), this.#rows),
      ],
      hints: [...hintsOf(actions), [back, 'back'], ...scroll],
    }
  }

  press(key: Key): boolean {
    const action = this.#spec.actions?.().find((one) => one.key === key.name)
    const step = key.name === ' ' ? this.#rows : stepOf(key, this.#rows)
    if (action) this.#ui.attempt(action.run)
    else if (step) this.#top = clamp(this.#top + step, 0, this.#last)
    return Boolean(action ?? step)
  }

  close(): void {
    this.#spec.close?.()
  }
}

/** Lays something that does not change out again only when the width does. */
export function perWidth(layOut: (width: number) => Line[]): (width: number) => Line[] {
  let last: { width: number; lines: Line[] } | undefined
  return (width) => {
    if (last?.width !== width) last = { width, lines: layOut(width) }
    return last.lines
  }
}

/** The same for each of many things, for as long as it is kept. */
export function eachPerWidth<T extends object>(layOut: (item: T, width: number) => Line[]) {
  const known = new WeakMap<T, { width: number; lines: Line[] }>()
  return (item: T, width: number): Line[] => {
    if (known.get(item)?.width !== width) known.set(item, { width, lines: layOut(item, width) })
    return known.get(item)?.lines ?? []
  }
}

export function showText(ui: Ui, title: string, text: string, render = markdown): void {
  ui.push(new Page(ui, { title: () => [bold(title)], lines: perWidth((width) => render(text, width)) }))
}
