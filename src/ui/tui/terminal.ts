import { oneLine } from '../../lib/text.ts'
import type { Point } from './editor.ts'
import { type Key, readKeys } from './keys.ts'
import { span } from './text/line.ts'

export interface Size {
  width: number
  height: number
}

/** What the UI needs of a terminal. */
export interface Screen {
  size(): Size
  start(onKey: (key: Key) => void, onResize: () => void): void
  stop(): void
  paint(rows: string[], cursor: Point | undefined): void
  title(text: string): void
  bell(): void
  copy(text: string): void
}

const CSI = '\x1b['
/** The alternate screen, bracketed paste, and the wheel as arrow keys, which leaves selecting to the terminal. */
const MODES = [1049, 2004, 1007]
/** With wrapping off, a character that a terminal draws wider than we measured it cannot push rows down. */
const ENTER = `${MODES.map((mode) => `${CSI}?${mode}h`).join('')}${CSI}?7l${CSI}22;2t`
const LEAVE = `${CSI}23;2t${CSI}?7h${CSI}?25h${MODES.map((mode) => `${CSI}?${mode}l`).join('')}`

/** Writes only the rows that changed. Ink's own writer clears the whole terminal for each frame of full height. */
export class Terminal implements Screen {
  readonly #input: NodeJS.ReadStream
  readonly #output: NodeJS.WriteStream
  #painted: string[] = []
  #title = ''
  #release: (() => void) | undefined

  constructor(input: NodeJS.ReadStream, output: NodeJS.WriteStream) {
    this.#input = input
    this.#output = output
  }

  size(): Size {
    return { width: this.#output.columns || 80, height: this.#output.rows || 24 }
  }

  start(onKey: (key: Key) => void, onResize: () => void): void {
    const resized = () => {
      this.#painted = []
      onResize()
    }
    const stop = () => this.stop()
    const stopReading = readKeys(this.#input, onKey)
    this.#input.setRawMode(true).resume()
    this.#output.on('resize', resized).write(ENTER)
    process.on('exit', stop)
    this.#painted = []
    this.#title = ''
    this.#release = () => {
      stopReading()
      process.off('exit', stop)
      this.#output.off('resize', resized).write(LEAVE)
      this.#input.setRawMode(false).pause()
    }
  }

  stop(): void {
    const release = this.#release
    this.#release = undefined
    release?.()
  }

  paint(rows: string[], cursor: Point | undefined): void {
    const changes = rows.map((row, y) => (row === this.#painted[y] ? '' : `${CSI}${y + 1}H${CSI}2K${row}${CSI}m`))
    const caret = cursor ? `${CSI}${cursor.y + 1};${cursor.x + 1}H${CSI}?25h` : ''
    this.#painted = rows
    this.#write(`${CSI}?2026h${CSI}?25l${changes.join('')}${caret}${CSI}?2026l`)
  }

  title(text: string): void {
    if (text !== this.#title) this.#write(`\x1b]2;${oneLine(span(text).text, 100)}\x07`)
    this.#title = text
  }

  bell(): void {
    this.#write('\x07')
  }

  copy(text: string): void {
    this.#write(`\x1b]52;c;${Buffer.from(text).toString('base64')}\x07`)
  }

  #write(bytes: string): void {
    if (this.#release) this.#output.write(bytes)
  }
}
