import { relative } from 'node:path'
import { oneLine } from '../../../lib/text.ts'
import { BullpenError, explain, hasCode } from '../../../protocol/core/errors.ts'
import { HUB_NAME } from '../../../protocol/core/names.ts'
import type { ChangeOutcome, DueChange } from '../../../protocol/features/changes/change.ts'
import { isFinished } from '../../../protocol/features/changes/states.ts'
import type { Output, Parsed } from '../../../protocol/operations.ts'
import { findAgent, specOf } from '../../core/hosts/agents.ts'
import { getMember } from '../../core/members.ts'
import { postNotice } from '../../core/messages/notices.ts'
import type { Caller, Scope, Tx } from '../../core/scope.ts'
import { setupOf } from '../runs/records.ts'
import { reviseRun } from '../runs/revise.ts'
import { drivenBy, findWorkflow, updateWorkflow } from '../workflows/records.ts'
import { noteDetails } from './details.ts'
import {
  authorOf,
  changeId,
  getChange,
  isInUse,
  latestIn,
  nameOf,
  openChange,
  placeOf,
  progressOf,
  runnerWith,
  selectChanges,
  step,
} from './records.ts'
import type { ChangeRow } from './tables.ts'
import { address, conversationOf } from './talk.ts'

// What runners and workflows are told of changes, and what they report.

export async function due(scope: Scope, caller: Caller, { hostId }: Parsed<'changes.due'>): Promise<DueChange[]> {
  const rows = await selectChanges(scope)
    .innerJoin('hosts', 'hosts.id', 'changes.host_id')
    .where('due', '=', 1)
    .where('host_id', '=', hostId)
    .where('hosts.member_id', '=', caller.id)
    .orderBy('changes.updated_at')
    .orderBy('changes.id')
    .execute()
  const changes: DueChange[] = []
  for (const row of rows) {
    const { state, serial, message, title, commit, landsAs, approval } = progressOf(row)
    const run = row.workflow_id ? await findWorkflow(scope, row.workflow_id) : undefined
    const agent = row.member_id ? await findAgent(scope, row.member_id) : undefined
    // The queue leaves the worktree alone, and a drop must come before the next work. All else waits for the author to stop writing.
    const mustWait = run || (state !== 'queued' && state !== 'dropped')
    if (mustWait && (await isInUse(scope, row))) continue
    const setup = run && setupOf(run)
    const named = setup?.settings.checksFrom === 'request' ? setup.settings.checks : []
    changes.push({
      ...(await placeOf(scope, row)),
      ...{ state, serial, approval, head: commit, isAgents: row.member_id !== null },
      ...{ message, landsAs, title: run ? `Finish the work of run ${run.id}` : title },
      permissions: run?.permissions ?? (agent && (agent.permissions ?? specOf(agent).permissions)) ?? null,
      named: named.map((command) => ({ command, directory: relative(setup?.checkout ?? '', row.origin) })),
    })
  }
  return changes
}

export async function report(tx: Tx, caller: Caller, { id, serial, outcome }: Parsed<'changes.report'>): Promise<void> {
  const before = await getChange(tx, changeId.parse(id))
  if ((await runnerWith(tx, before)).member_id !== caller.id)
    throw new BullpenError('forbidden', `${id} is on another runner.`)
  const counts =
    outcome.type === 'landed' ? before.state !== 'landed' : before.due && progressOf(before).serial === serial
  if (!counts) return
  const told = outcome.type === 'refused' ? await withSuspects(tx, outcome) : outcome
  const row = await step(tx, before, told)
  const say = async (text: string) => void (await postNotice(tx, await conversationOf(tx, row), text))
  if (told.type !== 'tidied') {
    const setback = told.type === 'refused' ? told.setback : undefined
    await noteDetails(tx, row, { stage: before.state === 'queued' ? 'queue' : 'gate', checks: told.checks, setback })
  }

  if (told.type === 'held') await say(`${nameOf(row)} is held. ${told.reason}`)
  if (told.type === 'refused') await sendBack(tx, row, told.setback)
  if (told.type === 'passed' && row.state === 'ready') {
    await say(
      `${await authorOf(tx, row)} offers ${nameOf(row)}. ${told.words} \`bullpen diff ${id}\` shows it, and \`bullpen land ${id}\` lands it.`,
    )
    await askForReview(tx, row, told.head)
  }
  if (told.type === 'landed') {
    await say(`${nameOf(row)} has landed. ${told.words}`)
    const run = row.workflow_id ? await findWorkflow(tx, row.workflow_id) : undefined
    // A run that was given more to do meanwhile goes on in its worktree, with a new change.
    if (run?.activity === 'active') await step(tx, row, { type: 'tidied', words: '' })
    // A later change request starts from where the work is now.
    else if (run)
      await updateWorkflow(tx, run, { setup: JSON.stringify({ ...setupOf(run), base: told.base, applied: true }) })
  }
}

