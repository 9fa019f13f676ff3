import { emitKeypressEvents, type Interface, type Key as Keypress } from 'node:readline'
import { PassThrough } from 'node:stream'

export interface Key {
  /** Such as `enter`, `ctrl+k`, `shift+up`, `paste`, or the character itself. */
  name: string
  /** What it would type. */
  text: string
}

/** How long a lone Esc waits to turn out to be the start of a sequence. */
const ESCAPE_MS = 40
/** Shift+Enter, in the two forms of the terminals that report it. */
const NEWLINES = ['\x1b[13;2u', '\x1b\r', '\n']

/** Reads keys from a stream until the function that it gives is called. A bracketed paste is one key. */
export function readKeys(input: NodeJS.ReadableStream, onKey: (key: Key) => void): () => void {
  let pasted: string[] | undefined
  const listener = (_: unknown, press: Keypress) => {
    if (press.name === 'paste-start') {
      pasted = []
    } else if (press.name === 'paste-end') {
      onKey({ name: 'paste', text: (pasted ?? []).join('').replace(/\r\n?/g, '\n').replaceAll('\0', '') })
      pasted = undefined
    } else if (pasted) {
      pasted.push(press.sequence ?? '')
    } else {
      onKey(keyOf(press))
    }
  }
  // A stream keeps its first decoder for good, and one left on stdin by an earlier prompt waits half a second after Esc.
  const own = new PassThrough()
  const forward = (chunk: Buffer) => void own.write(chunk)
  emitKeypressEvents(own, { escapeCodeTimeout: ESCAPE_MS } as unknown as Interface)
  own.on('keypress', listener)
  input.on('data', forward)
  return () => {
    input.off('data', forward)
    own.off('keypress', listener)
  }
}

function keyOf({ name = '', sequence = '', ctrl, meta, shift }: Keypress): Key {
  if (NEWLINES.includes(sequence)) return { name: 'newline', text: '\n' }
  if (/^\P{Cc}+$/u.test(sequence)) return { name: sequence, text: sequence }
  if (name === 'return' || name === 'enter') return { name: 'enter', text: '' }
  if (name === 'escape') return { name: 'esc', text: '' }
  return { name: `${ctrl ? 'ctrl+' : ''}${meta ? 'alt+' : ''}${shift ? 'shift+' : ''}${name}`, text: '' }
}
