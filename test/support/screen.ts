import { PassThrough } from 'node:stream'
import { stripVTControlCharacters } from 'node:util'
import { readKeys } from '../../src/ui/tui/keys.ts'

/** A screen in memory. Keys reach the UI as the bytes that a terminal sends. */
export function memoryScreen(size = { width: 80, height: 24 }) {
  const input = new PassThrough()
  const seen = { rows: [] as string[], cursor: undefined, title: '', bells: 0, copied: '', held: false }
  let stopReading = () => {}
  let resized = () => {}
  let onPaint = () => {}
  return {
    seen,
    text: () => seen.rows.map(stripVTControlCharacters).join('\n'),
    type: (bytes: string) => void input.write(bytes),
    painted: () => new Promise<void>((resolve) => (onPaint = resolve)),
    resize(width: number, height: number) {
      Object.assign(size, { width, height })
      resized()
    },
    screen: {
      size: () => ({ ...size }),
      start(onKey, onResize) {
        stopReading = readKeys(input, onKey)
        resized = onResize
        seen.held = true
      },
      stop() {
        stopReading()
        seen.held = false
      },
      paint(rows, cursor) {
        Object.assign(seen, { rows, cursor })
        onPaint()
      },
      title: (title) => Object.assign(seen, { title }),
      bell: () => seen.bells++,
      copy: (copied) => Object.assign(seen, { copied }),
    },
  }
}

export const KEYS = {
  up: '\x1b[A',
  down: '\x1b[B',
  left: '\x1b[D',
  home: '\x1b[H',
  end: '\x1b[F',
  pageUp: '\x1b[5~',
  shiftTab: '\x1b[Z',
  esc: '\x1b',
  ctrl: (letter: string) => String.fromCharCode(letter.charCodeAt(0) - 96),
  paste: (text: string) => `\x1b[200~${text}\x1b[201~`,
}
