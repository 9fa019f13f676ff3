import { count } from '../../../lib/text.ts'
import { parseBudget } from '../../../protocol/features/spend/spend.ts'
import { overBudget } from '../../../protocol/features/spend/wording.ts'
import type { TurnRow } from '../../../store/schema.ts'
import { OPEN, TAKEN } from '../../core/deliveries/life.ts'
import { whenDue } from '../../core/feature.ts'
import { getMember } from '../../core/members.ts'
import type { Scope, Tx } from '../../core/scope.ts'
import { dropWork, haltTurn } from '../../core/turns/halt.ts'
import { getRun, viewRun } from '../runs/records.ts'
import { addUp, spendOfTurn } from '../spend/query.ts'
import { endFiring, openFirings } from './firings.ts'
import { type FiringRow, termsOf } from './records.ts'

interface Ending {
  id: number
  state: 'done' | 'failed'
  detail: string
  /** The message whose work has to be stopped. */
  stops?: number
}

/** Ends each firing whose work is over, or has used up its budget. */
export const followFirings = whenDue(
  async (scope) => {
    const endings: Ending[] = []
    for (const firing of (await openFirings(scope.db, {})).filter(({ state }) => state === 'running')) {
      const ending = await (firing.run_id
        ? ofRun(scope, firing.run_id)
        : ofMessage(scope, firing, termsOf(firing).budget))
      if (ending) endings.push({ id: firing.id, ...ending })
    }
    return endings
  },
  async (tx, { id, state, detail, stops }) => {
    if (stops) await stopChain(tx, stops, "its schedule's budget is used up")
    await endFiring(tx, id, state, detail)
  },
)

export async function chainsOfFirings({ db }: Scope): Promise<number[]> {
  return (await openFirings(db, {})).flatMap(({ message_seq }) => message_seq ?? [])
}

/** A run holds itself to its budget. */
async function ofRun(scope: Scope, id: string): Promise<Omit<Ending, 'id'> | undefined> {
  const { activity } =
    (await scope.db.selectFrom('workflows').select('activity').where('id', '=', id).executeTakeFirst()) ?? {}
  if (activity === 'active') return undefined
  const { status, detail } = await viewRun(scope, await getRun(scope, id))
  return status === 'completed'
    ? { state: 'done', detail }
    : { state: 'failed', detail: `The run is ${status}. ${detail}` }
}

/** A message's work is all that it sets off, from one agent to the next. */
async function ofMessage(
  scope: Scope,
  { message_seq }: FiringRow,
  budget: string,
): Promise<Omit<Ending, 'id'> | undefined> {
  const chain = message_seq ?? 0
  const deliveries = await deliveriesOfChain(scope, chain)
  if (!deliveries.some(({ state }) => OPEN.includes(state))) {
    const dead = deliveries.find(({ state }) => state === 'dead')
    return dead ? { state: 'failed', detail: dead.note ?? 'Its message was given up.' } : { state: 'done', detail: '' }
  }
  const turns = await turnsOfChain(scope, chain)
  const spent = addUp((await Promise.all(turns.map((turn) => spendOfTurn(scope, turn)))).flat())
  const { turns: most = Infinity, ...limits } = parseBudget(budget)
  const over = overBudget(limits, spent) ?? (turns.length > most && `more than ${count(most, 'turn')}`)
  return over ? { state: 'failed', detail: `It reached its budget: ${over}.`, stops: chain } : undefined
}

function deliveriesOfChain({ db }: Scope, chain: number) {
  return db
    .selectFrom('messages')
    .innerJoin('deliveries', 'deliveries.message_seq', 'messages.seq')
    .innerJoin('members', 'members.id', 'deliveries.member_id')
    .selectAll('deliveries')
    .where('messages.seq', '>=', chain)
    .where('messages.chain', '=', chain)
    .where('members.kind', '=', 'agent')
    .execute()
}

function turnsOfChain({ db }: Scope, chain: number): Promise<TurnRow[]> {
  return db.selectFrom('turns').selectAll().where('id', '>', chain).where('chain', '=', chain).execute()
}

async function stopChain(tx: Tx, chain: number, reason: string): Promise<void> {
  for (const turn of await turnsOfChain(tx, chain)) if (turn.ended_at === null) await haltTurn(tx, turn, reason)
  for (const delivery of await deliveriesOfChain(tx, chain))
    if (!TAKEN.includes(delivery.state)) await dropWork(tx, await getMember(tx, delivery.member_id), [delivery], reason)
}
