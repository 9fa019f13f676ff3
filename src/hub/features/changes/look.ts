import { BullpenError, explain } from '../../../protocol/core/errors.ts'
import { type Change, type DiffCall, HostDiff, LookReply } from '../../../protocol/features/changes/change.ts'
import { Serving } from '../../../protocol/features/changes/details.ts'
import { isFinished } from '../../../protocol/features/changes/states.ts'
import type { Output, Parsed } from '../../../protocol/operations.ts'
import { findAgent } from '../../core/hosts/agents.ts'
import { callHost, liveRunners } from '../../core/hosts/calls.ts'
import type { Call } from '../../core/scope.ts'
import { agentsChange, getMeant, recordAll } from './find.ts'
import { recordLook, seenBy } from './looks.ts'
import {
  askRunner,
  changeId,
  nameOf,
  placeOf,
  progressOf,
  runnerWith,
  selectChanges,
  step,
  UNFINISHED,
  viewChange,
} from './records.ts'
import type { ChangeRow } from './tables.ts'

// What is in a worktree is asked of its runner each time, since a person or an agent may change it at any moment.

export async function list(call: Call, { ended, look }: Parsed<'changes.list'>): Promise<Change[]> {
  const agents = look ? await call.write(recordAll) : []
  const unfinished = () => selectChanges(call.read()).where('state', 'in', UNFINISHED).orderBy('id').execute()
  const faults = look
    ? await lookAt(call, [...(await unfinished()), ...agents.filter(({ state }) => isFinished(state))])
    : undefined
  const past = selectChanges(call.read())
    .where('state', 'not in', UNFINISHED)
    .orderBy('updated_at', 'desc')
    .orderBy('id', 'desc')
    .limit(ended)
  const rows = [...(await unfinished()), ...(await past.execute())]
  return Promise.all(
    rows.map(async (row) => {
      const change = await viewChange(call.read(), row)
      return { ...change, detail: (!isFinished(row.state) && faults?.get(row.id)) || change.detail }
    }),
  )
}

/** Brings the record of each change up to date. Gives, by id, why that could not be done. */
export async function lookAt(call: Call, rows: ChangeRow[]): Promise<Map<number, string>> {
  const faults = new Map(rows.map(({ id }) => [id, 'Its runner is not live, so this is how it was last seen.']))
  const ask = (await liveRunners(call.read())).map(async (runner) => {
    const own = rows.filter(({ host_id }) => host_id === runner.id)
    if (own.length === 0) return
    const changes = await Promise.all(own.map((row) => placeOf(call.read(), row)))
    const replies = await callHost(call, runner, { kind: 'look', changes }).then(LookReply.parse, (error: unknown) =>
      own.map(() => ({ error: explain(error) })),
    )
    await call.write(async (tx) => {
      for (const [at, row] of own.entries()) {
        const looked = replies[at]
        if (!looked || 'error' in looked) {
          faults.set(row.id, looked?.error ?? '')
          continue
        }
        faults.delete(row.id)
        const hasNewWork =
          isFinished(row.state) && !(row.due && row.state === 'dropped') && (looked.dirty || looked.ahead > 0)
        const agent = hasNewWork && row.member_id ? await findAgent(tx, row.member_id) : undefined
        const present = (agent && (await agentsChange(tx, agent))) ?? row
        // What was seen before the last step says nothing of the state that it led to.
        const isCurrent =
          present !== row || (await selectChanges(tx).where('id', '=', row.id).executeTakeFirst())?.state === row.state
        if (isCurrent) await step(tx, present, { type: 'looked', looked, isAgents: row.member_id !== null })
      }
    })
  })
  await Promise.all(ask)
  return faults
}

export async function diff(
  call: Call,
  { ref, base, onlyNew, peek, ...page }: Parsed<'changes.diff'>,
): Promise<Output<'changes.diff'>> {
  const { caller } = call
  const row = await meantNow(call, ref)
  const isPast = isFinished(row.state) && (!row.member_id || changeId.matches(ref))
  const landed = (isPast && row.state === 'landed' && progressOf(row).commit) || undefined
  if (isPast && !landed) throw hasEnded(row)

  const { trees, ...whole } = await diffAt(call, row, { base, landed, page: onlyNew ? undefined : page })
  const { patchId } = whole
  const { looks, viewed } = peek
    ? await seenBy(call.read(), row, caller)
    : await call.write(async (tx) => {
        if (caller.kind === 'human' && page.skip === 0) await step(tx, row, { type: 'shown', to: caller.id, patchId })
        return recordLook(tx, row, caller, { patchId, trees })
      })
  const earlier = looks.find((look) => look.patchId !== patchId)?.trees
  const { trees: _, ...result } = onlyNew
    ? await diffAt(call, row, { base, landed, page, earlier })
    : { ...whole, trees }
  if (result.patchId !== patchId)
    throw new BullpenError('conflict', `${nameOf(row)} changed while it was being shown.`, 'Try again.')
  const marked = result.files.filter(({ path, version }) => viewed.get(path) === version).map(({ path }) => path)
  return { id: changeId.format(row.id), ...result, hasNew: earlier !== undefined, viewed: marked }
}

/** An agent's name stands for its last change until there is new work in its worktree. */
export async function meantNow(call: Call, ref: string): Promise<ChangeRow> {
  const row = await call.write((tx) => getMeant(tx, ref))
  if (!row.member_id || !isFinished(row.state) || changeId.matches(ref)) return row
  await lookAt(call, [row])
  return call.write((tx) => getMeant(tx, ref))
}

export function hasEnded(row: ChangeRow): BullpenError {
  const { commit, detail } = progressOf(row)
  const hint = row.state === 'landed' && commit ? `\`git show ${commit.slice(0, 12)}\` shows it.` : detail
  return new BullpenError('conflict', `${nameOf(row)} is ${row.state}.`, hint)
}

export async function diffAt(call: Call, row: ChangeRow, wanted: Omit<DiffCall, 'kind' | 'change'>): Promise<HostDiff> {
  return HostDiff.parse(
    await askRunner(call, row, { kind: 'diff', change: await placeOf(call.read(), row), ...wanted }),
  )
}

export async function serve(call: Call, { ref, action }: Parsed<'changes.serve'>): Promise<Output<'changes.serve'>> {
  const row = await meantNow(call, ref)
  if (action === 'start' && isFinished(row.state)) throw hasEnded(row)
  const serving = Serving.parse(
    await askRunner(call, row, { kind: 'serve', change: await placeOf(call.read(), row), action }),
  )
  return { ...serving, runner: (await runnerWith(call.read(), row)).name }
}
