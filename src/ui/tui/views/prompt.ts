import { matching } from '../../model/completion.ts'
import { type Editing, edit, editing, layOut } from '../editor.ts'
import type { Key } from '../keys.ts'
import type { Size } from '../terminal.ts'
import { bold, cell, dim, type Line, span, widthOf } from '../text/line.ts'
import { hanging, wrap } from '../text/wrap.ts'
import type { Ui } from '../ui.ts'
import { clamp, filled, type Pane, stepOf, type View } from '../view.ts'
import { heading } from './heading.ts'
import { NO_POINTER, POINTER } from './list.ts'

export interface Option {
  text: string
  hint?: string | Line | undefined
}

const INPUT_ROWS = 6

/** Asks for some words. It gives undefined if the person goes back instead. */
export async function ask(ui: Ui, question: string, about: (width: number) => Line[] = () => [], typed = '') {
  return (await prompt(ui, { question, about, typed }))?.typed.trim()
}

/** Asks for one of some options. Typing narrows them. */
export async function pick<T extends Option>(ui: Ui, question: string, options: readonly T[], note = '') {
  const about = (width: number) => (note ? wrap([dim(note)], width) : [])
  return (await prompt(ui, { question, about, options, typed: '' }))?.option
}

function prompt<T extends Option>(ui: Ui, spec: Omit<PromptSpec<T>, 'settle'>): Promise<Outcome<T>> {
  return new Promise((settle) => ui.push(new Prompt(ui, { ...spec, settle })))
}

export async function confirm(ui: Ui, question: string, note = ''): Promise<boolean> {
  return (await pick(ui, question, [{ text: 'Yes' }, { text: 'No' }], note))?.text === 'Yes'
}

/** Options in two columns, scrolled so that the chosen one is among `height` rows. */
export function optionRows(options: readonly Option[], chosen: number, { width, height }: Size): Line[] {
  const top = Math.max(0, chosen - height + 1)
  const shown = options.slice(top, top + height)
  const longest = Math.max(...options.map(({ text }) => widthOf([span(text)])))
  const column = Math.min(longest, Math.max(Math.floor(width * 0.6), 20))
  return shown.map(({ text, hint = '' }, at) => [
    top + at === chosen ? POINTER : NO_POINTER,
    ...cell([span(text, { bold: top + at === chosen })], column),
    span('  '),
    ...(typeof hint === 'string' ? [dim(hint)] : hint),
  ])
}

type Outcome<T> = { typed: string; option: T | undefined } | undefined

interface PromptSpec<T> {
  question: string
  about(width: number): Line[]
  options?: readonly T[]
  typed: string
  settle(outcome: Outcome<T>): void
}

class Prompt<T extends Option> implements View {
  readonly #ui: Ui
  readonly #spec: PromptSpec<T>
  #input: Editing
  #chosen = 0

  constructor(ui: Ui, spec: PromptSpec<T>) {
    this.#ui = ui
    this.#spec = spec
    this.#input = editing(spec.typed)
  }

  draw({ width, height }: Size): Pane {
    const { question, about, options } = this.#spec
    const { rows, cursor } = layOut(this.#input, width - 2, INPUT_ROWS)
    const above = [...heading([bold(question)], width), ...about(width).slice(0, Math.floor(height / 2))]
    const input = hanging([dim('› ')], options && !this.#input.text ? [[dim('Type to narrow')]] : rows)
    const found = optionRows(this.#found(), this.#chosen, { width, height: height - above.length - input.length })
    const below = options && found.length === 0 ? [[dim('  Nothing matches.')]] : found
    return {
      lines: filled([...above, ...input, ...below], height),
      cursor: { x: cursor.x + 2, y: above.length + cursor.y },
      hints: [['enter', options ? 'choose' : 'done'], ...(options ? [['↑↓', 'move'] as const] : []), ['esc', 'cancel']],
    }
  }

  press(key: Key): boolean {
    const found = this.#found()
    const step = /^(page)?(up|down)$/.test(key.name) ? stepOf(key, 10) : undefined
    if (key.name === 'esc' || key.name === 'ctrl+c') this.#ui.back()
    else if (key.name === 'enter') this.#submit(found[this.#chosen])
    else if (step && this.#spec.options) this.#chosen = clamp(this.#chosen + step, 0, found.length - 1)
    else {
      this.#input = edit(this.#input, key) ?? this.#input
      this.#chosen = 0
    }
    return true
  }

  close(): void {
    this.#spec.settle(undefined)
  }

  #found(): T[] {
    return matching(this.#spec.options ?? [], this.#input.text.trim().replace(/^[@#/]/, ''))
  }

  #submit(option: T | undefined): void {
    if (this.#spec.options && !option) return
    this.#spec.settle({ typed: this.#input.text, option })
    this.#ui.back()
  }
}
