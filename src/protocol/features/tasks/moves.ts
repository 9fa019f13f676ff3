import type { TaskState } from './task.ts'

export type Move = 'claim' | 'release' | 'submit' | 'reject' | 'finish' | 'cancel'

/** What a member is to a task. Its author and the team's owners are in charge of it. */
export interface Relation {
  owns: boolean
  inCharge: boolean
}

interface Rule {
  from: readonly TaskState[]
  to: TaskState
  by: 'anyone' | 'involved' | 'in charge'
  /** Whether everything that the task needs must be done. */
  unblocked?: true
}

export const RULES: Record<Move, Rule> = {
  claim: { from: ['open'], to: 'claimed', by: 'anyone' },
  release: { from: ['claimed', 'submitted'], to: 'open', by: 'involved' },
  submit: { from: ['claimed'], to: 'submitted', by: 'involved', unblocked: true },
  reject: { from: ['submitted'], to: 'claimed', by: 'involved' },
  finish: { from: ['open', 'claimed', 'submitted'], to: 'done', by: 'involved', unblocked: true },
  cancel: { from: ['open', 'claimed', 'submitted'], to: 'cancelled', by: 'in charge' },
}

export function mayMove(move: Move, task: { state: TaskState; managed: boolean }, who: Relation): boolean {
  if (who.inCharge) return true
  if (task.managed) return false
  // Whoever hands work in for checking does not also accept it.
  if (move === 'finish' && task.state === 'submitted') return false
  return RULES[move].by === 'anyone' || (RULES[move].by === 'involved' && who.owns)
}
