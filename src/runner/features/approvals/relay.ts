import { randomUUID } from 'node:crypto'
import type { PermissionRequest, Session, Verdict } from '../../../harnesses/harness.ts'
import { clip, storable } from '../../../lib/text.ts'
import type { Approval } from '../../../protocol/features/approvals/approval.ts'
import type { Input } from '../../../protocol/operations.ts'
import type { HubCall } from '../../core/hub-call.ts'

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

  async ask(request: PermissionRequest): Promise<void> {
    this.#open.set(request.requestId, approvalRequest(request))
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
      // A harness's yes has no room for a remark, so that goes ahead of it as a steer.
      const verdict = verdictOf(approval)
      if (verdict.allow && verdict.remark) this.#session.steer?.({ id: randomUUID(), text: verdict.remark })
      this.#session.answer(requestId, verdict)
    }
  }
}

/** A harness's request within the hub's limits, under a key of its own. */
export function approvalRequest(request: Omit<PermissionRequest, 'requestId'>): Input<'approvals.request'> {
  const fit = (text: string, characters: number) => storable(clip(text, characters))
  const questions = request.questions?.slice(0, 10).map(({ question, options, multiSelect }) => ({
    question: fit(question, 4000),
    options: options.slice(0, 50).map(({ label, description }) => ({
      label: fit(label, 400),
      description: description && fit(description, 2000),
    })),
    multiSelect,
  }))
  return {
    key: randomUUID(),
    tool: fit(request.tool, 200),
    summary: fit(request.summary, 400),
    detail: fit(request.detail, DETAIL_CHARACTERS),
    paths: request.paths && request.paths.length <= 1000 ? request.paths.map(storable) : undefined,
    grants: request.grants,
    root: request.root,
    questions: questions?.length ? questions : undefined,
  }
}

export function verdictOf({ state, decidedBy, reason, answers }: Approval): Verdict {
  if (state === 'allowed') {
    const remark = decidedBy && reason ? `${decidedBy} allowed that request, and adds: ${reason}` : undefined
    return { allow: true, answers: answers ?? undefined, remark }
  }
  if (state === 'cancelled') return { allow: false, reason: 'The request was cancelled before anyone answered it.' }
  return { allow: false, reason: `${decidedBy ?? 'Bullpen'} denied that request${reason ? `: ${reason}` : '.'}` }
}
