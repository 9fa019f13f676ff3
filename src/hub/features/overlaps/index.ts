import { count } from '../../../lib/text.ts'
import { quote } from '../../../protocol/core/envelope.ts'
import type { operations } from '../../../protocol/features/overlaps/index.ts'
import type { AgentRow, MemberRow } from '../../../store/schema.ts'
import { sessionWrites } from '../../core/credentials.ts'
import { createDeliveries } from '../../core/deliveries/create.ts'
import type { Feature } from '../../core/feature.ts'
import { findAgent } from '../../core/hosts/agents.ts'
import { getMember } from '../../core/members.ts'
import type { Wake } from '../../core/message-types.ts'
import { postNotice } from '../../core/messages/notices.ts'
import type { Scope, Tx } from '../../core/scope.ts'
import { originOf } from '../../core/turns/origin.ts'
import { runningTurn } from '../../core/turns/records.ts'
import { workplaceOf } from '../../core/turns/workplace.ts'

/** A day's edits are kept, for a handoff that has to be built from the store. */
const KEPT_MS = 24 * 3_600_000
const PATHS_NAMED = 10

export const overlaps: Feature<typeof operations> = {
  operations: {
    'edits.report': sessionWrites(async (tx, caller, { paths }) => {
      const agent = await findAgent(tx, caller.id)
      if (!agent) return
      const keptSince = Math.min(tx.now - KEPT_MS, overlapStart(tx))
      await tx.db.deleteFrom('edits').where('member_id', '=', caller.id).where('at', '<', keptSince).execute()

      const shared = new Map<string, string[]>()
      for (const path of new Set(paths)) {
        for (const other of await recordEdit(tx, agent, path)) shared.set(other, [...(shared.get(other) ?? []), path])
      }
      for (const [otherId, files] of shared) {
        const other = await getMember(tx, otherId)
        if (other.archived_at !== null) continue
        const conversation = { channel: await workplaceOf(tx, caller), thread: null }
        const { hop } = await originOf(tx, caller, undefined)
        const notice = await postNotice(tx, conversation, warning(tx, [other, caller], agent, files), { hop })
        await createDeliveries(tx, notice, conversation, [await warned(tx, other), await warned(tx, caller)])
      }
    }),
  },
}

function overlapStart({ now, settings }: Scope): number {
  return now - Math.ceil(settings.editOverlapMinutes * 60_000)
}

/** Gives the recent editors of the file that this agent has not been told of, nor they of it. */
async function recordEdit(tx: Tx, { host_id, member_id }: AgentRow, path: string): Promise<string[]> {
  const recent = await tx.db
    .selectFrom('edits')
    .select(['member_id', 'told'])
    .where('host_id', '=', host_id)
    .where('path', '=', path)
    .where('at', '>=', overlapStart(tx))
    .orderBy('member_id')
    .execute()
  const knows = (one: string, other: string) =>
    recent.some((edit) => edit.member_id === one && (JSON.parse(edit.told) as string[]).includes(other))
  const others = recent.map((edit) => edit.member_id).filter((id) => id !== member_id)

  const latest = { told: JSON.stringify(others), at: tx.now }
  await tx.db
    .insertInto('edits')
    .values({ host_id, path, member_id, ...latest })
    .onConflict((conflict) => conflict.columns(['host_id', 'path', 'member_id']).doUpdateSet(latest))
    .execute()
  return others.filter((other) => !knows(member_id, other) && !knows(other, member_id))
}

/** A path as the team would write it: from the top of the agent's checkout, if it is inside. */
export function inCheckout({ checkout }: Pick<AgentRow, 'checkout'>, path: string): string {
  return checkout && path.startsWith(`${checkout}/`) ? path.slice(checkout.length + 1) : path
}

function warning({ settings }: Scope, editors: MemberRow[], agent: AgentRow, paths: string[]): string {
  const named = paths.slice(0, PATHS_NAMED).map((path) => quote(inCheckout(agent, path)))
  const rest = paths.length > PATHS_NAMED ? ` and ${paths.length - PATHS_NAMED} more` : ''
  return (
    `${editors.map(({ name }) => name).join(' and ')} have both edited ${named.join(', ')}${rest} in the same ` +
    `checkout within ${count(settings.editOverlapMinutes, 'minute')}. One may have overwritten the other.`
  )
}

/** On the terms of a running turn, so that the warning joins that turn instead of waiting for its end. */
async function warned(scope: Scope, member: MemberRow): Promise<Wake> {
  const turn = await runningTurn(scope, member.id)
  if (!turn) return { member, cause: 'overlap', intent: 'fyi', rights: 'read', asked: false }
  const { channel_id, thread_id, rights } = turn
  const inheritance = { channel_id, thread_id, rights, asks: [] }
  return { member, cause: 'overlap', intent: rights === 'write' ? 'task' : 'fyi', rights, asked: false, inheritance }
}
