import { isoTime } from '../../../lib/time.ts'
import type { MemberRow, TurnRow } from '../../../store/schema.ts'
import { tellWhereAwaited } from '../../core/deliveries/unanswered.ts'
import { alert } from '../../core/messages/notices.ts'
import type { Tx } from '../../core/scope.ts'
import { openEscalation, openEscalations } from '../escalations/records.ts'
import { refundTurn } from './usage.ts'
import { accountOf, updateVitals, vitalsOf } from './vitals.ts'

/** No provider's limit lasts longer than a month, so a later time is a misreading. */
const LONGEST_MS = 32 * 24 * 3_600_000
const DOUBLINGS = 5

/** Holds every agent on the account until the provider's reset time, or for a growing while if it gave none. */
export async function holdAccount(
  tx: Tx,
  agent: MemberRow,
  turn: TurnRow,
  error: string,
  resetsAtMs: number | null,
): Promise<void> {
  await refundTurn(tx, turn)
  const vitals = await vitalsOf(tx, agent.id)
  const account = accountOf(vitals)
  if (await openEscalations(tx).where('account', '=', account).executeTakeFirst()) return

  const isKnown = resetsAtMs !== null && resetsAtMs > tx.now && resetsAtMs < tx.now + LONGEST_MS
  const waitMs = tx.settings.quotaRetrySeconds * 1000 * 2 ** Math.min(vitals.quota_errors, DOUBLINGS)
  const until = Math.ceil(isKnown ? resetsAtMs : tx.now + waitMs)
  const reason = `the provider's limit is reached, until ${isoTime(until).slice(0, 16).replace('T', ' ')} UTC`
  await updateVitals(tx, agent.id, { quota_errors: vitals.quota_errors + 1 })
  await openEscalation(tx, { kind: 'quota', member_id: agent.id, account, until, reason })
  if (vitals.quota_errors > 0 && !isKnown) return
  await alert(
    tx,
    `${agent.name} and the agents on its account are held: ${reason}. They go on by themselves.\n${error}`,
  )
  await tellWhereAwaited(tx, agent, `${agent.name} has to wait: ${reason}. It goes on by itself.`)
}
