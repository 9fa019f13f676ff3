import type { Scope, Tx } from '../scope.ts'
import { RUNNING } from './records.ts'

/** What to store with an agent that is being started: while the team is paused, it begins paused. */
export async function teamPause({ db }: Scope): Promise<{ paused?: 1 }> {
  return (await db.selectFrom('team_pause').selectAll().executeTakeFirst()) ? { paused: 1 } : {}
}

export async function setTeamPause({ db, now }: Tx, isPaused: boolean): Promise<void> {
  await db.deleteFrom('team_pause').execute()
  if (isPaused) await db.insertInto('team_pause').values({ since: now }).execute()
}

/** Whoever has resumed the agents one by one has resumed the team. */
export async function endTeamPauseIfEmpty(tx: Tx): Promise<void> {
  const paused = tx.db.selectFrom('agents').select('member_id').where('paused', '=', 1).where('state', 'in', RUNNING)
  if (!(await paused.limit(1).executeTakeFirst())) await setTeamPause(tx, false)
}
