import { count, oneLine } from '../../../lib/text.ts'
import { describeSpend } from '../spend/wording.ts'
import type { Wait } from '../workflows/wait.ts'
import { verdictOf } from './check-wording.ts'
import type { Changes, CheckResult } from './evidence.ts'
import type { PlanStep, Run, RunRole } from './run.ts'

const MARKS = { completed: '[x]', in_progress: '[~]', pending: '[ ]' }
const LINES_AT_EACH_END = 10

export function planLines(plan: PlanStep[]): string[] {
  return plan.map(({ step, status }) => `${MARKS[status]} ${step}`)
}

export function describeChanges({ total, added, removed }: Changes): string {
  return total === 0 ? 'no changes' : `${count(total, 'file')} changed, +${added} -${removed}`
}

type Standing = Pick<Run, 'status' | 'verified'> & Partial<Pick<Run, 'applied' | 'waitingFor'>>

/** A run's state in a word or two. One that had no checks to pass never reads as plainly completed. */
export function statusOf({ status, verified, applied, waitingFor }: Standing): string {
  if (waitingFor) return 'waiting'
  if (status !== 'completed') return status
  return [status, !verified && 'unverified', applied && 'landed'].filter(Boolean).join(', ')
}

/** The command that ends a wait, if it is for a person to end. */
export function howToEnd({ kind, id }: Wait): string | undefined {
  if (kind === 'escalation') return `\`bullpen escalations\` says how to end ${id}.`
  if (kind !== 'approval') return undefined
  return `\`bullpen approvals\` shows what is asked. Then \`bullpen approve ${id}\` or \`bullpen deny ${id}\`.`
}

/** What a person can do next about a run that has stopped, or that waits for them. */
export function adviceOn(
  run: Pick<Run, 'id' | 'status' | 'blockedBy' | 'turns' | 'workspace'> & Partial<Pick<Run, 'applied' | 'waits'>>,
): string {
  const { id, status, blockedBy, turns, workspace, applied } = run
  const resume = (more = '') => `\`bullpen resume --run ${id}${more}\``
  const howTo = run.waits?.map(howToEnd).find(Boolean)
  if (howTo) return howTo
  if (status === 'completed' && workspace?.branch && !applied) {
    return `The work is on the branch ${workspace.branch}. \`bullpen diff ${id}\` shows it, and \`bullpen land ${id}\` lands it.`
  }
  if (status !== 'blocked' && status !== 'interrupted') return ''
  if (blockedBy === 'turns') return `To go on: ${resume(` --max-turns ${turns * 2}`)}.`
  if (blockedBy === 'budget') return `To go on: ${resume(' --budget AMOUNT')}.`
  if (blockedBy === 'checks') return `Have git ignore those files or stop what writes them, then ${resume()}.`
  if (blockedBy === 'baseline') return `Then ${resume()}. If the goal is to create it, resume as it is.`
  if (blockedBy === 'stall' || blockedBy === 'supervisor')
    return `To go on, say what to do in the run's thread, or ${resume()}.`
  return `To go on: ${resume()}.`
}

function describeRole({ name, harness, model, effort, mode }: RunRole): string {
  const terms = [harness, model ?? 'its default model', effort && `effort ${effort}`, `${mode} mode`]
  return `${name} (${terms.filter(Boolean).join(', ')})`
}

