import { count, oneLine } from '../../lib/text.ts'
import type { Setback } from '../../protocol/features/changes/change.ts'
import { verdictOf } from '../../protocol/features/runs/check-wording.ts'
import type { CheckResult, Evidence } from '../../protocol/features/runs/evidence.ts'
import { adviceOn, describeChanges } from '../../protocol/features/runs/report.ts'
import type { RunEvent, RunState } from './state.ts'

/** What the run's thread is told of a transition. The agents' own words are there already. */
export function noticesOf(id: string, before: RunState, event: RunEvent, after: RunState): string[] {
  if (before === after) return []
  const isPaused = after.lanesOffUntil > before.lanesOffUntil
  const hasStopped = before.halt !== null && after.halt === null && after.status === before.halt.status
  return [
    ...told(event, after),
    isPaused && `Extra lanes keep failing, so they are off for ${count(after.settings.lanePauseTurns, 'turn')}.`,
    hasStopped && [`The run is ${after.status}.`, after.detail, adviceOn({ id, ...after })].filter(Boolean).join(' '),
  ].filter((text) => text !== false)
}

function told(event: RunEvent, state: RunState): string[] {
  switch (event.type) {
    case 'opened': {
      const { root, branch } = event.workspace
      return [
        [
          branch ? `Working in ${root}, on the branch ${branch}.` : `Working in place, in ${root}.`,
          ...event.warnings,
        ].join(' '),
      ]
    }
    case 'baselined': {
      if (event.checks.length === 0) return ['There are no checks, so the result will be unverified.']
      const changed =
        event.changed.length > 0 ? ` Changed while they ran: ${oneLine(event.changed.join(', '), 400)}.` : ''
      const excused = state.excused.map(
        (command) => ` \`${command}\` fails already, so it is not held against the work.`,
      )
      return [`Baseline: ${results(event.checks)}.${changed}${excused.join('')}`]
    }
    case 'looked':
      return event.theirs.length > 0
        ? [`Changed by someone else, and not counted as the run's work: ${oneLine(event.theirs.join(', '), 400)}.`]
        : []
    case 'fork-failed':
      return [`The extra lanes could not be set up. ${event.error}`]
    case 'lane-ended':
      return 'error' in event.result ? [`Lane ${event.number} failed. ${event.result.error}`] : []
    case 'merged':
      return [
        event.conflicts.length > 0
          ? `The lanes conflict in ${oneLine(event.conflicts.join(', '), 400)}.`
          : 'The lanes merged cleanly.',
      ]
    case 'checked':
      return [
        describeEvidence(event.evidence),
        ...(event.admission && 'setback' in event.admission ? [refused(event.admission)] : []),
      ]
    case 'refused':
      return [refused(event)]
    case 'reviewed': {
      const { action, overruled = [], nextInstruction } = state.decisions.at(-1) ?? {}
      if (overruled.length > 0)
        return [`The supervisor says complete, but the gate stays shut: ${overruled.join('; ')}.`]
      return [
        `The supervisor says ${action}.${nextInstruction && action !== 'complete' ? ` Next: ${nextInstruction}` : ''}`,
      ]
    }
    case 'confirmed':
      return event.changed.length > 0
        ? [`Changed since the checks, which run again: ${oneLine(event.changed.join(', '), 400)}.`]
        : []
    case 'resume':
    case 'revise':
      return [`Going on, with a cap of ${count(event.settings.maxTurns, 'turn')}.`]
    default:
      return []
  }
}

function results(checks: CheckResult[]): string {
  return checks.map((check) => `\`${oneLine(check.command, 200)}\` ${verdictOf(check)}`).join(', ')
}

function describeEvidence({ tree, checks, changes, concerns }: Evidence): string {
  const outcome = checks.length > 0 ? `${results(checks)}` : 'no checks'
  const head = `Tree ${tree.slice(0, 12)} (${describeChanges(changes)}): ${outcome}.`
  return [head, ...concerns.map(({ text }) => text)].join('\n')
}

function refused({ setback }: { setback: Setback }): string {
  return `It cannot be committed yet: ${setback.reason}.\n${setback.details}`.trim()
}
