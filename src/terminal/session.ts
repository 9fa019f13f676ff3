import { randomUUID } from 'node:crypto'
import type { Launch, PermissionRequest, Prompt, SessionEvent, Verdict } from '../harnesses/harness.ts'
import { linkedAbort, pause } from '../lib/signals.ts'
import { clip, oneLine, storable } from '../lib/text.ts'
import { explain } from '../protocol/core/errors.ts'
import type { Permissions, Rights } from '../protocol/core/fields.ts'
import { LIMITS } from '../protocol/core/limits.ts'
import type { Outcome } from '../protocol/core/operations/hosts.ts'
import type { AgentSession } from '../runner/core/feature.ts'
import type { Lease } from '../runner/core/lease.ts'
import { unsavedCommits } from '../runner/core/turn.ts'
import { type LoopOwner, WakeLoop } from '../runner/core/wake-loop.ts'
import type { Machine } from '../runner/machine/machine.ts'
import type { Project } from '../runner/machine/project.ts'
import { currentBranch } from '../workspace/git/git.ts'
import type { ConfinedTurns } from './confined-turns.ts'
import type { HubConnection, TerminalLease } from './hub-connection.ts'
import type { TeamSide, Terminal } from './terminal.ts'

export interface HostOptions {
  /** Whether a person is looking at a spawned terminal now. */
  isAttended?(): Promise<boolean>
  /** Those of an agent. */
  permissions?: Permissions | undefined
  /** Who pays for an agent. A harness in a terminal does not say, so it is asked before it starts. */
  signIn?: string | undefined
  /** What the harness asks permission for in a turn that may write is allowed without asking anyone. */
  allowsAll?: boolean
  /** Its role and system prompt. */
  role?: string | undefined
  turns?: ConfinedTurns | undefined
  /** What it takes to supervise an agent. A person's own session has none. */
  launched?: { machine: Machine; project: Project; launch: Launch } | undefined
}

type Options = HostOptions & Pick<HubConnection, 'settings' | 'prompts'> & { taken: TerminalLease }

type State =
  /** Idle, or in a turn of the person's, which is none of the team's business. */
  { is: 'apart' } | { is: 'waking'; rights: Rights; promptId: string; settle(): void } | { is: 'woken'; rights: Rights }

const WAKE_MARK = /\(Bullpen wake ([0-9a-f]{12})\.\d+\)/g
const WAKES_REMEMBERED = 100

/** Makes a terminal look like a harness's session to the wake loop, which hears only of the turns that are the team's. */
export class TerminalSession implements AgentSession, LoopOwner, TeamSide {
  readonly loop: WakeLoop
  readonly #terminal: Terminal
  readonly #lease: Lease
  readonly #options: Options
  readonly #dialogs = new Map<string, (verdict?: Verdict) => void>()
  #state: State = { is: 'apart' }
  #marks: string[] = []
  /** The rights of the last turn, if that was a woken one. */
  #inheritance: Rights | undefined
  #retryAt = 0

  constructor(terminal: Terminal, lease: Lease, options: Options) {
    this.loop = new WakeLoop(lease, this)
    this.#terminal = terminal
    this.#lease = lease
    this.#options = options
  }

  get instructions(): string {
    return [this.#options.prompts('terminal', { name: this.#lease.name }), this.#options.role]
      .filter(Boolean)
      .join('\n\n')
  }

  get #woken(): boolean {
    return this.#state.is === 'woken'
  }

  get rights(): Rights {
    return this.#state.is === 'woken' ? this.#state.rights : 'write'
  }

  mayStartTurn(): boolean {
    return this.#state.is === 'apart' && this.#terminal.idle && Date.now() >= this.#retryAt
  }

  start(prompt: Prompt, rights: Rights): void {
    void this.#wake(prompt, rights)
  }

  answer(requestId: string, verdict: Verdict): void {
    this.#dialogs.get(requestId)?.(verdict)
  }

  leaveToPerson(requestId: string): void {
    this.#dialogs.get(requestId)?.()
  }

