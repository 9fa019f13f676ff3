import type { IssueStage, Milestone, MilestoneStatus } from '../../../protocol/features/milestones/milestone.ts'
import type { Query } from '../live.ts'
import { type Tone, WHILE_AT_WORK } from './runs.ts'

export type Issue = Milestone['issues'][number]

export const MILESTONE_TONES: Record<MilestoneStatus, Tone> = {
  planning: 'busy',
  working: 'busy',
  paused: 'plain',
  blocked: 'bad',
  completed: 'good',
  stopped: 'plain',
}

export const ISSUE_TONES: Record<IssueStage, Tone> = {
  queued: 'plain',
  planning: 'busy',
  coding: 'busy',
  checking: 'busy',
  review: 'busy',
  approval: 'needs',
  merging: 'busy',
  stuck: 'bad',
  merged: 'good',
  dropped: 'plain',
}

/** Newest first. */
export function latestMilestones(): Query<Milestone[]> {
  return { ...WHILE_AT_WORK, load: (client, _, signal) => client.call('milestones.list', {}, signal) }
}

export function milestoneWithId(id: string): Query<Milestone> {
  return { ...WHILE_AT_WORK, load: (client, _, signal) => client.call('milestones.get', { id }, signal) }
}

export function isOver({ status }: Milestone): boolean {
  return status === 'completed' || status === 'stopped'
}

/** A dropped issue counts towards neither number. */
export function issueProgress({ issues }: Milestone): { merged: number; wanted: number } {
  const wanted = issues.filter(({ stage }) => stage !== 'dropped')
  return { merged: wanted.filter(({ stage }) => stage === 'merged').length, wanted: wanted.length }
}
