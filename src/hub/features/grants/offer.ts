import { sha256 } from '../../../lib/sha256.ts'
import { clip } from '../../../lib/text.ts'
import { distinct, type Grant, isSameGrant } from '../../../protocol/core/grant.ts'
import { HUB_NAME } from '../../../protocol/core/names.ts'
import type { Approval } from '../../../protocol/features/approvals/approval.ts'
import { hasUnsandboxed } from '../../../protocol/features/grants/kinds.ts'
import { grantEffect } from '../../../protocol/features/grants/wording.ts'
import type { Parsed } from '../../../protocol/operations.ts'
import type { MemberRow } from '../../../store/schema.ts'
import { whenDue } from '../../core/feature.ts'
import { findAgent, specOf } from '../../core/hosts/agents.ts'
import { getMember } from '../../core/members.ts'
import type { Call, Scope, Tx } from '../../core/scope.ts'
import { closeApproval } from '../approvals/close.ts'
import { firstOwner, overseerNamed } from '../approvals/overseers.ts'
import { grantsOf, openOffers, selectApprovals, toApproval } from '../approvals/records.ts'
import { ask, insertRequest } from '../approvals/request.ts'
import { areStored } from '../approvals/stored-grants.ts'

type Offer = Parsed<'grants.offer'>

/** Callers ask again for as long as they wait, so a repeat only reads. */
export async function offer({ read, write, caller }: Call, input: Offer): Promise<Approval> {
  const wanted = { ...input, grants: distinct(input.grants) }
  const known = await currentOffer(read(), wanted)
  return known ?? write(async (tx) => (await currentOffer(tx, wanted)) ?? newOffer(tx, caller, wanted))
}

export function withdrawConsentOffers(call: Call, machine: string): Promise<void> {
  const consent: Grant = { kind: 'unsandboxed', value: machine }
  const open = async (scope: Scope) =>
    (await openOffers(scope)).filter((row) => grantsOf(row).some((grant) => isSameGrant(grant, consent)))
  const reason = `a sandbox works on ${machine} now`
  return whenDue(open, (tx, row) => closeApproval(tx, row, { state: 'cancelled', reason }))(call)
}

/** The last offer of these grants, unless they have been stored or removed since it closed. */
async function currentOffer(scope: Scope, wanted: Offer): Promise<Approval | undefined> {
  const last = await selectApprovals(scope)
    .where('member_id', '=', (await getMember(scope, HUB_NAME)).id)
    .where('key', 'like', `${fingerprint(wanted)}.%`)
    .orderBy('seq', 'desc')
    .limit(1)
    .executeTakeFirst()
  if (!last || last.state === 'cancelled') return undefined
  if (last.state === 'open') return toApproval(last)
  const isStored = await areStored(scope, wanted.root, wanted.grants)
  return isStored === (last.state === 'allowed') ? toApproval(last) : undefined
}

/** The hub itself asks, so that the offer outlasts any turn and no agent shows as waiting. */
async function newOffer(tx: Tx, caller: MemberRow, wanted: Offer): Promise<Approval> {
  const { root, grants, reason } = wanted
  const person = await personFor(tx, caller, grants)
  const row = await insertRequest(tx, await getMember(tx, HUB_NAME), person, {
    key: `${fingerprint(wanted)}.${tx.nextSeq()}`,
    tool: 'grants',
    summary: clip(`Let ${grantEffect(grants, root)}?`, 400),
    detail: reason,
    terminal: false,
    root,
    grants,
  })
  if (await areStored(tx, root, grants))
    return closeApproval(tx, row, { state: 'allowed', reason: 'a grant covers it' })
  return ask(tx, person, row)
}

async function personFor(scope: Scope, caller: MemberRow, grants: Grant[]): Promise<MemberRow> {
  const agent = await findAgent(scope, caller.id)
  const overseer = await overseerNamed(scope, agent && specOf(agent).permTarget, caller)
  const mayAnswer = overseer.kind === 'human' && (overseer.role === 'owner' || !hasUnsandboxed(grants))
  return mayAnswer ? overseer : firstOwner(scope)
}

function fingerprint({ root, grants }: Offer): string {
  const parts = grants.map(({ kind, value }) => JSON.stringify([root, kind, value])).sort()
  return sha256(parts.join())
}
