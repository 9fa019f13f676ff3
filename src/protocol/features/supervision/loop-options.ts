export interface LoopOptions {
  /** Identical steps in a row that make a loop. */
  repeats: number
  /** The same for a step that fails, and for a cycle of several steps. */
  rounds: number
  /** How often one error has to come back, whatever is tried in between. */
  errors: number
  /** A wait of this length between two checks is deliberate polling. */
  pollSeconds: number
}

export const LOOP_DEFAULTS: LoopOptions = { repeats: 4, rounds: 3, errors: 4, pollSeconds: 10 }
