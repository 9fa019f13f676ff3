import pLimit from 'p-limit'
import type { Client } from '../client/client.ts'
import type { PermissionRequest, Verdict } from '../harnesses/harness.ts'
import { drained } from '../lib/queues.ts'
import { pause } from '../lib/signals.ts'
import { clip, storable } from '../lib/text.ts'
import { explain, hasCode } from '../protocol/core/errors.ts'
import { Intent, type Permissions, type Rights } from '../protocol/core/fields.ts'
import { LIMITS } from '../protocol/core/limits.ts'
import type { Outcome, TerminalKind } from '../protocol/core/operations/hosts.ts'
import type { Input, Output } from '../protocol/operations.ts'
import type { Settings } from '../protocol/settings.ts'
import { brief } from '../runner/briefers.ts'
import { ActivityFeed } from '../runner/core/activity-feed.ts'
import type { Wake } from '../runner/core/briefing.ts'
import { type HubCall, withRetry } from '../runner/core/hub-call.ts'
import type { Learner } from '../runner/learning/learner.ts'
import type { Prompts } from '../runner/machine/prompts.ts'
import { currentBranch } from '../workspace/git/git.ts'
import { TerminalApprovals } from './approvals.ts'
import type { ConfinedTurns } from './confined-turns.ts'
import { Wakes } from './session.ts'
import type { Identity } from './team-tools.ts'
import type { TeamSide, Terminal } from './terminal.ts'

/** The way to the hub from where a terminal runs. */
export interface HubConnection {
  /** Acts as whoever opened the terminal. */
  client: Client
  connect(token: string): Client
  settings: Settings
  prompts: Prompts
  learnerFor?(lease: TerminalLease): Learner | undefined
}

export type TerminalLease = Output<'hosts.seat'> & { kind: TerminalKind }

export interface HostOptions {
  /** Whether a person is looking at a spawned terminal now. */
  isAttended?(): Promise<boolean>
  /** Those of an agent. */
  permissions?: Permissions | undefined
  /** What the harness asks permission for in a turn that may write is allowed without asking anyone. */
  allowsAll?: boolean
  /** Its role and system prompt. */
  role?: string | undefined
  turns?: ConfinedTurns | undefined
}

const HEARTBEATS_PER_LEASE = 3
const FAREWELL_MS = 2000
const OUTGROWN = 'The paths or variables of its sandbox have changed. That holds from the next start of its terminal'

export async function takeLease(connection: HubConnection, input: Input<'hosts.seat'>): Promise<TerminalLease> {
  return { ...(await connection.client.call('hosts.seat', input)), kind: input.kind }
}

/** One terminal's place on the team: it holds the member's lease, and is its host. */
export class TerminalHost implements TeamSide, Identity {
  readonly hosted = true
  readonly lease: TerminalLease
  /** Acts as the member. */
  readonly client: Client
  /** Aborts when the seat is left, or the member is stopped or taken by another host. */
  readonly gone: AbortSignal
  readonly #leaving = new AbortController()
  readonly #connection: HubConnection
  readonly #terminal: Terminal
  readonly #options: HostOptions
  readonly #hub: HubCall
  readonly #activity: ActivityFeed
  readonly #approvals: TerminalApprovals
  readonly #wakes: Wakes
  readonly #learner: Learner | undefined
  readonly #queue = pLimit(1)
  #name: string
  #lookQueued = false
  #needsStanding = true
  #timer: NodeJS.Timeout | undefined

