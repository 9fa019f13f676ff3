import { BullpenError, explain } from '../../../protocol/core/errors.ts'
import { type Change, Diff, type DiffCall, isFinished, LookReply } from '../../../protocol/features/changes/change.ts'
import type { Output, Parsed } from '../../../protocol/operations.ts'
import { findAgent } from '../../core/hosts/agents.ts'
import { callHost, liveRunners } from '../../core/hosts/calls.ts'
import type { Call } from '../../core/scope.ts'
import { agentsChange, getMeant, recordAll } from './find.ts'
import {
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

export async function list(call: Call, { ended }: Parsed<'changes.list'>): Promise<Change[]> {
  const agents = await call.write(recordAll)
  const unfinished = () => selectChanges(call.read()).where('state', 'in', UNFINISHED).orderBy('id').execute()
  const faults = await lookAt(call, [...(await unfinished()), ...agents.filter(({ state }) => isFinished(state))])
  const past = selectChanges(call.read()).where('state', 'not in', UNFINISHED).orderBy('id', 'desc').limit(ended)
  const rows = [...(await unfinished()), ...(await past.execute())]
  return Promise.all(
    rows.map(async (row) => {
      const change = await viewChange(call.read(), row)
      return { ...change, detail: (!isFinished(row.state) && faults.get(row.id)) || change.detail }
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
  { ref, base, ...page }: Parsed<'changes.diff'>,
): Promise<Output<'changes.diff'>> {
  const row = await meantNow(call, ref)
  if (isFinished(row.state) && (!row.member_id || changeId.matches(ref))) throw hasEnded(row)
  const result = await diffAt(call, row, { base, page })
  if (call.caller.kind === 'human' && page.skip === 0)
    await call.write((tx) => step(tx, row, { type: 'shown', to: call.caller.id, patchId: result.patchId }))
  return { id: changeId.format(row.id), ...result }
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

export async function diffAt(call: Call, row: ChangeRow, wanted: Pick<DiffCall, 'base' | 'page'>): Promise<Diff> {
  const runner = await runnerWith(call.read(), row)
  if (runner.live_until <= call.read().now) {
    const hint = 'Start it, with `bullpen up` or `bullpen runner` on its machine.'
    throw new BullpenError('no_runner', `The worktree is on the runner "${runner.name}", which is not live.`, hint)
  }
  return Diff.parse(await callHost(call, runner, { kind: 'diff', change: await placeOf(call.read(), row), ...wanted }))
}