type Refusal = ChangeOutcome & { type: 'refused' }

/** Names the changes that a culprit clashes with. The runner knows them only as commits. */
async function withSuspects(scope: Scope, refusal: Refusal): Promise<Refusal> {
  const lines: string[] = []
  for (const { commit, subject } of refusal.suspects) {
    const landed = await selectChanges(scope)
      .where('state', '=', 'landed')
      .where('progress', 'like', `%"commit":"${commit}"%`)
      .executeTakeFirst()
    const change = landed ? `${changeId.format(landed.id)} by ${await authorOf(scope, landed)}, ` : ''
    lines.push(`${change}${commit.slice(0, 7)} ${JSON.stringify(oneLine(subject, 100))}`)
  }
  if (lines.length === 0) return refusal
  const { reason, details } = refusal.setback
  const cause = refusal.suspects[0]?.isLikely ? `. It seems to clash with ${lines[0]}` : ''
  const landedSince = `What has reached the base since, the likeliest cause first:\n${lines.map((line) => `- ${line}`).join('\n')}`
  return { ...refusal, setback: { reason: reason + cause, details: `${landedSince}\n\n${details}` } }
}

async function sendBack(tx: Tx, row: ChangeRow, { reason, details }: Refusal['setback']): Promise<void> {
  const run = row.workflow_id ? await findWorkflow(tx, row.workflow_id) : undefined
  const text = `${nameOf(row)} cannot land yet: ${reason}.`
  if (!run) {
    const [hub, author] = [await getMember(tx, HUB_NAME), await getMember(tx, row.member_id as string)]
    return address(tx, row, hub, author, 'task', {
      text: `${author.name}, ${text} Put that right, and offer it again.`,
      details,
    })
  }
  await reviseRun(tx, run, await getMember(tx, run.member_id), `${text}\n\n${details}`).catch(
    async (error: unknown) => {
      if (!hasCode(error, 'conflict')) throw error
      await postNotice(tx, await conversationOf(tx, row), `${text} ${explain(error)}`)
    },
  )
}

async function askForReview(tx: Tx, row: ChangeRow, commit: string): Promise<void> {
  const { reviewerId } = progressOf(row)
  if (!reviewerId) return
  const [hub, reviewer] = [await getMember(tx, HUB_NAME), await getMember(tx, reviewerId)]
  const [id, short] = [changeId.format(row.id), commit.slice(0, 12)]
  const how =
    reviewer.kind === 'agent'
      ? `Read it with the team tool: action diff, name ${id}. Then use action approve or reject, with commit ${short} and your reasons as text. A line of that which starts with FILE:LINE is shown there.`
      : `\`bullpen diff ${id}\` shows it.`
  await address(tx, row, hub, reviewer, 'question', {
    text: `${reviewer.name}, ${await authorOf(tx, row)} asks you to review ${nameOf(row)} at ${short}. ${how}`,
  })
}

export async function follow(
  tx: Tx,
  caller: Caller,
  input: Parsed<'changes.follow'>,
): Promise<Output<'changes.follow'>> {
  const { root, origin, branch, author, onForge, title, message: landsAs, ...progress } = input
  const workflow = await drivenBy(tx, caller)
  const last = await latestIn(tx, root, 'workflow_id', workflow.id)
  const isOver = last !== undefined && isFinished(last.state)
  // Only a run goes on after its change has ended.
  if (isOver && (workflow.kind !== 'run' || isFinished(progress.state))) return { id: null }
  if (isOver && last.due) await step(tx, last, { type: 'tidied', words: '' })
  const owner = { host_id: workflow.host_id, member_id: null, workflow_id: workflow.id, author }
  const row =
    last && !isOver
      ? last
      : await openChange(tx, { ...owner, root, origin, on_forge: onForge ? 1 : 0 }, { title, branch })
  await step(tx, row, { type: 'followed', landsAs, ...progress })
  return { id: changeId.format(row.id) }
}
