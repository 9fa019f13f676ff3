import { type PrivateGit, usePrivateGit } from '../git/private/index.ts'

/** A sandbox's use of its worktree's private git directory, for one piece of work. Elsewhere it does nothing. */
export class PrivateGitUse {
  #use: PrivateGit | undefined
  #hasLetOut = false

  async begin(root: string): Promise<void> {
    this.#use ??= await usePrivateGit(root)
  }

  /** Brings the commits made so far into the person's repository. If that fails, `end` will say why. */
  async share(): Promise<void> {
    this.#hasLetOut = true
    await this.#use?.sync().catch(() => undefined)
  }

  /** A command that was let out uses the person's repository, so the private one has to hear what it did there. */
  async afterCommand(): Promise<void> {
    if (this.#hasLetOut) await this.share()
  }

  async end(): Promise<void> {
    const use = this.#use
    this.#use = undefined
    this.#hasLetOut = false
    await use?.release()
  }
}