/** A run's settings, as labels and values. */
export function settingsOf({ settings, threadId, channel }: Run): [string, string][] {
  const { checks, checksFrom, isolation, lanes, setupCommand } = settings
  const source = {
    request: '',
    settings: ' (from settings)',
    detected: ` (detected${settings.checksIn ? ` in ${settings.checksIn}` : ''})`,
  }[checksFrom]
  const retries = `${count(settings.retries, 'retry', 'retries')}, ${settings.retrySeconds} s to ${settings.retryMaxSeconds} s apart`
  const setup = setupCommand && (isolation === 'worktree' || lanes !== 'off') ? `; set up by \`${setupCommand}\`` : ''
  return [
    ['Worker', describeRole(settings.worker)],
    ['Supervisor', describeRole(settings.supervisor)],
    [
      'Checks',
      checks.length > 0
        ? `${checks.map((check) => `\`${check}\``).join(', ')}${source}`
        : 'none, so the result will be unverified; give one with --check',
    ],
    [
      'Limits',
      `${count(settings.maxTurns, 'turn')} of up to ${count(settings.turnMinutes, 'minute')}; ${retries}; ${settings.budget ? `budget ${settings.budget}` : 'no budget'}`,
    ],
    ['Permissions', settings.permissions],
    ['Isolation', `${isolation}; lanes ${lanes === 'off' ? lanes : `${lanes}, up to ${settings.laneCount}`}${setup}`],
    ['Thread', `${threadId} in ${channel}`],
  ]
}

export interface ReportSection {
  title: string
  lines: string[]
}

/** What a run has come to, for any medium. Only the sections named as the worker's or supervisor's are a model's words. */
export function reportOf(run: Run): { facts: [string, string][]; sections: ReportSection[] } {
  const { evidence, handoff, baseline, workspace } = run
  const decision = run.decisions.at(-1)
  const before = (command: string) => baseline?.find((check) => check.command === command)
  const isShared = run.others.apart.length + run.others.mixed.length > 0
  const facts: [string, string | false | null | undefined][] = [
    ['Goal', oneLine(run.goal, 400)],
    [run.active ? 'Now' : 'Why', run.detail],
    ['Waiting for', run.waitingFor],
    ['Turns', `${run.turns} of ${run.settings.maxTurns}`],
    ['Usage', describeSpend(run.usage).replace(/, \d+ turns?$/, '')],
    ['Tree', evidence?.tree],
    ['Changes', evidence && describeChanges(evidence.changes)],
    ['In place', isShared && "Edits that others made during the worker's turns may be among its changes."],
    ['Branch', workspace?.branch && `${workspace.branch}${run.applied ? ' (applied)' : ''}`],
  ]
  const files =
    evidence?.changes.files.map(
      ({ kind, path, from, added, removed }) => `${kind} ${from ? `${from} to ` : ''}${path} +${added} -${removed}`,
    ) ?? []
  const unlisted = (evidence?.changes.total ?? 0) - files.length
  const sections = [
    { title: 'Checks', lines: evidence?.checks.flatMap((check) => checkLines(check, before(check.command))) ?? [] },
    { title: 'Failing before the work began, and not held against it', lines: run.excused },
    { title: 'Concerns', lines: evidence?.concerns.map(({ text }) => text) ?? [] },
    { title: 'Files', lines: unlisted > 0 ? [...files, `and ${unlisted} more`] : files },
    { title: 'Changed meanwhile by someone else, and not counted', lines: run.others.apart },
    { title: "Changed by someone else too, which cannot be told from the worker's changes", lines: run.others.mixed },
    { title: "The worker's summary", lines: handoff?.summary ? handoff.summary.split('\n') : [] },
    { title: "The worker's plan", lines: planLines(handoff?.plan ?? []) },
    { title: 'Unresolved', lines: handoff?.unresolved ?? [] },
    {
      title: `The supervisor's last decision`,
      lines: decision ? `${decision.action}: ${decision.rationale}`.split('\n') : [],
    },
    { title: 'Why the gate stayed shut', lines: decision?.overruled ?? [] },
  ]
  return {
    facts: facts.flatMap(([label, value]) => (value ? [[label, value]] : [])),
    sections: sections.filter(({ lines }) => lines.length > 0),
  }
}

function checkLines(check: CheckResult, before: CheckResult | undefined): string[] {
  const now = check.exitCode === 0 ? 'passed (exit 0)' : verdictOf(check)
  const line = `${check.command}: ${now} in ${(check.durationMs / 1000).toFixed(1)} s${before ? `; at the start it ${verdictOf(before)}` : ''}`
  const all = check.exitCode === 0 || check.output === '' ? [] : check.output.split('\n')
  const isLong = all.length > LINES_AT_EACH_END * 2
  const output = isLong ? [...all.slice(0, LINES_AT_EACH_END), '…', ...all.slice(-LINES_AT_EACH_END)] : all
  return [line, ...output.map((text) => `  | ${text}`)]
}

/** Everything that others wrote is escaped or in an indented block, so that it stays text wherever this is pasted. */
export function markdownReport(run: Run): string {
  const { facts, sections } = reportOf(run)
  const escaped = (text: string) => oneLine(text, 4000).replace(/[\\`*_[\]<>|&~@#]/g, '\\$&')
  const block = (lines: string[]) => lines.join('\n').replace(/^/gm, '    ')
  return [
    `# Run ${run.id}: ${statusOf(run)}`,
    facts.map(([label, value]) => `- **${label}**: ${escaped(value)}`).join('\n'),
    ...sections.map(({ title, lines }) => `## ${title}\n\n${block(lines)}`),
  ].join('\n\n')
}
