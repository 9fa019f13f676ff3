import type { Role } from '../../protocol/fields.ts'
import { ALERTS_CHANNEL, HUB_NAME, TEAM_CHANNEL } from '../../protocol/names.ts'
import type { MemberRow } from '../../store/schema.ts'
import { ensureChannel } from '../channels/channels.ts'
import { findCaller, mintCredential } from '../credentials.ts'
import type { Tx } from '../scope.ts'
import { addMember, findMember } from './directory.ts'
import { joinStandingChannels } from './lifecycle.ts'

/** Makes what every team has. It changes nothing on later starts. */
export async function found(tx: Tx): Promise<void> {
  if (!(await findMember(tx, HUB_NAME))) await addMember(tx, { name: HUB_NAME, kind: 'service', role: 'member' })
  await ensureChannel(tx, TEAM_CHANNEL)
  await ensureChannel(tx, ALERTS_CHANNEL)
}

export interface LocalMember {
  role: Extract<Role, 'owner' | 'runner'>
  /** Used if the member has to be made. */
  name: string
  /** The credential that this machine has on file, if any. */
  token: string | undefined
}

/**
 * Gives a working credential for the first owner or the local runner, making the member at first start.
 * Only the process that opened the store can ask, and whoever can do that has the whole record anyway.
 */
export async function localCredential(tx: Tx, { role, name, token }: LocalMember): Promise<string> {
  if (token && (await findCaller(tx.db, token))?.role === role) return token
  const existing = await tx.db
    .selectFrom('members')
    .selectAll()
    .where('role', '=', role)
    .where('archived_at', 'is', null)
    .orderBy('created_at')
    .executeTakeFirst()
  return mintCredential(tx, (existing ?? (await addLocalMember(tx, role, name))).id, 'member')
}

async function addLocalMember(tx: Tx, role: LocalMember['role'], wanted: string): Promise<MemberRow> {
  const name = (await findMember(tx, wanted)) ? `${wanted}-${role}` : wanted
  const member = await addMember(tx, { name, role, kind: role === 'owner' ? 'human' : 'service' })
  if (role === 'owner') await joinStandingChannels(tx, member)
  return member
}
