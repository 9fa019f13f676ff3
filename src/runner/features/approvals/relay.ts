import { randomUUID } from 'node:crypto'
import type { PermissionRequest, SessionEvent, Verdict } from '../../../harnesses/harness.ts'
import { clip, storable } from '../../../lib/text.ts'
import type { Approval } from '../../../protocol/features/approvals/approval.ts'
import type { Input } from '../../../protocol/operations.ts'
import type { AgentContext, AgentSession, SessionHooks } from '../../core/feature.ts'

const DETAIL_CHARACTERS = 100_000

/**
 * Turns a harness's permission requests into approvals, and their outcomes back into answers. A terminal shows its own
 * dialog too, and the first answer wins, on either side.
 */
export class ApprovalRelay implements SessionHooks {
  readonly #agent: AgentContext
  readonly #open = new Map<string, Input<'approvals.request'>>()

  constructor(agent: AgentContext) {
    this.#agent = agent
  }

  async observe(event: SessionEvent, session: AgentSession): Promise<void> {
    if (event.type === 'permission-withdrawn') return this.#withdraw(event.requestId)
    if (event.type !== 'permission-asked') return
    this.#open.set(event.requestId, { ...approvalRequest(event), ...(this.#agent.isTerminal && { terminal: true }) })
    await this.poll(session)
  }

  /** Passes on whatever has been decided. Repeating a request is how its state is read. */
  async poll(session: AgentSession): Promise<boolean> {
    for (const [requestId, request] of this.#open) {
      const approval = await this.#agent.hub('approvals.request', request)
      if (approval.state === 'open') continue
      this.#open.delete(requestId)
      // A harness's yes cannot carry a remark, so that goes ahead of it as a steer.
      const verdict = verdictOf(approval)
      if (verdict.allow && verdict.remark) session.steer?.({ id: randomUUID(), text: verdict.remark })
      if (approval.state === 'cancelled' && session.leaveToPerson) session.leaveToPerson(requestId)
      else session.answer(requestId, verdict)
    }
    return true
  }

  async #withdraw(requestId: string): Promise<void> {
    const request = this.#open.get(requestId)
    this.#open.delete(requestId)
    if (request) await this.#agent.hub('approvals.withdraw', { key: request.key })
  }
}

/** A harness's request within the hub's limits, under a key of its own. */
function approvalRequest(request: PermissionRequest): Input<'approvals.request'> {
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

function verdictOf({ state, decidedBy, reason, answers }: Approval): Verdict {
  if (state === 'allowed') {
    const remark = decidedBy && reason ? `${decidedBy} allowed that request, and adds: ${reason}` : undefined
    return { allow: true, answers: answers ?? undefined, remark }
  }
  if (state === 'cancelled') return { allow: false, reason: 'The request was cancelled before anyone answered it.' }
  return { allow: false, reason: `${decidedBy ?? 'Bullpen'} denied that request${reason ? `: ${reason}` : '.'}` }
}
