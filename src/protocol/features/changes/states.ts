import type { ChangeState } from './change.ts'

export const isFinished = (state: ChangeState) => state === 'landed' || state === 'dropped'

/** In these states a change moves on by itself. */
export const isMoving = (state: ChangeState) => state === 'checking' || state === 'queued'
