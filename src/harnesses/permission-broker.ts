import { randomUUID } from 'node:crypto'
import { resolve } from 'node:path'
import type { Rights } from '../protocol/core/fields.ts'
import { isGranted } from '../workspace/sandbox/prefixes.ts'
import { aboutLeaving, placed } from './describe.ts'
import type { PermissionRequest, SessionEvent, SessionOptions, Verdict } from './harness.ts'
import { type Action, judge, type Rules } from './judge.ts'
import type { ShellShim } from './shell-shim.ts'

export type Request = Omit<PermissionRequest, 'requestId'> & {
  action: Action
  /** The rules may refuse it, but not allow it. */
  needsPerson?: boolean | undefined
}

const WITHDRAWN: Verdict = { allow: false, reason: 'The request was withdrawn.' }
/** How a model asks to leave the sandbox. It comes last, so that rules about how a command begins still match. */
const LEAVES = /[ \t\n]#[ \t]*outside-sandbox\b[^\n]*\n*$/

/** The model is told of the sandbox only if its commands really run there. */
export function instructionsFor({ instructions, sandboxGuide }: SessionOptions, shim: ShellShim | undefined): string {
  return shim && sandboxGuide ? [instructions, sandboxGuide.inside, sandboxGuide.leaving].join('\n\n') : instructions
}

/** Settles a harness's requests by the rules where they suffice, and otherwise holds them until someone answers. */
export class PermissionBroker {
  rights: Rights = 'read'
  readonly #rules: Rules
  readonly #shim: ShellShim | undefined
  #emit: (event: SessionEvent) => void
  readonly #open = new Map<string, (verdict: Verdict) => void>()

  /** Commands count as sandboxed only with a `shim` that the harness is known to run them with. */
  constructor(rules: Rules, shim: ShellShim | undefined, emit: (event: SessionEvent) => void) {
    this.#rules = { ...rules, sandbox: shim?.sandbox }
    this.#shim = shim
    this.#emit = emit
  }

  beginTurn(rights: Rights): void {
    this.rights = rights
    this.#shim?.beginTurn(rights)
  }

  /** What the rules alone say. */
  judge(action: Action): Verdict | undefined {
    return judge(this.#leaving(action) ?? action, this.rights, this.#rules)
  }

  /** Whether it would run outside the sandbox if it were allowed, which only `decide` can bring about. */
  wouldLeave(action: Action): boolean {
    return this.#leaving(action) !== undefined
  }

  async decide(request: Request, requestId?: string): Promise<Verdict> {
    const { action, tool } = request
    const leaving = this.#leaving(action)
    if (!leaving || !this.#shim || action.kind !== 'shell') return this.#settle(request, requestId)
    const shown = { ...aboutLeaving(tool, leaving.command, this.#shim.sandbox), detail: action.command }
    const verdict = await this.#settle({ ...request, ...shown }, requestId)
    if (verdict.allow) await this.#shim.letOut(action.command)
    return verdict
  }

  #leaving(action: Action): Extract<Action, { kind: 'shell' }> | undefined {
    const sandbox = this.#shim?.sandbox
    if (action.kind !== 'shell' || !sandbox?.covers(this.rights)) return undefined
    const command = action.command.replace(LEAVES, '')
    const isWanted = command !== action.command
    const isOwed = this.rights === 'write' && isGranted(sandbox.policy.commands, command)
    return isWanted || isOwed ? { kind: 'shell', command, leaves: true } : undefined
  }

  async #settle({ action, needsPerson, ...request }: Request, requestId?: string): Promise<Verdict> {
    const verdict = this.judge(action)
    if (verdict && !(verdict.allow && needsPerson)) return verdict
    const paths = action.kind === 'edit' && action.paths.length > 0 ? action.paths : undefined
    const detail = action.kind === 'shell' ? placed(request.detail, action.directory, this.#rules.cwd) : request.detail
    return this.ask({ ...request, detail, paths: paths?.map((path) => resolve(this.#rules.cwd, path)) }, requestId)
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
