import type { Role } from '../../../protocol/core/fields.ts'
import { ALERTS_CHANNEL, HUB_NAME, TEAM_CHANNEL } from '../../../protocol/core/names.ts'
import type { MemberRow } from '../../../store/schema.ts'
import { joinDefaultChannels } from '../agents/membership.ts'
import { ensureChannel } from '../channels/channels.ts'
import { findCaller, mintCredential } from '../credentials.ts'
import { addMember, findMember, selectOwners } from '../members.ts'
import type { Tx } from '../scope.ts'
import { addRunner } from './runners.ts'

/** It changes nothing on later starts. */
export async function addWhatEveryTeamHas(tx: Tx): Promise<void> {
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
export async function localCredential(tx: Tx, { role, name, token }: LocalMember, shared: boolean): Promise<string> {
  if (token && (await findCaller(tx.db, token))?.role === role) return token
  const member = role === 'owner' ? await firstOwner(tx, name) : await localRunner(tx, name, shared)
  return mintCredential(tx, member.id, 'member')
}

async function firstOwner(tx: Tx, wanted: string): Promise<MemberRow> {
  const existing = await selectOwners(tx).executeTakeFirst()
  if (existing) return existing
  const name = (await findMember(tx, wanted)) ? `${wanted}-owner` : wanted
  const owner = await addMember(tx, { name, role: 'owner', kind: 'human' })
  await joinDefaultChannels(tx, owner)
  return owner
}

/** On a shared store the runner of that name is another hub's, and two with one identity would fight over its agents. */
async function localRunner(tx: Tx, wanted: string, shared: boolean): Promise<MemberRow> {
  for (let number = 1; ; number++) {
    const name = number === 1 ? wanted : `${wanted}-${number}`
    const holder = await findMember(tx, name)
    if (!holder) return addRunner(tx, name)
    if (holder.role === 'runner' && holder.archived_at === null && !shared) return holder
  }
}
