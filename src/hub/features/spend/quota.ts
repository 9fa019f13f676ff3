import { isoTime } from '../../../lib/time.ts'
import type { Outcome } from '../../../protocol/core/operations/hosts.ts'
import type { MemberRow, TurnRow } from '../../../store/schema.ts'
import { settleHolds } from '../../core/deliveries/holds.ts'
import { tellWhereAwaited } from '../../core/deliveries/unanswered.ts'
import { findPlaced } from '../../core/hosts/agents.ts'
import { alert } from '../../core/messages/notices.ts'
import type { Scope, Tx } from '../../core/scope.ts'
import {
  changeEscalation,
  closeEscalation,
  openEscalation,
  openEscalations,
  selectEscalations,
} from '../escalations/records.ts'
import { refundTurn } from './usage.ts'
import { accountOf, updateVitals, vitalsOf } from './vitals.ts'

/** No provider's limit lasts longer than a month, so a later time is a misreading. */
const LONGEST_MS = 32 * 24 * 3_600_000
const DOUBLINGS = 5

type Refusal = Pick<Extract<Outcome, { kind: 'failed' }>, 'error' | 'quota' | 'account'>

/**
 * Holds the agents on the account until the provider's reset time, or for a growing while if it gave none. A refused
 * request costs nothing, so a sign-in is tried again in the same way, and the work goes on once that has been cured.
 */
export async function holdAccount(tx: Tx, agent: MemberRow, turn: TurnRow, refusal: Refusal): Promise<void> {
  await refundTurn(tx, turn)
  const vitals = await vitalsOf(tx, agent.id)
  const model = refusal.quota?.model?.toLowerCase() ?? null
  if (model && !vitals.model?.toLowerCase().includes(model)) await updateVitals(tx, agent.id, { model })
  const account = accountOf(vitals)
  const kind = refusal.account ? 'sign-in' : 'quota'
  const all = await openEscalations(tx).where('account', '=', account).where('escalations.kind', '=', kind).execute()
  const open = all.find((stop) => stop.model === null || stop.model === model)
  if (open && open.retry !== 'tries') return settleOne(tx, agent)

  const resetsAtMs = refusal.quota?.resetsAtMs ?? null
  const isKnown = isReset(tx, resetsAtMs)
  const waitMs = tx.settings.quotaRetrySeconds * 1000 * 2 ** Math.min(vitals.quota_errors, DOUBLINGS)
  const until = Math.ceil(isKnown ? resetsAtMs : tx.now + waitMs)
  const reason = refusal.account
    ? `${refusal.account.fault}. ${refusal.account.cure.replace(/\.$/, '')}`
    : `the provider's limit${model ? ` on ${model}` : ''} is reached${isKnown ? `, until ${shortTime(until)}` : ''}`
  const last = await selectEscalations(tx)
    .where('account', '=', account)
    .orderBy('escalations.id', 'desc')
    .executeTakeFirst()
  const isRepeat =
    vitals.quota_errors > 0 && last?.kind === kind && (kind === 'quota' ? !isKnown : last.reason === reason)
  await updateVitals(tx, agent.id, { quota_errors: vitals.quota_errors + 1 })
  if (open?.reason === reason) return changeEscalation(tx, open, { until, retry: 'waits' })
  if (open) await closeEscalation(tx, open, 'the provider now gives another reason')
  const retry = isKnown ? null : 'waits'
  const { id } = await openEscalation(tx, { kind, member_id: agent.id, account, model, until, retry, reason })
  if (isRepeat) return

  const [why, when] = refusal.account
    ? [' by a sign-in', `at their next try after that, or at once with \`bullpen resolve ${id} resume\``]
    : ['', 'by themselves']
  const who = `${agent.name} and the agents on its account${model ? ` that use ${model}` : ''}`
  await alert(tx, `${who} are held${why}: ${reason}. They go on ${when}.\n${refusal.error}`)
  const wait = refusal.account
    ? `for its sign-in: ${reason}. No message is lost.`
    : `: ${reason}. It goes on by itself.`
  await tellWhereAwaited(tx, agent, `${agent.name} has to wait${refusal.account ? ' ' : ''}${wait}`)
}

async function settleOne(tx: Tx, { id }: MemberRow): Promise<void> {
  const placed = await findPlaced(tx, id)
  if (placed) await settleHolds(tx, placed)
}

export function isReset({ now }: Scope, atMs: number | null): atMs is number {
  return atMs !== null && atMs > now && atMs < now + LONGEST_MS
}

export function shortTime(atMs: number): string {
  return `${isoTime(atMs).slice(0, 16).replace('T', ' ')} UTC`
}
