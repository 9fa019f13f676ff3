import { BullpenError } from '../protocol/core/errors.ts'

/** A compaction that we asked for. Harnesses run one as a turn, whose events are not the agent's own. */
export class Compaction {
  readonly keep: string | undefined
  readonly ended: Promise<void>
  /** Whether the harness has said that it summarised. A turn can end well without that. */
  summarised = false
  /** `cause` is what to say if nothing was summarised. */
  end: (cause: string) => void = () => undefined

  constructor(title: string, keep: string | undefined) {
    this.keep = keep
    this.ended = new Promise((resolve, reject) => {
      this.end = (cause) => {
        if (this.summarised) resolve()
        else reject(new BullpenError('conflict', `${title} did not compact: ${cause || 'it gave no reason.'}`))
      }
    })
  }
}

/** A harness can only compact between turns. */
export function begunByItself(title: string): BullpenError {
  return new BullpenError('conflict', `${title} has just begun a turn by itself.`, 'Try again.')
}
