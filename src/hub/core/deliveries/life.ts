import type { DeliveryState } from '../../../protocol/core/records.ts'

export interface Life {
  state: DeliveryState
  /** Failed attempts. */
  attempts: number
  /** Times it may have reached the member. */
  handovers: number
  note: string | null
}

export type Step =
  | { step: 'claim' }
  /** The harness reported taking it in. */
  | { step: 'see' }
  | { step: 'ack'; note: string }
  /** Dealt with outside a claim: a person read it, or the member answered it. */
  | { step: 'settle'; note: string }
  /** Given back, or its lease lapsed. */
  | { step: 'release' }
  /** Given back with the certainty that the model never saw it. */
  | { step: 'unclaim' }
  | { step: 'fail'; note: string }
  | { step: 'hold'; note: string }
  /** What held it has passed. */
  | { step: 'unhold' }
  | { step: 'retry' }
  /** Its member is gone. */
  | { step: 'abandon'; note: string }

export const OPEN: readonly DeliveryState[] = ['pending', 'claimed', 'seen', 'held']
export const TAKEN: readonly DeliveryState[] = ['claimed', 'seen']

const ALLOWED_FROM: Record<Step['step'], readonly DeliveryState[]> = {
  claim: ['pending'],
  see: ['claimed'],
  ack: TAKEN,
  settle: OPEN,
  release: TAKEN,
  unclaim: ['claimed'],
  fail: TAKEN,
  hold: ['pending'],
  unhold: ['held'],
  retry: ['held', 'dead'],
  abandon: OPEN,
}

/** The life of a delivery. Gives undefined for a step that its state does not allow. */
export function advance(life: Life, step: Step, maxAttempts: number): Life | undefined {
  if (!ALLOWED_FROM[step.step].includes(life.state)) return undefined
  switch (step.step) {
    case 'claim':
      return { ...life, state: 'claimed', handovers: life.handovers + 1 }
    case 'see':
      return { ...life, state: 'seen' }
    case 'ack':
    case 'settle':
      return { ...life, state: 'acked', note: step.note }
    case 'release':
      return { ...life, state: 'pending' }
    case 'unclaim':
      return { ...life, state: 'pending', handovers: life.handovers - 1 }
    case 'fail': {
      const attempts = life.attempts + 1
      return { ...life, state: attempts >= maxAttempts ? 'dead' : 'pending', attempts, note: step.note }
    }
    case 'hold':
      return { ...life, state: 'held', note: step.note }
    case 'unhold':
      return { ...life, state: 'pending', note: null }
    case 'retry':
      return { ...life, state: 'pending', attempts: 0, note: null }
    case 'abandon':
      return { ...life, state: 'dead', note: step.note }
  }
}

export function retryDelayMs(attempts: number, retrySeconds: number): number {
  return Math.round(retrySeconds * 1000 * 2 ** Math.min(attempts - 1, 10))
}