  async ask(request: Omit<PermissionRequest, 'requestId'>, answeredHere: AbortSignal): Promise<Verdict | undefined> {
    const { taken, settings, allowsAll } = this.#options
    const relayed = taken.kind === 'own' ? settings.terminalApprovals : 'all'
    if (relayed === 'none' || (relayed === 'woken' && !this.#woken)) return undefined
    if (allowsAll && !request.questions && this.rights === 'write') return { allow: true }
    const { signal, abort } = linkedAbort(answeredHere, this.#lease.ended)
    if (signal.aborted) return undefined
    const requestId = randomUUID()
    this.#emit({ type: 'permission-asked', requestId, ...request })
    const verdict = await new Promise<Verdict | undefined>((resolve) => {
      this.#dialogs.set(requestId, resolve)
      signal.addEventListener('abort', () => {
        if (answeredHere.aborted) this.#emit({ type: 'permission-withdrawn', requestId })
        resolve(undefined)
      })
    })
    this.#dialogs.delete(requestId)
    abort()
    return verdict
  }

  onSession(): void {
    const { kind, spec } = this.#options.taken
    const sessionId = kind === 'own' ? undefined : this.#terminal.sessionId
    this.loop.onFreshContext()
    this.#lease.enqueue(async () =>
      this.#lease.hub('agents.report', { state: 'ready', sessionId, branch: await currentBranch(spec.cwd) }),
    )
    this.loop.nudge()
  }

  onPrompt(text: string): boolean {
    const state = this.#state
    const mark = [...text.matchAll(WAKE_MARK)].at(-1)?.[1]
    if (state.is === 'waking' && mark === markOf(state.promptId)) {
      this.#state = { is: 'woken', rights: state.rights }
      this.#inheritance = state.rights
      state.settle()
      this.#emit({ type: 'received', promptId: state.promptId })
      return true
    }
    if (mark && this.#marks.includes(mark)) return false
    // The person has spoken, so the turn is theirs from here on.
    this.#state = { is: 'apart' }
    this.#inheritance = undefined
    if (state.is === 'woken') this.#emit({ type: 'turn-ended', outcome: { kind: 'completed', text: '' }, more: false })
    if (state.is === 'waking') {
      state.settle()
      this.#lease.enqueue(() => this.loop.giveBack())
    }
    return true
  }

  onSelfStarted(): void {
    if (this.#state.is !== 'apart' || !this.#inheritance) return
    this.#state = { is: 'woken', rights: this.#inheritance }
    this.#emit({ type: 'self-started' })
  }

  onEvent(event: SessionEvent): void {
    // The last of a turn's usage can be known only after its end.
    if (!this.#woken && !(event.type === 'usage' && this.#inheritance)) return
    if (event.type === 'tool-call') this.#lease.activity.observe(event)
    this.#emit(event)
  }

  onTurnEnded(outcome: Outcome): void {
    const left = this.#leaveSandbox()
    this.#retryAt = 0
    if (this.#woken) {
      const event = { type: 'turn-ended', outcome, more: false } as const
      this.#state = { is: 'apart' }
      this.#lease.activity.observe(event)
      this.loop.glimpse(event)
      // Whoever hears the answer may look at the branch at once.
      this.#lease.enqueue(() => left.then(async (unsaved) => unsaved && this.loop.turn?.notice(unsaved)))
      this.#lease.enqueue(async () => this.loop.handle({ ...event, outcome: await this.#forTheTeam(outcome) }))
    } else this.loop.nudge()
  }

  /** The final text is for the person, if one is looking. */
  async #forTheTeam(outcome: Outcome): Promise<Outcome> {
    if (outcome.kind !== 'completed') return outcome
    const attended = (await this.#options.isAttended?.()) ?? true
    return { kind: 'completed', text: attended ? '' : clip(outcome.text, LIMITS.messageBytes / 2) }
  }

  /** Gives what went wrong, if anything did. */
  async #leaveSandbox(): Promise<string | undefined> {
    const { turns } = this.#options
    const unsaved = await turns
      ?.leave(() => this.#terminal.hasBackgroundWork())
      .catch((error: unknown) => unsavedCommits(this.#lease.name, error))
    const text = [unsaved ?? [], turns?.restoredLinks() ?? []].flat().join(' ')
    if (text) this.#lease.activity.add('status', text)
    return text || undefined
  }

  #emit(event: SessionEvent): void {
    this.loop.glimpse(event)
    this.#lease.enqueue(() => this.loop.handle(event))
  }

  /** Tries each route until the terminal reports the prompt. */
  async #wake({ id: promptId, text }: Prompt, rights: Rights): Promise<void> {
    const { wakeReceiptSeconds, wakeRetrySeconds } = this.#options.settings
    const { signal: settled, abort: settle } = linkedAbort(this.#lease.ended)
    this.#marks = [...this.#marks.slice(-WAKES_REMEMBERED), markOf(promptId)]
    this.#state = { is: 'waking', rights, promptId, settle }

    const failures: string[] = []
    for (const [index, route] of this.#terminal.routes.entries()) {
      try {
        // The mark is what the receipt is known by. It also keeps Claude Code from dropping the text as a repeat.
        await route.deliver(`${text}\n\n(Bullpen wake ${markOf(promptId)}.${index + 1})`, rights)
        if (await pause(wakeReceiptSeconds * 1000, settled)) failures.push(`no receipt from ${route.name}`)
      } catch (error) {
        failures.push(`${route.name} failed (${oneLine(explain(error), 200)})`)
      }
      if (settled.aborted) return
    }

    settle()
    this.#state = { is: 'apart' }
    this.#retryAt = Date.now() + wakeRetrySeconds * 1000
    const reason = storable(failures.join('; '))
    this.#lease.activity.add('status', `Not woken: ${reason}`)
    this.#lease.enqueue(() => this.loop.giveBack(reason))
    this.loop.nudgeIn(wakeRetrySeconds * 1000)
  }
}

function markOf(promptId: string): string {
  return promptId.slice(-12)
}
