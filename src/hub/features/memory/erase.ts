import { Quotations, wordsOf } from '../../../lib/quotations.ts'
import { explain } from '../../../protocol/core/errors.ts'
import type { Forgotten } from '../../../protocol/features/memory/memory.ts'
import { meantBy } from '../../../protocol/features/memory/statements.ts'
import type { MemberRow } from '../../../store/schema.ts'
import { audienceOf, OWNERS } from '../../core/audience.ts'
import { type Erasure, erasureOf, finishErasure, INDEXED } from '../../core/erasure.ts'
import { eraseCopies } from '../../core/feature.ts'
import { callHost } from '../../core/hosts/calls.ts'
import { messageId } from '../../core/ids.ts'
import { messageRow } from '../../core/messages/records.ts'
import type { Call, Scope, Tx } from '../../core/scope.ts'
import { preferencesFor, remove } from './preferences.ts'

const NAMED = 10

/** Undefined if no preference of the caller's fits. `updateProfile` records in a memory's log that it has gone. */
export async function forgetPreference(call: Call, words: string, updateProfile: () => Promise<void>) {
  const { caller } = call
  const done = await call.write(async (tx) => {
    const meant = meantBy(words, (await preferencesFor(tx, [caller.id])).named)
    if (!meant) return undefined
    const seq = Number(meant.id.slice(1))
    await erasePreference(tx, caller, { id: seq, member_id: caller.id })
    return { meant, ...(await eraseLines(tx, caller, [meant.text], { seq, at: Date.parse(meant.createdAt) })) }
  })
  if (!done) return undefined
  const { id, text, source } = done.meant
  const onRunners = await eraseOnRunners(call, [id])
  await updateProfile()
  const said = source ? [`It is still in ${source}, which \`bullpen message delete ${source}\` erases.`] : []
  return { text, remains: [...said, ...done.remains, ...onRunners, ...(await finishErasure(call, done))] }
}

/** The hub's part, once a runner has erased lines from a memory. */
export async function forgetLines(call: Call, { text, lines }: Forgotten) {
  const done = await call.write((tx) => {
    announce(tx, call.caller, null)
    return eraseLines(tx, call.caller, lines, { seq: 0, at: 0 })
  })
  return { text, remains: [...done.remains, ...(await finishErasure(call, done))] }
}

async function eraseLines(tx: Tx, by: MemberRow, lines: string[], since: Erasure['since']) {
  const agents = await tx.db
    .selectFrom('members')
    .select(['id', 'name'])
    .where('kind', '=', 'agent')
    .where((eb) =>
      eb.exists(
        eb.selectFrom('turns').select('id').whereRef('member_id', '=', 'members.id').where('turns.id', '>', since.seq),
      ),
    )
    .orderBy('name')
    .execute()
  const readers = agents.map(({ id }) => id)
  const erasure = erasureOf(new Quotations({ parts: lines, whole: true }), { since, deleted: false, by, readers })
  const names =
    agents
      .slice(0, NAMED)
      .map(({ name }) => name)
      .join(', ') + (agents.length > NAMED ? ' and others' : '')
  const seen = `It may have been shown to ${names}. It stays in their contexts, transcripts and model providers' logs.`
  return { remains: [...(agents.length > 0 ? [seen] : []), ...(await eraseCopies(tx, erasure))], later: erasure.later }
}

/** A preference that was taken from a message goes with the words that stated it. It outlives a message that expires. */
export async function eraseCaptured(tx: Tx, { message, by, later }: Erasure): Promise<string[]> {
  if (!message || !by) return []
  const taken = await tx.db
    .selectFrom('preferences')
    .selectAll()
    .where('source', '=', messageId.format(message.seq))
    .execute()
  if (taken.length === 0) return []
  const said = wordsOf((await messageRow(tx, message.seq)).text).join(' ')
  const gone = taken.filter(({ text }) => !said.includes(wordsOf(text).join(' ')))
  for (const row of gone) await erasePreference(tx, by, row)
  const ids = gone.map(({ id }) => `p${id}`)
  if (ids.length > 0) later.push((call) => eraseOnRunners(call, ids))
  return []
}

async function erasePreference(tx: Tx, by: MemberRow, { id, member_id }: { id: number; member_id: string }) {
  await remove(tx, { id: member_id }, id)
  announce(tx, by, `p${id}`)
}

function announce(tx: Tx, { id, name }: MemberRow, preferenceId: string | null): void {
  tx.emit({ type: 'memory.erased', by: name, byId: id, preferenceId }, audienceOf(OWNERS, id))
}

/** A runner that cannot do it now finds the ids in `erasedPreferences`, and does it then. */
async function eraseOnRunners(call: Call, preferenceIds: string[]): Promise<string[]> {
  const { db, now } = call.read()
  const runners = await db
    .selectFrom('hosts')
    .innerJoin('members', 'members.id', 'hosts.member_id')
    .selectAll('hosts')
    .where('members.role', '=', 'runner')
    .where('archived_at', 'is', null)
    .execute()
  const outcomes = runners.map(async (runner) => {
    const notYet = `The memories on the runner "${runner.name}" still hold it`
    if (runner.live_until <= now) return [`${notYet}, until that runner is back.`]
    return callHost(call, runner, { kind: 'erase', preferenceIds }).then(
      () => [],
      (error: unknown) => [`${notYet}, and it will try again. ${explain(error)}`],
    )
  })
  return (await Promise.all(outcomes)).flat()
}

export async function erasedPreferences({ db }: Scope): Promise<string[]> {
  const rows = await db.selectFrom('events').select('data').where(INDEXED).where('type', '=', 'memory.erased').execute()
  return rows.flatMap(({ data }) => (JSON.parse(data ?? '{}') as { preferenceId?: string | null }).preferenceId ?? [])
}
