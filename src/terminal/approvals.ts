import { EventEmitter, once } from 'node:events'
import type { PermissionRequest, Verdict } from '../harnesses/harness.ts'
import type { HubCall } from '../runner/core/hub-call.ts'
import { approvalRequest, verdictOf } from '../runner/features/approvals/relay.ts'

/** Puts a terminal's dialogs before the team too. The first answer wins, on either side. */
export class TerminalApprovals {
  readonly #hub: HubCall
  readonly #changes = new EventEmitter().setMaxListeners(0)

  constructor(hub: HubCall) {
    this.#hub = hub
  }

  /** A request may have been decided. */
  nudge(): void {
    this.#changes.emit('change')
  }

  async ask(asked: Omit<PermissionRequest, 'requestId'>, answeredHere: AbortSignal): Promise<Verdict | undefined> {
    const request = { ...approvalRequest(asked), terminal: true }
    while (!answeredHere.aborted) {
      const changed = once(this.#changes, 'change', { signal: answeredHere }).catch(() => undefined)
      // Repeating a request is how its state is read.
      const approval = await this.#hub('approvals.request', request)
      if (approval.state !== 'open') return approval.state === 'cancelled' ? undefined : verdictOf(approval)
      await changed
    }
    await this.#hub('approvals.withdraw', { key: request.key })
    return undefined
  }
}
