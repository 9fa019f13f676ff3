import type { Approval } from '../../protocol/features/approvals/approval.ts'
import type { Shell } from '../shell/shell.ts'
import { showApproval } from './wording.ts'

/** An offer of grants is sent as a message, which a person who is waiting in a terminal would not see. */
export class OfferNotices {
  readonly #shell: Shell
  readonly #shown = new Set<string>()

  constructor(shell: Shell) {
    this.#shell = shell
  }

  /** Prints each open offer that matters here, once, with the commands that answer it. */
  async show(matters: (offer: Approval) => boolean): Promise<void> {
    // A guest may not list them.
    const open = await this.#shell.call('approvals.list', {}).catch(() => [])
    for (const approval of open) {
      if (!approval.offer || this.#shown.has(approval.id) || !matters(approval)) continue
      this.#shown.add(approval.id)
      this.#shell.note(`\nThis needs your answer, from another terminal:\n${showApproval(approval)}\n`)
    }
  }
}
