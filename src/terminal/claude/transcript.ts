import { closeSync, openSync, readdirSync, readSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { CallMeter } from '../../harnesses/claude/meter.ts'
import { Line } from '../../harnesses/claude/wire.ts'
import type { SessionEvent } from '../../harnesses/harness.ts'
import { tryJson } from '../../lib/json.ts'
import { orUndefined } from '../../lib/or-undefined.ts'

/** Hooks say nothing of tokens, so they are read from the record that Claude Code keeps of the session. */
export class Transcript {
  readonly path: string
  readonly #meter = new CallMeter()
  readonly #offsets: Map<string, number>

  /** What the files hold already has been spent before. */
  constructor(path: string) {
    this.path = path
    this.#offsets = new Map(this.#files().map((file) => [file, sizeOf(file)]))
  }

  /** The usage of the model calls that have been written since the last look. */
  news(): SessionEvent[] {
    return this.#files().flatMap((file) => this.#newsIn(file))
  }

  /** Each sub-agent has a record of its own, in a folder that is named after the session's. */
  #files(): string[] {
    const folder = join(this.path.replace(/\.jsonl$/, ''), 'subagents')
    const names = orUndefined(() => readdirSync(folder, { recursive: true, encoding: 'utf8' })) ?? []
    return [this.path, ...names.filter((name) => name.endsWith('.jsonl')).map((name) => join(folder, name))]
  }

  #newsIn(path: string): SessionEvent[] {
    const offset = this.#offsets.get(path) ?? 0
    const bytes = Buffer.alloc(Math.max(0, sizeOf(path) - offset))
    if (bytes.length === 0) return []
    const file = openSync(path, 'r')
    try {
      readSync(file, bytes, { position: offset })
    } finally {
      closeSync(file)
    }
    const whole = bytes.subarray(0, bytes.lastIndexOf('\n') + 1)
    this.#offsets.set(path, offset + whole.length)
    return String(whole)
      .split('\n')
      .flatMap((text) => {
        const line = Line.safeParse(tryJson(text)).data
        const { id, model = null, usage: given } = line?.type === 'assistant' ? line.message : {}
        const usage = id && given && this.#meter.take(id, given)
        return usage ? { type: 'usage', usage, model } : []
      })
  }
}

function sizeOf(path: string): number {
  return statSync(path, { throwIfNoEntry: false })?.size ?? 0
}
