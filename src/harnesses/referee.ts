import { randomUUID } from 'node:crypto'
import { resolve } from 'node:path'
import type { Rights } from '../protocol/fields.ts'
import type { PermissionRequest, SessionEvent, Verdict } from './harness.ts'
import { type Action, judge, type Rules } from './judge.ts'

export type Request = Omit<PermissionRequest, 'requestId'> & {
  action: Action
  /** The rules may refuse it, but not allow it. */
  needsPerson?: boolean | undefined
}

const WITHDRAWN: Verdict = { allow: false, reason: 'The request was withdrawn.' }

/** Settles a harness's requests by the rules where they suffice, and otherwise holds them until someone answers. */
export class Referee {
  rights: Rights = 'read'
  readonly #rules: Rules
  #emit: (event: SessionEvent) => void
  readonly #open = new Map<string, (verdict: Verdict) => void>()

  constructor(rules: Rules, emit: (event: SessionEvent) => void) {
    this.#rules = rules
    this.#emit = emit
  }

  async decide({ action, needsPerson, ...request }: Request, requestId?: string): Promise<Verdict> {
    const verdict = judge(action, this.rights, this.#rules)
    if (verdict && !(verdict.allow && needsPerson)) return verdict
    const paths = action.kind === 'edit' && action.paths.length > 0 ? action.paths : undefined
    return this.ask({ ...request, paths: paths?.map((path) => resolve(this.#rules.cwd, path)) }, requestId)
  }

  ask(request: Omit<PermissionRequest, 'requestId'>, requestId: string = randomUUID()): Promise<Verdict> {
    return new Promise((settle) => {
      this.#open.set(requestId, settle)
      this.#emit({ type: 'permission-asked', requestId, ...request })
    })
  }

  answer(requestId: string, verdict: Verdict): void {
    this.#open.get(requestId)?.(verdict)
    this.#open.delete(requestId)
  }

  withdraw(requestId: string): void {
    if (!this.#open.has(requestId)) return
    this.answer(requestId, WITHDRAWN)
    this.#emit({ type: 'permission-withdrawn', requestId })
  }

  /** No event follows. */
  close(): void {
    this.#emit = () => undefined
  }

  withdrawAll(): void {
    for (const requestId of this.#open.keys()) this.withdraw(requestId)
  }
}
