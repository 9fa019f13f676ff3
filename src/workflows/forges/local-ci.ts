import pLimit from 'p-limit'
import type { Repository } from '../../forges/git.ts'
import type { LocalCi } from '../../forges/kind.ts'
import { drained } from '../../lib/queues.ts'
import { explain } from '../../protocol/core/errors.ts'
import type { Check } from '../../protocol/features/forges/forge.ts'
import { verdictOf } from '../../protocol/features/runs/check-wording.ts'
import type { Machine } from '../../runner/machine/machine.ts'
import { detectChecks, isStyleCheck } from '../../workspace/checks/detect.ts'
import { checkCommit } from '../change/passes.ts'

/** The local forge's CI: the project's checks on exactly what a commit holds, one commit at a time. */
export class CheckQueue {
  readonly #machine: Machine
  readonly #repository: Repository
  readonly #signal: AbortSignal
  readonly #waiting = new Set<string>()
  readonly #queue = pLimit(1)

  constructor(machine: Machine, repository: Repository, signal: AbortSignal) {
    this.#machine = machine
    this.#repository = repository
    this.#signal = signal
  }

  readonly start: LocalCi = (commit, record) => {
    if (this.#waiting.has(commit)) return
    this.#waiting.add(commit)
    this.#queue(async () => record(await this.#run(commit)))
      .catch((error: unknown) => {
        // The commit stays without a result, so the next look at its pull request starts it again.
        if (!this.#signal.aborted) this.#machine.log.error({ err: error, commit }, 'local CI failed to run')
      })
      .finally(() => this.#waiting.delete(commit))
  }

  idle(): Promise<void> {
    return drained(this.#queue)
  }

  async #run(commit: string): Promise<Check[]> {
    this.#signal.throwIfAborted()
    const origin = this.#repository.root
    const { settings } = this.#machine.project(origin)
    // Detected in the user's checkout, so that a pull request cannot do away with its own checks.
    // A lint that fails on the base too counts for nothing, which the gate and the landing queue can tell.
    const commands = settings.checks ?? detectChecks(origin).filter((command) => !isStyleCheck(command))
    if (commands.length === 0) return []
    const use = { machine: this.#machine, origin, permissions: settings.permissions, signal: this.#signal }
    try {
      const results = await checkCommit(
        use,
        commit,
        commands.map((command) => ({ command, directory: '' })),
      )
      return results.map((result) => {
        const output = result.exitCode === 0 ? null : `${result.output}\nIt ${verdictOf(result)}.`.trim()
        return { name: result.command, state: output === null ? 'passed' : 'failed', url: null, output }
      })
    } catch (error) {
      this.#signal.throwIfAborted()
      return [{ name: 'set-up', state: 'failed', url: null, output: explain(error) }]
    }
  }
}
