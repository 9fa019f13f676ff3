import { count, oneLine } from '../../../lib/text.ts'
import type { Finding, SupervisionMode } from '../../../protocol/features/supervision/supervision.ts'
import { prepared } from '../../../store/prepared.ts'
import type { MemberRow, TurnRow } from '../../../store/schema.ts'
import { pauseNow } from '../../core/agents/pause.ts'
import { tellWhereAwaited } from '../../core/deliveries/unanswered.ts'
import { findPlaced, isAttended } from '../../core/hosts/agents.ts'
import { alert } from '../../core/messages/notices.ts'
import type { Scope, Tx } from '../../core/scope.ts'
import { announceFailure } from '../../core/turns/finish.ts'
import { haltOf, haltTurn } from '../../core/turns/halt.ts'
import { openEscalation, stuckEscalationOf } from '../escalations/records.ts'
import type { VitalsRow } from '../spend/tables.ts'
import { updateVitals, vitalsOf } from '../spend/vitals.ts'
import { recordFinding, unheardFindings } from './findings.ts'
import { nextRung, type Report } from './rung.ts'

const REASON_CHARACTERS = 600

export function modeOf(
  { settings }: Scope,
  { mode, usual_mode }: Pick<VitalsRow, 'mode' | 'usual_mode'>,
): SupervisionMode {
  return mode ?? usual_mode ?? settings.supervision
}

/** Acts on a report about a turn. One that comes after the turn has ended or been halted is only recorded. */
export async function climb(
  tx: Tx,
  member: MemberRow,
  turn: TurnRow | undefined,
  report: Report & { key?: string },
): Promise<Finding> {
  const [agent, vitals] = [await findPlaced(tx, member.id), await vitalsOf(tx, member.id)]
  const mode = modeOf(tx, vitals)
  const isWanted = mode === 'on' || (mode === 'rules' && report.source !== 'model')
  const isLate = !turn || (await haltOf(tx, turn)) || (await stuckEscalationOf(tx, member.id))
  if (!agent || isAttended(agent.terminal) || !isWanted || isLate)
    return recordFinding(tx, member, { ...report, action: 'none' })

  const before = { strikes: vitals.strikes, struckBy: vitals.struck_by }
  const { action, strikes, struckBy } = nextRung(before, report, tx.settings.whispersBeforePause)
  // A whisper that is still unheard cannot get into this turn, so the turn is begun again with it.
  const isDeaf =
    strikes > before.strikes &&
    before.strikes > 0 &&
    (await unheardFindings(tx.db, member.id).where('source', '!=', 'person').executeTakeFirst())
  await updateVitals(tx, member.id, { strikes, struck_by: struckBy })
  const finding = await recordFinding(tx, member, { ...report, action })
  const what = oneLine(report.text, REASON_CHARACTERS)

  if (action === 'alert') await alert(tx, `${member.name}: ${what} To end it: \`bullpen interrupt ${member.name}\`.`)
  else if (action === 'pause') {
    const tried = strikes > 0 ? ` ${count(strikes, 'whisper')} did not help.` : ''
    await pauseNow(tx, agent)
    await openEscalation(tx, { kind: 'stuck', member_id: member.id, turn_id: turn.id, reason: `${what}${tried}` })
    const choice = `Say "@${member.name} resume", with any advice after it, or "@${member.name} abort" to drop that work.`
    await alert(tx, `${member.name} is stuck, and has been paused. ${what}${tried}\n${choice}`)
    await tellWhereAwaited(tx, member, `${member.name} is stuck, and has been paused; #alerts says why. ${choice}`)
  } else if (isDeaf) await haltTurn(tx, turn)
  return finding
}

const forgive = prepared((db, member: MemberRow) =>
  db
    .updateTable('vitals')
    .set({ strikes: 0, struck_by: null, failed_turns: 0, quota_errors: 0 })
    .where('member_id', '=', member.id)
    .where((eb) => eb('strikes', '>', 0).or('failed_turns', '>', 0).or('quota_errors', '>', 0)),
)

/** A turn that ends well shows that whatever was whispered has helped. */
export async function noteCompleted({ db }: Tx, member: MemberRow): Promise<void> {
  await forgive(db, member)
}

export async function noteFailed(tx: Tx, member: MemberRow, turn: TurnRow, error: string): Promise<void> {
  const vitals = await vitalsOf(tx, member.id)
  const failures = vitals.failed_turns + 1
  await updateVitals(tx, member.id, { failed_turns: failures })
  if (failures === 1) announceFailure(tx, member, `${member.name}'s turn failed: ${error}`)
  if (failures % tx.settings.failedTurnsInARow !== 0 || modeOf(tx, vitals) === 'off') return
  const text = `${count(failures, 'turn')} in a row failed. The last: ${error}`
  await climb(tx, member, turn, { source: 'failed-turns', verdict: 'correction', text, counts: true })
}
