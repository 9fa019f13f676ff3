import type { SessionEvent } from '../../../harnesses/harness.ts'
import {
  detectLoop,
  detectRelapse,
  type LoopFinding,
  type LoopOptions,
  type LoopStep,
  loopWindow,
} from '../../../loops/detect.ts'
import { ends } from '../../../loops/fingerprint.ts'

/** One thing that the agent said or did, as the supervising model is shown it. */
export interface Entry {
  atMs: number
  kind: 'said' | 'called' | 'result' | 'failed' | 'whispered'
  text: string
}

export interface OpenCall {
  callId: string | undefined
  action: string
  title: string
  atMs: number
}

const ENTRY_CHARACTERS = 1200
const OPEN_CALLS = 100

/** The recent past of one turn. What it keeps is bounded, however long the turn is. */
export class History {
  readonly entries: Entry[] = []
  readonly running: OpenCall[] = []
  readonly #steps: LoopStep[] = []
  readonly #options: LoopOptions
  readonly #window: number
  /** The steps of the last cycle that was found. */
  #lap: LoopStep[] = []

  constructor(options: LoopOptions, window: number) {
    this.#options = options
    this.#window = window
  }

  /** Says whether the event completed a step. */
  add(event: SessionEvent, atMs: number): boolean {
    if (event.type === 'text') this.note({ atMs, kind: 'said', text: event.text })
    if (event.type === 'tool-call') {
      const action = event.input === undefined ? event.summary : ends(`${event.tool} ${event.input}`)
      keep(this.running, { callId: event.callId, action, title: event.summary, atMs }, OPEN_CALLS)
      this.note({ atMs, kind: 'called', text: action })
    }
    if (event.type !== 'tool-result') return false
    this.note({ atMs, kind: event.failed ? 'failed' : 'result', text: event.text })
    const index = this.running.findIndex(({ callId }) => callId === event.callId)
    const [call] = index < 0 ? [] : this.running.splice(index, 1)
    if (call) keep(this.#steps, { ...call, result: ends(event.text), failed: event.failed }, loopWindow(this.#options))
    return call !== undefined
  }

  note(entry: Entry): void {
    const half = ENTRY_CHARACTERS / 2
    const { text } = entry
    const shortened = text.length > ENTRY_CHARACTERS ? `${text.slice(0, half)} […] ${text.slice(-half)}` : text
    keep(this.entries, { ...entry, text: shortened.toWellFormed() }, this.#window)
  }

  findLoop(): LoopFinding | null {
    const finding = detectLoop(this.#steps, this.#options) ?? detectRelapse(this.#steps, this.#lap)
    if (finding) this.#lap = finding.rule === 'cycle' ? this.#steps.slice(-finding.length) : []
    return finding
  }

  /** The rules judge what follows a whisper by itself. */
  forgetSteps(): void {
    this.#steps.length = 0
  }
}

function keep<T>(list: T[], item: T, most: number): void {
  if (list.push(item) > most) list.shift()
}
