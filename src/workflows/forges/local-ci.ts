import { mkdirSync, rmSync } from 'node:fs'
import { dirname, join } from 'node:path'
import pLimit from 'p-limit'
import type { Repository } from '../../forges/git.ts'
import type { LocalCi } from '../../forges/kind.ts'
import { drained } from '../../lib/queues.ts'
import { explain } from '../../protocol/core/errors.ts'
import type { Check } from '../../protocol/features/forges/forge.ts'
import { verdictOf } from '../../protocol/features/runs/check-wording.ts'
import type { Machine } from '../../runner/machine/machine.ts'
import { projectCommands } from '../../runner/sandbox/project-commands.ts'
import { detectChecks } from '../../workspace/checks/detect.ts'
import { discardPrivateGit } from '../../workspace/git/private/index.ts'
import { claimWorktree, folderFor } from '../../workspace/git/private/places.ts'
import { detectSetup, setUpWorktree } from '../../workspace/worktree/setup.ts'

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
    const from = this.#repository.root
    const { settings, worktrees } = this.#machine.project(from)
    // Detected in the user's checkout, so that a pull request cannot do away with its own checks.
    const commands = settings.checks ?? detectChecks(from)
    if (commands.length === 0) return []
    const run = projectCommands(this.#machine, {
      origin: from,
      permissions: settings.permissions,
      timeoutMinutes: settings.checkMinutes,
      outputCharacters: settings.checkOutputCharacters,
      signal: this.#signal,
    })
    const root = join(dirname(worktrees), 'ci', folderFor(from))
    try {
      await this.#discard(root)
      await this.#repository.run(['worktree', 'add', '--quiet', '--detach', root, commit])
      claimWorktree(root)
      const setupCommand = settings.worktreeSetup ?? detectSetup(root)
      await setUpWorktree(root, { run, from, copyFiles: settings.worktreeCopy, setupCommand })
      const checks: Check[] = []
      for (const name of commands) {
        const result = await run(name, root)
        const output = result.exitCode === 0 ? null : `${result.output}\nIt ${verdictOf(result)}.`.trim()
        checks.push({ name, state: output === null ? 'passed' : 'failed', url: null, output })
      }
      return checks
    } catch (error) {
      this.#signal.throwIfAborted()
      return [{ name: 'set-up', state: 'failed', url: null, output: explain(error) }]
    } finally {
      await this.#discard(root)
    }
  }

  /** Nobody works in this checkout, so there is nothing in it to save. */
  async #discard(root: string): Promise<void> {
    mkdirSync(dirname(root), { recursive: true })
    rmSync(root, { recursive: true, force: true, maxRetries: 3 })
    discardPrivateGit(root)
    await this.#repository.ask('worktree', 'remove', '--force', '--force', root)
  }
}
