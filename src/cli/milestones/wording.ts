import { count, oneLine } from '../../lib/text.ts'
import type { Milestone, MilestonePreview } from '../../protocol/features/milestones/milestone.ts'
import { howToEnd } from '../../protocol/features/runs/report.ts'
import { describeSpend } from '../../protocol/features/spend/wording.ts'
import { indent, table, when } from '../shell/wording.ts'

/** What has been started, opening with what it will need a person for. */
export function showTerms({ name, id, repo, backlog, base, issues, settings, channel, threadId }: Milestone): string {
  const { autoMerge, budget, rounds, parallel, harnesses, checks, permissions } = settings
  const needs = [
    "approving the lead's plan; no issue is begun before that",
    !autoMerge && `approving each pull request before it is merged into ${base}`,
    `any issue that is still stuck after ${count(rounds, 'round')} and the lead's advice, and any merge that is refused`,
    permissions !== 'full' &&
      `whatever a worker or a check needs that the sandbox and the permissions (${permissions}) do not allow`,
    budget && `more budget, once ${budget} is spent`,
  ]
  return [
    `"${name}" will need you for:`,
    ...needs.flatMap((need) => (need ? `  - ${need}` : [])),
    '',
    `Started ${id}: ${count(issues.length, 'issue')} from ${repo ?? backlog}, ${parallel} at a time.`,
    ...(autoMerge ? [`Pull requests are merged into ${base} without asking.`] : []),
    `Workers run on ${harnesses.worker}, and reviewers on ${harnesses.reviewer}. Checks: ${checks.join('; ') || 'none'}.`,
    `It goes on without this terminal, in ${channel} (${threadId}). To watch: \`bullpen milestone status\`.`,
  ].join('\n')
}

export function showPreview({ issues, leftOut, unlisted }: MilestonePreview): string {
  const numberOf = (wanted: string) => `#${issues.find(({ title }) => title === wanted)?.number}`
  const taken = issues.map(({ number, title, dependsOn }) => [
    `#${number}`,
    oneLine(title, 80),
    dependsOn.map(numberOf).join(' '),
  ])
  const others = leftOut.map(({ title, reason }) => [oneLine(title, 50), reason])
  return [
    table(['ISSUE', 'WOULD BE TAKEN', 'AFTER'], taken, 'No issue would be taken.'),
    table(['LEFT OUT', 'WHY'], others, 'Nothing is left out.'),
    ...(unlisted > 0 ? [`${unlisted} more are left out.`] : []),
  ].join('\n\n')
}

export const HOW_TO_ANSWER =
  '`bullpen approvals` shows each in full. Then `bullpen approve ID`, or `bullpen deny ID WORDS`.'

export function showBoard(milestone: Milestone): string {
  const yours = [...showNeeds(milestone), ...(milestone.needs.length > 0 ? [HOW_TO_ANSWER] : [])]
  return [
    yours.length > 0 ? `Needs you:\n${indent(yours.join('\n'))}` : 'Nothing needs you.',
    showProgress(milestone),
    showIssues(milestone.issues),
  ].join('\n\n')
}

const sentence = (text: string) => text.replace(/\.?$/, '.')

export function showNeeds({ blockedBy, detail, needs, waits }: Milestone): string[] {
  const resume = `bullpen milestone resume${blockedBy === 'budget' ? ' --budget AMOUNT' : ''}`
  const stops = waits
    .filter(({ kind }) => kind === 'escalation')
    .map((wait) => `It waits for ${sentence(wait.words)} ${howToEnd(wait)}`)
  const asked = [...new Set(stops), ...needs.map(({ approval, summary }) => `${approval}  ${summary}`)]
  return blockedBy ? [`${sentence(detail)} Then \`${resume}\`.`, ...asked] : asked
}

export function showProgress({ name, id, project, status, detail, usage }: Milestone): string {
  return `${name} (${id}, ${project}) is ${status}. ${sentence(detail)} Spent: ${describeSpend(usage)}.`
}

export function showIssues(issues: Milestone['issues'], titleCharacters = 36): string {
  const rows = issues.map((issue) => [
    `#${issue.number}`,
    oneLine(issue.title, titleCharacters),
    issue.stage,
    issue.pull?.number ?? null,
    issue.usage.turns,
    oneLine(issue.waitingFor ? `Waiting for ${issue.waitingFor}` : issue.detail, 80),
  ])
  return table(['ISSUE', 'TITLE', 'STAGE', 'PR', 'TURNS', 'NOW'], rows, '')
}

export function showList(milestones: Milestone[]): string {
  const rows = milestones.map((milestone) => {
    const { id, name, project, status, issues, createdAt } = milestone
    const merged = issues.filter(({ stage }) => stage === 'merged').length
    return [
      id,
      oneLine(name, 40),
      project,
      status,
      `${merged}/${issues.length}`,
      showNeeds(milestone).length,
      when(createdAt),
    ]
  })
  const none = 'No milestones yet. Start one with `bullpen milestone start NAME`.'
  return table(['ID', 'NAME', 'PROJECT', 'STATUS', 'MERGED', 'NEEDS YOU', 'STARTED'], rows, none)
}
