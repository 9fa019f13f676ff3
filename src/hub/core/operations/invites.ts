import { sha256 } from '../../../lib/sha256.ts'
import { isoTime } from '../../../lib/time.ts'
import { BullpenError } from '../../../protocol/core/errors.ts'
import type { Redeemed, Redemption } from '../../../protocol/core/operations/machines.ts'
import type { InviteRow, MemberRow } from '../../../store/schema.ts'
import { joinDefaultChannels, withNewCredential } from '../agents/membership.ts'
import { noteAct } from '../audit.ts'
import { assertOwnCredential, newSecret } from '../credentials.ts'
import { addMember, currentHolder, getActiveMember } from '../members.ts'
import { type Access, type Handlers, type Scope, type Tx, writes } from '../scope.ts'
import { addRunner } from './runners.ts'

export const inviteHandlers = {
  'invites.create': writes(async (tx, caller, { name, role, again, hours = tx.settings.inviteHours }) => {
    assertOwnCredential(caller)
    const existing = again ? await returning(tx, name) : undefined
    if (name && !again) await assertNewcomer(tx, name, role)
    const granted = existing?.role ?? role
    // The prefix tells `bullpen login` what it is about to store.
    const code = newSecret(granted === 'runner' ? 'bpi_runner' : 'bpi')
    const invite: InviteRow = {
      hash: sha256(code),
      name: existing?.name ?? name ?? null,
      member_id: existing?.id ?? null,
      role,
      invited_by: caller.id,
      expires_at: tx.now + Math.ceil(hours * 3_600_000),
    }
    await tx.db.deleteFrom('invites').where('expires_at', '<=', tx.now).execute()
    await tx.db.insertInto('invites').values(invite).execute()
    noteAct(tx, caller, `invited ${invite.name ?? 'someone'} as ${granted}`)
    return { code, name: invite.name, role: granted, expiresAt: isoTime(invite.expires_at) }
  }),

  'invites.revoke': writes(async (tx, caller) => {
    const { db, now } = tx
    noteAct(tx, caller, 'withdrew all invitations')
    const { numDeletedRows } = await db.deleteFrom('invites').where('expires_at', '>', now).executeTakeFirstOrThrow()
    return { revoked: Number(numDeletedRows) }
  }),
} satisfies Partial<Handlers>

async function returning(scope: Scope, name: string | undefined): Promise<MemberRow> {
  if (!name) throw new BullpenError('invalid_input', 'Inviting someone again needs their name.')
  const member = await getActiveMember(scope, name)
  if (member.kind === 'human' || member.role === 'runner') return member
  throw new BullpenError('invalid_input', `${member.name} is neither a person nor a runner.`)
}

async function assertNewcomer(scope: Scope, name: string, role: InviteRow['role']): Promise<void> {
  const holder = await currentHolder(scope, name)
  if (!holder || (role === 'runner' && holder.role === role && holder.archived_at !== null)) return
  const hint = `Pick another, or let them log in once more with \`bullpen invite ${holder.name} --again\`.`
  throw new BullpenError('conflict', `The name "${holder.name}" is taken.`, hint)
}

/** Anyone can ask, so a wrong code is refused before it can take a turn at the write lock. */
export async function redeem(store: Access, { code, name }: Redemption): Promise<Redeemed> {
  await openInvite(store.read(), code)
  return store.write(async (tx) => {
    const invite = await openInvite(tx, code)
    await tx.db.deleteFrom('invites').where('hash', '=', invite.hash).execute()
    return withNewCredential(tx, await admit(tx, invite, invite.name ?? name))
  })
}

async function openInvite({ db, now }: Scope, code: string): Promise<InviteRow> {
  const invite = await db.selectFrom('invites').selectAll().where('hash', '=', sha256(code)).executeTakeFirst()
  if (invite && invite.expires_at > now) return invite
  const message = invite ? 'That invite has expired.' : 'That invite is unknown, or has been used or revoked.'
  throw new BullpenError('unauthorized', message, 'Ask an owner for a new one: `bullpen invite`.')
}

async function admit(
  tx: Tx,
  { member_id, role, name: named }: InviteRow,
  name: string | undefined,
): Promise<MemberRow> {
  if (member_id) return getActiveMember(tx, member_id)
  const hint = 'Give one with --name. The invite is still good.'
  if (!name) throw new BullpenError('invalid_input', 'This invite leaves the name to you.', hint)
  // Only the owner, by naming it in the invite, can give a removed runner's place and agents to someone.
  if (role === 'runner' && named) return addRunner(tx, name)
  if (await currentHolder(tx, name)) throw new BullpenError('conflict', `The name "${name}" is taken.`, hint)
  if (role === 'runner') return addRunner(tx, name)
  const member = await addMember(tx, { name, role, kind: 'human' })
  await joinDefaultChannels(tx, member)
  return member
}
