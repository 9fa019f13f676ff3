import { kept } from '../../lib/maps.ts'
import { explain } from '../../protocol/core/errors.ts'
import type { Machine } from '../../runner/machine/machine.ts'
import { git } from '../../workspace/git/git.ts'
import { Batch, type Waiting } from './batch.ts'
import type { Candidate, Landing } from './candidate.ts'

// The one way by which a local base is moved. Whatever waits for the same branch is checked together.

interface Queues {
  byBranch: Map<string, Queue>
  /** Settles when every candidate that is on its way has joined its queue. */
  arrivals: Promise<unknown>
}

const ofMachine = new WeakMap<Machine, Queues>()

/** Lands a candidate, or changes nothing. Null if it was withdrawn first. They keep the order of the calls. Safe to repeat. */
export async function land(machine: Machine, coming: Candidate | Promise<Candidate>): Promise<Landing | null> {
  const queues = kept(ofMachine, machine, (): Queues => ({ byBranch: new Map(), arrivals: Promise.resolve() }))
  const joined = Promise.all([coming, queues.arrivals]).then(async ([candidate]) => {
    const repository = await git(candidate.use.origin, 'rev-parse', '--path-format=absolute', '--git-common-dir')
    const queue = kept(queues.byBranch, `${repository}\0${candidate.base}`, () => new Queue(candidate.base, queues))
    return { landing: queue.add(candidate) }
  })
  queues.arrivals = Promise.allSettled([queues.arrivals, joined]).then(() => undefined)
  return (await joined).landing
}

class Queue {
  readonly #base: string
  readonly #queues: Queues
  #waiting: Waiting[] = []
  #isBusy = false

  constructor(base: string, queues: Queues) {
    this.#base = base
    this.#queues = queues
  }

  add(candidate: Candidate): Promise<Landing | null> {
    return new Promise((resolve) => {
      const waiting: Waiting = {
        ...candidate,
        settle: (landing) => {
          this.#waiting = this.#waiting.filter((one) => one !== waiting)
          resolve(landing)
        },
      }
      this.#waiting.push(waiting)
      if (!this.#isBusy) void this.#drain()
    })
  }

  async #drain(): Promise<void> {
    this.#isBusy = true
    while (this.#waiting.length > 0) {
      await this.#queues.arrivals
      const batch = [...this.#waiting]
      const left = () => batch.filter((one) => this.#waiting.includes(one))
      await new Batch(this.#base, left).land().catch((error: unknown) => {
        for (const one of left()) one.settle(one.use.signal.aborted ? null : { type: 'held', reason: explain(error) })
      })
    }
    this.#isBusy = false
  }
}
