// What happened while a person was away, put together from the hub's lists. No model is asked.

import type { Client } from '../../client/client.ts'
import { count, oneLine } from '../../lib/text.ts'
import { LIMITS } from '../../protocol/core/limits.ts'
import type { Change } from '../../protocol/features/changes/change.ts'
import type { Milestone } from '../../protocol/features/milestones/milestone.ts'
import { runTitle } from '../../protocol/features/runs/names.ts'
import type { Spend } from '../../protocol/features/spend/spend.ts'
import { describeSpend } from '../../protocol/features/spend/wording.ts'
import type { Query } from './live.ts'
import { on } from './live.ts'
import { loadNeeds } from './need-sources.ts'
import type { Need } from './needs.ts'

/** Something that ended badly. `id` is that of the change, the run or the milestone, or the agent's name. */
export interface Setback {
  kind: 'change' | 'run' | 'milestone' | 'agent'
  id: string
  title: string
  reason: string
}

export interface Recap {
  since: string
  landed: Pick<Change, 'id' | 'title' | 'author' | 'base' | 'commit' | 'verified'>[]
  failed: Setback[]
  waiting: Pick<Need, 'id' | 'kind' | 'from' | 'title' | 'change'>[]
  milestones: (Pick<Milestone, 'id' | 'name' | 'status' | 'detail'> & { summary: string; followUps: string[] })[]
  spent: Spend
}

export function recapSince(since: string): Query<Recap> {
  return {
    staleOn: on('change.changed', 'approval.', 'escalation.', 'agent.failed'),
    async load(client, _, signal) {
      const isRecent = ({ updatedAt }: { updatedAt: string }) => Date.parse(updatedAt) >= Date.parse(since)
      const [{ me }, changes, runs, all, failures, usage] = await Promise.all([
        client.call('hub.info', {}, signal),
        client
          .call('changes.list', { ended: LIMITS.listItems, look: false }, signal)
          .then((found) => found.filter(isRecent)),
        client.call('runs.list', { limit: 200 }, signal),
        client.call('milestones.list', {}, signal),
        client.call('failures.list', { since }, signal),
        client.call('usage.query', { since }, signal),
      ])
      const milestones = all.filter(isRecent)
      const hasFailed = ({ state, checks, workflowId }: Change) =>
        state === 'dropped' || (state === 'open' && !workflowId && Boolean(checks?.failed))
      return {
        since,
        landed: changes
          .filter(({ state }) => state === 'landed')
          .reverse()
          .map(({ id, title, author, base, commit, verified }) => ({ id, title, author, base, commit, verified })),
        failed: [
          ...changes
            .filter(hasFailed)
            .map(({ id, title, state, detail }): Setback => ({ kind: 'change', id, title, reason: detail || state })),
          ...runs
            .filter((run) => isRecent(run) && run.status === 'blocked')
            .map(
              ({ id, goal, detail }): Setback => ({
                kind: 'run',
                id,
                title: runTitle(goal),
                reason: detail,
              }),
            ),
          ...milestones.flatMap(({ id, issues }) =>
            issues
              .filter(({ stage }) => stage === 'stuck')
              .map(
                ({ number, title, detail }): Setback => ({
                  kind: 'milestone',
                  id,
                  title: `#${number} ${title}`,
                  reason: detail,
                }),
              ),
          ),
          ...failures.map(({ agent, text }): Setback => ({ kind: 'agent', id: agent, title: agent, reason: text })),
        ],
        waiting: (await loadNeeds(client, me, signal)).map(({ id, kind, from, title, change }) => ({
          id,
          kind,
          from,
          title,
          change,
        })),
        milestones: milestones.map(({ id, name, status, detail, closing }) => ({
          id,
          name,
          status,
          detail,
          summary: '',
          followUps: [],
          ...closing,
        })),
        spent: usage.total,
      }
    },
  }
}

export function isQuiet({ landed, failed, milestones, spent }: Recap): boolean {
  return landed.length + failed.length + milestones.length + spent.turns === 0
}

/** As lines of plain text. */
export function recapText({ since, landed, failed, waiting, milestones, spent }: Recap): string {
  const section = (title: string, lines: string[]) =>
    lines.length > 0 ? [[title, ...lines.map((line) => `  ${line}`)].join('\n')] : []
  const counts = `${count(landed.length, 'change')} landed, ${failed.length} failed, ${waiting.length} waiting for you`
  return [
    `Since ${new Date(since).toLocaleString()}: ${counts}.`,
    ...section(
      'Waits for you',
      waiting.map(({ id, change, from, title }) => `${change ?? id}  ${from}: ${oneLine(title, 200)}`),
    ),
    ...section(
      'Landed',
      landed.map(
        ({ id, title, author, base, verified }) =>
          `${id}  ${title} (${author}, on ${base}${verified ? '' : ', unverified'})`,
      ),
    ),
    ...section(
      'Failed',
      failed.map(({ id, title, reason }) => `${id}  ${id === title ? '' : `${title}: `}${oneLine(reason, 300)}`),
    ),
    ...milestones.flatMap(({ name, status, detail, summary, followUps }) =>
      section(
        `Milestone ${name}: ${status}`,
        [detail, ...summary.split('\n'), ...followUps.map((title) => `Follow-up: ${title}`)].filter(Boolean),
      ),
    ),
    `Spent: ${describeSpend(spent)}.`,
  ].join('\n\n')
}

const HERE_EVERY_MS = 30_000

/** Tells the hub that the person is here, at most twice a minute. `onBack` hears of an absence in which something happened. */
export function presence(client: Client, onBack: (recap: Recap) => void): () => void {
  let toldAtMs = 0
  const tell = async () => {
    const { awaySince, isBack } = await client.call('visits.mark', {})
    const recap = isBack && (await recapSince(awaySince).load(client, undefined, new AbortController().signal))
    if (recap && !isQuiet(recap)) onBack(recap)
  }
  return () => {
    if (Date.now() - toldAtMs < HERE_EVERY_MS) return
    toldAtMs = Date.now()
    tell().catch(() => undefined)
  }
}
