import { closeSync, openSync, readSync, statSync } from 'node:fs'
import { CallMeter } from '../../harnesses/claude/meter.ts'
import { Line } from '../../harnesses/claude/wire.ts'
import type { SessionEvent } from '../../harnesses/harness.ts'
import { tryJson } from '../../lib/json.ts'

/** Hooks say nothing of tokens, so they are read from the record that Claude Code keeps of the session. */
export class Transcript {
  readonly path: string
  readonly #meter = new CallMeter()
  #offset: number

  /** What the file holds already has been spent before. */
  constructor(path: string) {
    this.path = path
    this.#offset = this.#size()
  }

  /** The usage of the model calls that have been written since the last look. */
  news(): SessionEvent[] {
    const bytes = Buffer.alloc(Math.max(0, this.#size() - this.#offset))
    if (bytes.length === 0) return []
    const file = openSync(this.path, 'r')
    try {
      readSync(file, bytes, { position: this.#offset })
    } finally {
      closeSync(file)
    }
    const whole = bytes.subarray(0, bytes.lastIndexOf('\n') + 1)
    this.#offset += whole.length
    return String(whole)
      .split('\n')
      .flatMap((text) => {
        const line = Line.safeParse(tryJson(text)).data
        const { id, model = null, usage: given } = line?.type === 'assistant' ? line.message : {}
        const usage = id && given && this.#meter.take(id, given)
        return usage ? { type: 'usage', usage, model } : []
      })
  }

  #size(): number {
    return statSync(this.path, { throwIfNoEntry: false })?.size ?? 0
  }
}
