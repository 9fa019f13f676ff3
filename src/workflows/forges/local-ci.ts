import pLimit from 'p-limit'
import type { Repository } from '../../forges/git.ts'
import type { LocalCi } from '../../forges/kind.ts'
import { drained } from '../../lib/queues.ts'
import { explain } from '../../protocol/core/errors.ts'
import type { Check } from '../../protocol/features/forges/forge.ts'
import { verdictOf } from '../../protocol/features/runs/check-wording.ts'
import type { Machine } from '../../runner/machine/machine.ts'
import { commandsFor, withCleanCheckout } from '../../runner/worktrees/index.ts'
import { detectChecks } from '../../workspace/checks/detect.ts'

/** The local forge's CI: the project's checks on a fresh checkout of a commit, one commit at a time. */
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
    const commands = settings.checks ?? detectChecks(origin)
    if (commands.length === 0) return []
    const use = { machine: this.#machine, origin, permissions: settings.permissions, signal: this.#signal }
    try {
      return await withCleanCheckout(use, commit, async (root) => {
        const checks: Check[] = []
        for (const name of commands) {
          const result = await commandsFor(use)(name, root)
          const output = result.exitCode === 0 ? null : `${result.output}\nIt ${verdictOf(result)}.`.trim()
          checks.push({ name, state: output === null ? 'passed' : 'failed', url: null, output })
        }
        return checks
      })
    } catch (error) {
      this.#signal.throwIfAborted()
      return [{ name: 'set-up', state: 'failed', url: null, output: explain(error) }]
    }
  }
}
