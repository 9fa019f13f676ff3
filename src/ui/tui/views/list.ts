import type { Live, Loaded } from '../../model/live.ts'
import type { Key } from '../keys.ts'
import type { Size } from '../terminal.ts'
import { dim, type Line, span } from '../text/line.ts'
import { markdown } from '../text/markdown.ts'
import type { Ui } from '../ui.ts'
import { type Action, clamp, filled, type Hint, hintsOf, type Pane, stepOf, type View } from '../view.ts'
import { HEADING_ROWS, heading, placeholder } from './heading.ts'

export interface ListSpec<T> {
  title(): Line
  items(): Loaded<readonly T[]>
  /** Markdown for when there are none: what would be here, and how to get one. */
  empty: string
  rows(item: T, width: number): Line[]
  /** Items that follow each other with the same group stand under one label. */
  group?(item: T): string
  actions(item: T | undefined): Action[]
  close?(): void
}

export const POINTER = span('❯ ', { color: 'cyan', bold: true })
export const NO_POINTER = span('  ')
export const LEAVING: Hint[] = [
  ['esc', 'back'],
  ['tab', 'next view'],
]

/** Which of several is chosen, for the end of a heading. */
export function position(index: number, length: number): Line {
  return length > 1 && index >= 0 ? [dim(`${index + 1} of ${length}`)] : []
}

export function mapped<T, U>({ value, error }: Loaded<T>, change: (value: T) => U): Loaded<U> {
  return { value: value === undefined ? undefined : change(value), error }
}

export function ifLoaded<T, U>(live: Live<T>, make: (value: T) => U[]): U[] {
  return mapped(live.snapshot(), make).value ?? []
}

/** Things to choose from. The choice stays on its item when the list changes around it. */
export class List<T extends { id: string }> implements View {
  readonly #ui: Ui
  readonly #spec: ListSpec<T>
  #chosen: string | undefined
  /** The first item in view. */
  #top = 0
  #rows = 1

  constructor(ui: Ui, spec: ListSpec<T>) {
    this.#ui = ui
    this.#spec = spec
  }

  draw({ width, height }: Size): Pane {
    const loaded = this.#spec.items()
    const { items, index } = this.#choice()
    this.#chosen = items[index]?.id
    this.#rows = Math.max(1, height - HEADING_ROWS)
    const blocks = (from: number, to: number) =>
      items.slice(from, to).flatMap((item, at) => this.#block(item, items[from + at - 1], from + at === index, width))
    this.#top = clamp(this.#top, index - this.#rows, index)
    while (this.#top < index && blocks(this.#top, index + 1).length > this.#rows) this.#top++
    const nothing = () => (loaded.value ? markdown(this.#spec.empty, width) : placeholder(loaded, width))
    return {
      lines: [
        ...heading(this.#spec.title(), width, position(index, items.length)),
        ...filled(items.length > 0 ? blocks(this.#top, this.#top + this.#rows) : nothing(), this.#rows),
      ],
      hints: [...hintsOf(this.#spec.actions(items[index])), ...LEAVING],
    }
  }

  press(key: Key): boolean {
    const { items, index } = this.#choice()
    const action = this.#spec.actions(items[index]).find((one) => one.key === key.name)
    const step = stepOf(key, Math.floor(this.#rows / 2))
    if (action) this.#ui.attempt(action.run)
    else if (step) this.#chosen = items[clamp(index + step, 0, items.length - 1)]?.id
    return Boolean(action ?? step)
  }

  close(): void {
    this.#spec.close?.()
  }

  #choice(): { items: readonly T[]; index: number } {
    const items = this.#spec.items().value ?? []
    const found = items.findIndex(({ id }) => id === this.#chosen)
    return { items, index: Math.max(0, found) }
  }

  #block(item: T, previous: T | undefined, isChosen: boolean, width: number): Line[] {
    const group = this.#spec.group?.(item)
    const isNew = group !== undefined && (!previous || this.#spec.group?.(previous) !== group)
    const rows = this.#spec.rows(item, width - 2)
    return [
      ...(isNew && previous ? [[]] : []),
      ...(isNew ? [[span(group, { bold: true })]] : []),
      ...rows.map((row, at) => [isChosen && at === 0 ? POINTER : NO_POINTER, ...row]),
    ]
  }
}
