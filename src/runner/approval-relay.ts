import { randomUUID } from 'node:crypto'
import type { PermissionRequest, Session, Verdict } from '../harnesses/harness.ts'
import type { Input } from '../protocol/operations/index.ts'
import type { Approval } from '../protocol/records.ts'
import { clip, storable } from '../protocol/text.ts'
import type { HubCall } from './hub-call.ts'

const DETAIL_CHARACTERS = 100_000

/** Turns a harness's permission requests into approvals, and their outcomes back into answers. */
export class ApprovalRelay {
  readonly #hub: HubCall
  readonly #session: Session
  readonly #open = new Map<string, Input<'approvals.request'>>()

  constructor(hub: HubCall, session: Session) {
    this.#hub = hub
    this.#session = session
  }

  async ask({ requestId, tool, summary, detail }: PermissionRequest): Promise<void> {
    this.#open.set(requestId, {
      key: randomUUID(),
      tool: clip(tool, 200),
      summary: storable(summary),
      detail: storable(clip(detail, DETAIL_CHARACTERS)),
    })
    await this.collect()
  }

  async withdraw(requestId: string): Promise<void> {
    const request = this.#open.get(requestId)
    this.#open.delete(requestId)
    if (request) await this.#hub('approvals.withdraw', { key: request.key })
  }

  /** Passes on whatever has been decided. Repeating a request is how its state is read. */
  async collect(): Promise<void> {
    for (const [requestId, request] of this.#open) {
      const approval = await this.#hub('approvals.request', request)
      if (approval.state === 'open') continue
      this.#open.delete(requestId)
      this.#session.answer(requestId, verdictOf(approval))
    }
  }
}

function verdictOf({ state, decidedBy, reason }: Approval): Verdict {
  if (state === 'allowed') return { allow: true }
  if (state === 'cancelled') return { allow: false, reason: 'The request was cancelled before anyone answered it.' }
  return { allow: false, reason: `${decidedBy} denied that request${reason ? `: ${reason}` : '.'}` }
}
