import { createInterface } from 'node:readline'
import { stripVTControlCharacters } from 'node:util'
import { tryJson } from '../lib/json.ts'
import { oneLine } from '../lib/text.ts'
import { BullpenError } from '../protocol/core/errors.ts'
import type { Command, Exit, OwnedProcess, Processes } from '../workspace/exec/processes.ts'

interface Waiter {
  resolve(result: unknown): void
  reject(error: Error): void
}

/** A child process that speaks one JSON object a line, with requests matched to their replies by id. */
export class JsonLines {
  /** A harness that has not answered a request by now never will. */
  static readonly patienceMs = 45_000
  readonly child: OwnedProcess
  /** Resolves with a sentence on how it ended, after its last line. */
  readonly ended: Promise<string>
  readonly #title: string
  readonly #waiters = new Map<string, Waiter>()
  #lastId = 0
  #gone: string | undefined

  static async start(title: string, processes: Processes, command: Command): Promise<JsonLines> {
    try {
      return new JsonLines(title, await processes.start(command))
    } catch (cause) {
      throw new BullpenError('harness_unavailable', `Cannot run ${title}: ${BullpenError.from(cause).message}.`)
    }
  }

  private constructor(title: string, child: OwnedProcess) {
    this.#title = title
    this.child = child
    this.ended = child.ended.then((exit) => {
      this.#gone = describeExit(title, exit)
      for (const id of this.#waiters.keys()) this.settle(id, { error: this.#gone })
      return this.#gone
    })
  }

  /** Lines that are not JSON, such as a wrapper script's banner, are passed over. */
  listen(onMessage: (message: unknown) => void): void {
    createInterface({ input: this.child.stdout }).on('line', (line) => {
      const message = tryJson(line)
      if (message !== undefined) onMessage(message)
    })
  }

  write(message: object): void {
    this.child.stdin.write(`${JSON.stringify(message)}\n`)
  }

  request(build: (id: string) => object): Promise<unknown> {
    const id = `bullpen-${++this.#lastId}`
    const reply = this.#reply(id)
    if (!this.#gone) this.write(build(id))
    return reply
  }

  /** The same guarantees for a request that a library makes: it fails if the process ends or stays silent. */
  async inTime<T>(request: Promise<T>): Promise<T> {
    const id = `library-${++this.#lastId}`
    const failure = this.#reply(id) as Promise<never>
    return Promise.race([failure, request]).finally(() => this.settle(id, {}))
  }

  #reply(id: string): Promise<unknown> {
    const reply = new Promise((resolve, reject) => this.#waiters.set(id, { resolve, reject }))
    const timer = setTimeout(
      () => this.settle(id, { error: `${this.#title} stopped answering.` }),
      JsonLines.patienceMs,
    )
    if (this.#gone) this.settle(id, { error: this.#gone })
    return reply.finally(() => clearTimeout(timer))
  }

  settle(id: string, { result, error }: { result?: unknown; error?: string | undefined }): void {
    const waiter = this.#waiters.get(id)
    this.#waiters.delete(id)
    if (error === undefined) waiter?.resolve(result)
    else waiter?.reject(new BullpenError('harness_unavailable', error))
  }
}

function describeExit(title: string, { code, signal, stderr }: Exit): string {
  if (signal) return `${title} was ended by ${signal}.`
  const lastWords = oneLine(stripVTControlCharacters(stderr).trim().split('\n').slice(-4).join(' '), 600)
  return `${title} exited with code ${code}${lastWords ? `: ${lastWords}` : '.'}`
}
