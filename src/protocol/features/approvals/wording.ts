import type { Judgement } from './approval.ts'

/** What each answer to a milestone's request does. Words given with either are passed on to the agents. */
export const JUDGEMENT_ANSWERS: Record<Judgement, { yes: string; no: string }> = {
  plan: { yes: 'start the work', no: 'have the plan changed' },
  merge: { yes: 'merge this commit', no: 'request changes' },
  secret: { yes: 'commit and push it as it is', no: 'have it taken out' },
  help: { yes: 'try again', no: 'drop the issue' },
}
