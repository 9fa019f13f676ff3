import type { Client } from '../../../client/client.ts'
import type { CheckResult } from '../../../protocol/features/runs/evidence.ts'
import { statusOf } from '../../../protocol/features/runs/report.ts'
import type { Run } from '../../../protocol/features/runs/run.ts'
import { on, type Query } from '../live.ts'

/** How a state is coloured: at work, ended well, waiting for a person, ended badly, or none of these. */
export type Tone = 'busy' | 'good' | 'needs' | 'bad' | 'plain'

const changesWork = on('workflow.', 'approval.', 'escalation.', 'agent.', 'turn.')

/** What a run or a milestone waits for, and what it has spent, change without a checkpoint. A runner dies with no event. */
export const WHILE_AT_WORK: Omit<Query<unknown>, 'load'> = {
  staleOn: (event) => changesWork(event) || (event.type === 'delivery.changed' && event.state === 'held'),
  pollMs: 15_000,
}

/** Newest first. */
export function latestRuns(): Query<Run[]> {
  return { ...WHILE_AT_WORK, load: (client, _, signal) => client.call('runs.list', { limit: 100 }, signal) }
}

export function runWithId(id: string): Query<Run> {
  return { ...WHILE_AT_WORK, load: (client, _, signal) => client.call('runs.get', { id }, signal) }
}

export function runStatus(run: Run): { words: string; tone: Tone } {
  return { words: statusOf(run), tone: toneOf(run) }
}

function toneOf({ status, active, verified, waitingFor }: Run): Tone {
  if (active) return waitingFor ? 'needs' : 'busy'
  if (status === 'completed') return verified ? 'good' : 'needs'
  return status === 'blocked' ? 'bad' : 'plain'
}

export function isResumable({ status }: Run): boolean {
  return status === 'blocked' || status === 'interrupted'
}

/** A run that has used all of its turns gets as many again. */
export function raisedCap({ turns, settings }: Run): number | undefined {
  return turns < settings.maxTurns ? undefined : turns * 2
}

export function isApplicable({ status, workspace, applied }: Run): boolean {
  return status === 'completed' && Boolean(workspace?.branch) && !applied
}

/** Lands a run's change, and gives what to tell the person. */
export async function applyRun(client: Client, { id }: Run): Promise<string> {
  const { notes } = await client.call('runs.apply', { id })
  return [`The run ${id} has landed.`, ...notes].join(' ')
}

export function planProgress({ handoff }: Run): { done: number; steps: number } {
  const plan = handoff?.plan ?? []
  return { done: plan.filter(({ status }) => status === 'completed').length, steps: plan.length }
}

export interface CheckRow {
  command: string
  /** Before the first turn, and after the latest. Either is missing until it has run. */
  before: CheckResult | undefined
  latest: CheckResult | undefined
}

export function checksOf({ settings, baseline, evidence }: Run): CheckRow[] {
  return settings.checks.map((command) => ({
    command,
    before: baseline?.find((result) => result.command === command),
    latest: evidence?.checks.find((result) => result.command === command),
  }))
}
