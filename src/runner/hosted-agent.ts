import type { Session, SessionEvent } from '../harnesses/harness.ts'
import { HARNESSES } from '../harnesses/index.ts'
import type { AgentSpec } from '../protocol/agent.ts'
import { explain, hasCode } from '../protocol/errors.ts'
import { pause } from '../protocol/signals.ts'
import { clip, count, storable } from '../protocol/text.ts'
import { currentBranch } from '../workspace/git.ts'
import { ActivityFeed } from './activity-feed.ts'
import { afterCrash } from './crashes.ts'
import { type HubCall, patiently } from './hub-call.ts'
import { sessionOptions } from './launch.ts'
import type { Machine } from './machine.ts'
import { WakeLoop } from './wake-loop.ts'

export interface Lease {
  name: string
  token: string
  spec: AgentSpec
  sessionId: string | null
}

const RESTART_PAUSE_MS = 500

/** Keeps one agent's session alive for as long as we hold its lease. Everything that it does goes through one queue. */
export class HostedAgent {
  readonly #machine: Machine
  readonly #lease: Lease
  readonly #stopping = new AbortController()
  readonly #hub: HubCall
  readonly #activity: ActivityFeed
  #queue: Promise<unknown> = Promise.resolve()
  #live: { session: Session; loop: WakeLoop } | undefined
  #sessionId: string | undefined
  #crashes: number[] = []
  #lookQueued = false
  #timer: NodeJS.Timeout | undefined

  constructor(machine: Machine, lease: Lease) {
    const client = machine.connect(lease.token)
    this.#machine = machine
    this.#lease = lease
    this.#sessionId = lease.sessionId ?? undefined
    this.#hub = patiently(client, this.#stopping.signal)
    this.#activity = new ActivityFeed(client)
  }

  /** Resolves when the agent can be woken, and fails if its harness will not open. */
  start(): Promise<void> {
    const opened = this.#queue.then(() => this.#open())
    this.#queue = opened.catch(() => undefined)
    return opened
  }

  /** Like `start`, when nobody is waiting to hear of a failure: that counts as a crash. */
  resume(): void {
    this.#enqueue(() => this.#reopen())
  }

  /** There may be something to do. Safe to call at any time, any number of times. */
  nudge(): void {
    if (this.#lookQueued) return
    this.#lookQueued = true
    this.#enqueue(async () => {
      this.#lookQueued = false
      await this.#live?.loop.look()
    })
  }

  async stop(): Promise<void> {
    this.#stopping.abort()
    clearTimeout(this.#timer)
    await this.#queue
    await Promise.all([this.#live?.session.close(), this.#activity.flush()])
  }

  #enqueue(job: () => Promise<void>): void {
    this.#queue = this.#queue.then(async () => {
      try {
        if (!this.#stopping.signal.aborted) await job()
      } catch (error) {
        // The credential is revoked when the agent is stopped or another host takes it.
        if (hasCode(error, 'unauthorized')) void this.stop()
        else if (!this.#stopping.signal.aborted)
          this.#machine.log.error({ err: error, agent: this.#lease.name }, 'agent step failed')
      }
    })
  }

  async #open(): Promise<void> {
    const { name, spec } = this.#lease
    await this.#hub('agents.report', { state: 'starting', pid: null })
    const options = sessionOptions(this.#machine, spec, this.#lease)
    const onEvent = (event: SessionEvent) => this.#onEvent(event)
    const session = await HARNESSES[spec.harness].open({ ...options, resume: this.#sessionId, onEvent })
    const around = { name, hub: this.#hub, prompts: this.#machine.prompts, activity: this.#activity }
    this.#live = { session, loop: new WakeLoop(session, { ...around, lookAgainIn: (ms) => this.#nudgeIn(ms) }) }
    this.#sessionId = session.id

    this.#activity.add('status', `${session.resumed ? 'Resumed' : 'Started'} session ${session.id}`)
    const facts = { sessionId: session.id, pid: session.pid, permissions: options.permissions }
    await this.#hub('agents.report', { state: 'ready', ...facts, branch: await currentBranch(spec.cwd) })
    this.nudge()
  }

  async #reopen(): Promise<void> {
    try {
      await this.#open()
    } catch (error) {
      if (this.#live || hasCode(error, 'unauthorized')) throw error
      await pause(RESTART_PAUSE_MS, this.#stopping.signal)
      await this.#onCrash(explain(error))
    }
  }

  #onEvent(event: SessionEvent): void {
    this.#activity.observe(event)
    this.#enqueue(async () => {
      const live = this.#live
      if (event.type === 'exited') this.#live = undefined
      await live?.loop.handle(event)
    })
    if (event.type === 'exited') this.#enqueue(() => this.#onCrash(event.reason))
    if (event.type === 'turn-ended') void this.#reportBranch()
  }

  async #onCrash(reason: string): Promise<void> {
    const { settings, log } = this.#machine
    const { crashes, giveUp } = afterCrash(this.#crashes, Date.now(), settings)
    this.#crashes = crashes
    log.warn({ agent: this.#lease.name, reason }, 'harness crashed')
    if (!giveUp) return this.resume()
    const error = `It crashed ${count(crashes.length, 'time')} in ${count(settings.crashWindowMinutes, 'minute')}. ${reason}`
    await this.#activity.flush()
    await this.#hub('agents.report', { state: 'failed', error: storable(clip(error, 2000)) })
    void this.stop()
  }

  /** Runs git outside the queue, so that the next wake does not wait for it. */
  async #reportBranch(): Promise<void> {
    const branch = await currentBranch(this.#lease.spec.cwd)
    await this.#hub('agents.report', { branch }).catch(() => undefined)
  }

  #nudgeIn(ms: number): void {
    clearTimeout(this.#timer)
    this.#timer = setTimeout(() => this.nudge(), Math.min(ms, 3_600_000)).unref()
  }
}
