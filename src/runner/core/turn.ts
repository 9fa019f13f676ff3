import type { TurnOutcome } from '../../harnesses/harness.ts'
import { clip, oneLine, storable } from '../../lib/text.ts'
import { explain, hasCode } from '../../protocol/core/errors.ts'
import { LIMITS } from '../../protocol/core/limits.ts'
import { maskSecrets } from '../../protocol/core/secrets.ts'
import type { Wake } from './briefing.ts'
import type { Lease } from './lease.ts'

const DENIALS_REPORTED = 3

/** One running turn: which deliveries its harness was given and has seen, and how it ends. It tells the hub of each. */
export class Turn {
  readonly id: string
  /** Whether the harness has taken anything in. */
  hasBegun = false
  /** Whether its first briefing was that of a fresh context. */
  isFresh = false
  readonly #lease: Lease
  /** The deliveries in each prompt that the harness has been given. */
  readonly #handed = new Map<string, string[]>()
  /** Those that it has taken in since its last answer. */
  readonly #seen: string[] = []
  readonly #denials = new Set<string>()

  constructor(id: string, lease: Lease) {
    this.id = id
    this.#lease = lease
  }

  wasHanded(deliveryId: string): boolean {
    return [...this.#handed.values()].some((ids) => ids.includes(deliveryId))
  }

  onHanded(promptId: string, { deliveries }: Wake): void {
    const deliveryIds = deliveries.map(({ id }) => id)
    this.#handed.set(promptId, deliveryIds)
    this.#lease.activity.addWakes(deliveries)
  }

  /** Says whether that prompt was a briefing. */
  async onReceived(promptId: string): Promise<boolean> {
    const deliveryIds = this.#handed.get(promptId)
    if (!deliveryIds) return false
    this.#seen.push(...deliveryIds)
    this.hasBegun = true
    await this.#lease.hub('turns.seen', { turnId: this.id, deliveryIds })
    return true
  }

  async onDenied(summary: string, reason: string): Promise<void> {
    if (this.#denials.has(summary) || this.#denials.size >= DENIALS_REPORTED) return
    this.#denials.add(summary)
    await this.notice(`${this.#lease.name}'s harness refused ${summary} without asking. ${oneLine(reason, 400)}`)
  }

  async notice(text: string): Promise<void> {
    await this.#lease.hub('turns.notice', { turnId: this.id, text: storable(clip(text, 1000)) })
  }

  async finish(reported: TurnOutcome, more = false): Promise<void> {
    const { hub } = this.#lease
    const call = { turnId: this.id, seen: this.#seen.splice(0), more }
    // Without this, a harness that swallows prompts would be handed the same ones for ever.
    const swallowed = reported.kind === 'completed' && !this.hasBegun && !more
    const outcome = swallowed ? failure('The harness ended its turn without taking the message in.') : reported
    try {
      await hub('turns.finish', { ...call, outcome: fitForHub(outcome) })
    } catch (error) {
      if (!hasCode(error, 'limit_exceeded', 'invalid_input', 'internal')) throw error
      await hub('turns.finish', { ...call, outcome: failure(`The answer was not posted. ${explain(error)}`) })
    }
  }

  /** Ends a turn that never reached the model, so that its deliveries wait again. Those who asked are told a `reason`. */
  async giveBack(reason?: string): Promise<void> {
    const { hub } = this.#lease
    if (reason) await hub('turns.unwoken', { turnId: this.id, reason })
    else await hub('turns.finish', { turnId: this.id, outcome: { kind: 'completed', text: '' } })
  }
}

export function unsavedCommits(name: string, error: unknown): string {
  return `${name}'s commits are not all in the repository. ${explain(error)}`
}

function failure(error: string): TurnOutcome {
  return { kind: 'failed', error: storable(clip(maskSecrets(error), 2000)) }
}

function fitForHub(outcome: TurnOutcome): TurnOutcome {
  if (outcome.kind === 'interrupted') return outcome
  if (outcome.kind === 'failed') return { ...outcome, ...failure(outcome.error) }
  return { kind: 'completed', text: storable(clip(outcome.text, LIMITS.messageBytes + 1)) }
}
