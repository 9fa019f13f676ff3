import { hostname } from 'node:os'
import type { Client } from '../../client/client.ts'
import { pause } from '../../lib/signals.ts'
import { clip, storable } from '../../lib/text.ts'
import { distinct, type Grant, type StoredGrant } from '../../protocol/core/grant.ts'
import { listeningAmong, portsInEnvFiles } from '../../workspace/sandbox/local-services.ts'
import { type Obstacle, probeSandbox } from '../../workspace/sandbox/probe.ts'
import { sameCheckout } from '../../workspace/worktree/moves.ts'
import type { Project } from './project.ts'

/** Grants, and why a person is asked for them. */
export interface Offer {
  grants: Grant[]
  reason: string
  /** The run or milestone that waits for the answer. */
  workflow?: string | undefined
}

/** Whether sandboxes work here, and if not, whether an owner has consented to do without. */
export type SandboxStatus = { obstacle: undefined } | { obstacle: Obstacle; hasConsent: boolean }

const POLL_MS = 500

/** The grants of the projects on this machine, and the way to ask a person for more. */
export class Grants {
  readonly #client: Client
  readonly #hubUrl: string
  #stored: Promise<StoredGrant[]> | undefined
  /** Consent may have been offered before this process started, too. */
  #mayHaveOfferedConsent = true

  constructor(client: Client, hubUrl: string) {
    this.#client = client
    this.#hubUrl = hubUrl
  }

  static consent(): Grant {
    return { kind: 'unsandboxed', value: hostname() }
  }

  /** The stored grants are asked for again when they are next needed. */
  forget(): void {
    this.#stored = undefined
  }

  /** Those in its settings, and those that people have given. */
  async of(project: Project, signal: AbortSignal): Promise<Grant[]> {
    const stored = await this.#storedFor(project, signal)
    return distinct([...project.settings.grants, ...stored.map(({ kind, value }) => ({ kind, value }))])
  }

  /** Consent, and an offer of it, lapse as soon as a sandbox is seen to work. */
  async sandboxStatus(
    project: Project,
    env: Record<string, string | undefined>,
    signal: AbortSignal,
  ): Promise<SandboxStatus> {
    const [obstacle, stored] = await Promise.all([probeSandbox(env), this.#storedFor(project, signal)])
    const consent = stored.find(({ kind, value }) => kind === 'unsandboxed' && value === hostname())
    const isNewlyWorking = this.#mayHaveOfferedConsent && !obstacle
    this.#mayHaveOfferedConsent = obstacle !== undefined
    if (isNewlyWorking)
      await this.#client.call('grants.withdraw', { machine: hostname() }, signal).catch(() => undefined)
    if (obstacle) return { obstacle, hasConsent: consent !== undefined }
    // Another process may have been first.
    if (consent) await this.#client.call('grants.remove', { id: consent.id }, signal).catch(() => undefined)
    return { obstacle }
  }

  /** Puts an offer before a person, unless it has been already. `asker` decides who that is; by default, an owner. */
  async offer({ root }: Project, { grants, reason, workflow }: Offer, signal: AbortSignal, asker = this.#client) {
    const input = { root, grants, reason: storable(clip(reason, 4000)), workflow }
    const approval = await asker.persist('grants.offer', input, signal)
    if (approval.state === 'allowed') this.forget()
    return approval
  }

  /** Waits until it is answered, or until `isOver` says that there is no more point. */
  async isAllowed(
    project: Project,
    offer: Offer,
    signal: AbortSignal,
    { asker = this.#client, isOver }: Waiting = {},
  ): Promise<boolean> {
    for (;;) {
      const { state, createdAt } = await this.offer(project, offer, signal, asker)
      if (state !== 'open' || (await isOver?.(Date.parse(createdAt)))) return state === 'allowed'
      await pause(POLL_MS, signal)
      signal.throwIfAborted()
    }
  }

  /** Through its own port a command could act as whoever's credential it had found. */
  mayOffer({ kind, value }: Grant): boolean {
    return kind !== 'port' || value !== new URL(this.#hubUrl).port
  }

  /** A sandbox's loopback only says "connection refused", so what a project's `.env` names is offered beforehand. */
  async localServices({ root }: Project, granted: number[]): Promise<Offer> {
    const named = portsInEnvFiles(root)
    const ports = await listeningAmong([...named.keys()].filter((port) => !granted.includes(port)))
    const grants = ports
      .map((port): Grant => ({ kind: 'port', value: String(port) }))
      .filter((one) => this.mayOffer(one))
    const lines = grants.map(
      ({ value }) => `${named.get(Number(value))} names port ${value}, where something is listening.`,
    )
    return { grants, reason: `${lines.join('\n')}\nSandboxed commands have a loopback of their own.` }
  }

  async #storedFor({ root, worktrees }: Project, signal: AbortSignal): Promise<StoredGrant[]> {
    // Each caller has its own signal, so only an answer is shared.
    if (!this.#stored) {
      const asked = this.#client.call('grants.list', {})
      this.#stored = asked
      asked.catch(() => this.#stored === asked && this.forget())
    }
    const all = await this.#stored.catch(() => this.#client.persist('grants.list', {}, signal))
    return all.filter(
      (grant) => grant.root === null || grant.root === root || sameCheckout(worktrees, grant.root) === root,
    )
  }
}

interface Waiting {
  asker?: Client | undefined
  isOver?(offeredAtMs: number): boolean | Promise<boolean>
}
