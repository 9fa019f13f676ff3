import pLimit from 'p-limit'
import type { Rights } from '../protocol/core/fields.ts'
import type { Grants } from '../runner/machine/grants.ts'
import type { Confinement } from '../runner/sandbox/confinement.ts'

/**
 * Keeps an agent's sandbox in step with the turns of its terminal. We hear of those from several sides and do not start
 * them all, so every call here may be repeated, and they take effect in order.
 */
export class ConfinedTurns {
  /** Called once, when the sandbox should change in a way that needs the harness to start again. */
  onOutgrown: (() => void) | undefined
  readonly #confinement: Confinement
  readonly #grants: Grants
  readonly #inOrder = pLimit(1)
  #entered: Rights | undefined

  constructor(confinement: Confinement, grants: Grants) {
    this.#confinement = confinement
    this.#grants = grants
  }

  /** No command may start before this has resolved. */
  enter(rights: Rights): Promise<void> {
    return this.#inOrder(async () => {
      if (rights === this.#entered) return
      await this.#refresh()
      this.#entered = undefined
      await this.#confinement.enter(rights)
      this.#entered = rights
    })
  }

  /** Throws if the agent's commits cannot be brought into the person's repository. */
  leave(hasBackgroundWork: () => Promise<boolean>): Promise<void> {
    return this.#inOrder(async () => {
      this.#entered = undefined
      await this.#confinement.leave()
      // A command that is still running rests on what the sandbox has put in the workspace.
      if (!(await hasBackgroundWork().catch(() => true))) this.#confinement.tidy()
    })
  }

  restoredLinks(): string[] {
    return this.#confinement.restoredLinks()
  }

  followGrants(): Promise<void> {
    this.#grants.forget()
    return this.#inOrder(() => this.#refresh())
  }

  /** `failure` is its output, if it failed. */
  onCommandEnded(command: string, failure: string | undefined): void {
    void this.#confinement.limits.sandbox?.privateGit.afterCommand()
    if (failure !== undefined) this.#confinement.onFailedCommand(command, failure)
  }

  async close(): Promise<void> {
    // A refresh may be waiting for a hub that is away, and closing is what ends that.
    this.#inOrder.clearQueue()
    await this.#confinement.close()
  }

  async #refresh(): Promise<void> {
    if (await this.#confinement.refresh()) return
    this.onOutgrown?.()
    this.onOutgrown = undefined
  }
}