  constructor(connection: HubConnection, lease: TerminalLease, terminal: Terminal, options: HostOptions = {}) {
    this.lease = lease
    this.client = connection.connect(lease.token)
    this.gone = this.#leaving.signal
    this.#connection = connection
    this.#terminal = terminal
    this.#options = options
    this.#learner = connection.learnerFor?.(lease)
    this.#name = lease.name
    this.#hub = withRetry(this.client, this.gone)
    this.#activity = new ActivityFeed(this.client)
    this.#approvals = new TerminalApprovals(this.#hub)
    this.#wakes = new Wakes(terminal, {
      hub: this.#hub,
      activity: this.#activity,
      settings: connection.settings,
      stopping: this.gone,
      brief: (wake) => this.#brief(wake),
      inOrder: (job) => this.#inOrder(job),
      lookAgainIn: (ms) => this.#nudgeIn(ms),
    })
    terminal.team = this
    if (options.turns) options.turns.onOutgrown = () => this.#activity.add('status', OUTGROWN)
    if (terminal.sessionId) this.onSession()
    for (const work of [this.#follow(), this.#beat()]) work.catch((error: unknown) => this.#onError(error))
  }

  get name(): string {
    return this.#name
  }

  get instructions(): string {
    return [this.#connection.prompts('terminal', { name: this.#name }), this.#options.role].filter(Boolean).join('\n\n')
  }

  get rights(): Rights {
    return this.#wakes.rights
  }

  /** If the hub is away, the lease lapses instead. */
  async leave(): Promise<void> {
    const settled = drained(this.#queue).then(() => this.#activity.flush())
    await Promise.race([settled, pause(FAREWELL_MS, this.gone)])
    this.#standUp()
    await this.#learner?.close()
    const { hostId } = this.lease
    await this.#connection.client
      .call('hosts.leave', { hostId }, AbortSignal.timeout(FAREWELL_MS))
      .catch(() => undefined)
  }

  onStarted(pid: number | undefined): void {
    this.#inOrder(() => this.#hub('agents.report', { pid, permissions: this.#options.permissions }))
  }

  onSession(): void {
    const { kind, spec } = this.lease
    const sessionId = kind === 'own' ? undefined : this.#terminal.sessionId
    this.#needsStanding = true
    this.#inOrder(async () =>
      this.#hub('agents.report', { state: 'ready', sessionId, branch: await currentBranch(spec.cwd) }),
    )
    this.#nudge()
  }

  onPrompt(text: string): boolean {
    const isKept = this.#wakes.onPrompt(text)
    // Only now: a wake that went nowhere has told the model nothing.
    if (isKept && this.#wakes.woken) this.#needsStanding = false
    return isKept
  }

  onSelfStarted(): void {
    this.#wakes.onSelfStarted()
  }

  onTool(summary: string): void {
    if (this.#wakes.woken) this.#activity.add('tool', summary)
  }

  onTurnEnded(outcome: Exclude<Outcome, { kind: 'interrupted' }>): void {
    if (this.#wakes.woken)
      this.#activity.add('status', outcome.kind === 'failed' ? `Turn failed: ${outcome.error}` : 'Turn ended')
    const left = this.#leaveSandbox()
    this.#wakes.onTurnEnded(async (turnId) => {
      // Whoever hears the answer may look at the branch at once.
      const unsaved = await left
      if (unsaved) await this.#hub('turns.notice', { turnId, text: unsaved })
      if (outcome.kind === 'failed') return { kind: 'failed', error: storable(clip(outcome.error, 2000)) }
      const attended = (await this.#options.isAttended?.()) ?? true
      return { kind: 'completed', text: attended ? '' : storable(clip(outcome.text, LIMITS.messageBytes / 2)) }
    })
    this.#nudge()
  }

  async ask(request: Omit<PermissionRequest, 'requestId'>, answeredHere: AbortSignal): Promise<Verdict | undefined> {
    const relayed = this.lease.kind === 'own' ? this.#connection.settings.terminalApprovals : 'all'
    if (relayed === 'none' || (relayed === 'woken' && !this.#wakes.woken)) return undefined
    if (this.#options.allowsAll && !request.questions && this.rights === 'write') return { allow: true }
    // The end of the turn before this one would cancel the request.
    await drained(this.#queue)
    return this.#approvals.ask(request, answeredHere).catch((error: unknown) => void this.#onError(error))
  }

  /** Gives what went wrong, if anything did. */
  async #leaveSandbox(): Promise<string | undefined> {
    try {
      await this.#options.turns?.leave(() => this.#terminal.hasBackgroundWork())
      return undefined
    } catch (error) {
      const text = storable(clip(`${this.#name}'s commits are not all in the repository. ${explain(error)}`, 1000))
      this.#activity.add('status', text)
      return text
    }
  }

  #followGrants(): void {
    this.#options.turns?.followGrants().catch((error: unknown) => this.#onError(error))
  }

  #brief(wake: Wake): Promise<string> {
    const hub = this.#hub
    const { prompts } = this.#connection
    const worded: Prompts = (name, values) => {
      const intent = Intent.safeParse(name).data
      return prompts(intent ? `terminal-${intent}` : name, values)
    }
    return brief({ hub, prompts: worded, wake, fresh: this.#needsStanding, learner: this.#learner })
  }

  async #follow(): Promise<void> {
    const { seq } = await this.#hub('hub.info', {})
    this.#nudge()
    this.#followGrants()
    for await (const event of this.client.events({ after: seq, signal: this.gone })) {
      if (event.type === 'grant.changed') this.#followGrants()
      if (!('memberId' in event) || event.memberId !== this.lease.memberId) continue
      if (event.type === 'member.renamed') this.#name = event.member
      this.#nudge()
    }
  }

  /** Each heartbeat is also the slow poll that stands behind the events. */
  async #beat(): Promise<void> {
    const { hostId, leaseSeconds } = this.lease
    while (await pause((leaseSeconds * 1000) / HEARTBEATS_PER_LEASE, this.gone)) {
      await this.#connection.client
        .persist('hosts.heartbeat', { hostId }, this.gone)
        .catch((error: unknown) => this.#onError(error))
      this.#nudge()
    }
  }

  #nudge(): void {
    this.#approvals.nudge()
    if (this.#lookQueued) return
    this.#lookQueued = true
    this.#inOrder(() => {
      this.#lookQueued = false
      return this.#wakes.look()
    })
  }

  #nudgeIn(ms: number): void {
    clearTimeout(this.#timer)
    this.#timer = setTimeout(() => this.#nudge(), Math.min(ms + 1, 3_600_000)).unref()
  }

  #inOrder(job: () => Promise<unknown>): void {
    void this.#queue(async () => {
      try {
        if (!this.gone.aborted) await job()
      } catch (error) {
        this.#onError(error)
      }
    })
  }

  /** The screen is the harness's, so trouble goes to the activity feed. */
  #onError(error: unknown): void {
    if (hasCode(error, 'unauthorized')) this.#standUp()
    else if (!this.gone.aborted) this.#activity.add('status', `The terminal's host failed: ${explain(error)}`)
  }

  #standUp(): void {
    if (this.#terminal.team === this) this.#terminal.team = undefined
    this.#leaving.abort()
  }
}
