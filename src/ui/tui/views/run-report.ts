import { count } from '../../../lib/text.ts'
import { verdictOf } from '../../../protocol/features/runs/check-wording.ts'
import type { CheckResult, Evidence } from '../../../protocol/features/runs/evidence.ts'
import type { PlanStep, Review, Run, RunRole } from '../../../protocol/features/runs/run.ts'
import { formatCost, formatTokens } from '../../../protocol/features/spend/wording.ts'
import { runStatus } from '../../model/work/runs.ts'
import { toned } from '../marks.ts'
import { bold, dim, type Line, type Span, span, tinted } from '../text/line.ts'
import { markdown, verbatim } from '../text/markdown.ts'
import { hanging, item, wrap } from '../text/wrap.ts'

const OUTPUT_ROWS = 8
const STEPS: Record<PlanStep['status'], Span> = {
  completed: tinted('green', '✓ '),
  in_progress: tinted('cyan', '● '),
  pending: dim('○ '),
}
const WARNING = tinted('yellow', '! ')

export function statusOf(run: Run): Span {
  const { words, tone } = runStatus(run)
  return toned(tone, words)
}

/** A run from top to bottom: where it stands, its plan, its checks, its changes and what the supervisor said. */
export function reportLines(run: Run, width: number): Line[] {
  const { goal, detail, waitingFor, warnings, handoff, evidence, decisions } = run
  const section = (title: string, lines: Line[]) => (lines.length > 0 ? [[], [bold(title)], ...lines] : [])
  const warned = (texts: string[]) => texts.flatMap((text) => item([WARNING], [span(text)], width))
  const concerns = evidence?.concerns.map(({ text }) => text) ?? []
  const reviews = decisions.toReversed().flatMap((review) => decision(review, width))
  return [
    ...markdown(goal, width),
    ...wrap([dim(facts(run))], width),
    ...item([dim('→ ')], [span(detail), tinted('yellow', waitingFor ? ` Waiting for: ${waitingFor}` : '')], width),
    ...warned(warnings),
    ...section('Plan', [
      ...(handoff?.plan ?? []).flatMap(({ step, status }) => item([STEPS[status]], [span(step)], width)),
      ...warned(handoff?.unresolved ?? []),
    ]),
    ...section(evidence || !run.baseline?.length ? 'Checks' : 'Checks, before the first turn', checks(run, width)),
    ...section('Changes', evidence ? [...changes(evidence, width), ...warned(concerns)] : []),
    ...section('Supervisor', reviews),
  ]
}

function facts({ turns, settings, usage, workspace }: Run): string {
  const role = ({ harness, model }: RunRole) => [harness, model].filter(Boolean).join(' ')
  const tokens = usage.inputTokens + usage.outputTokens + usage.cacheReadTokens + usage.cacheWriteTokens
  return [
    `${turns} of ${settings.maxTurns} turns used`,
    `worker ${role(settings.worker)}`,
    `supervisor ${role(settings.supervisor)}`,
    tokens > 0 && `${formatTokens(tokens)} tokens`,
    usage.costUsd && formatCost(usage.costUsd),
    workspace?.branch,
  ]
    .filter(Boolean)
    .join(' · ')
}

function checks({ evidence, baseline, settings }: Run, width: number): Line[] {
  if (settings.checks.length === 0)
    return item([WARNING], [span('There are none, so nothing can verify this run.')], width)
  const results = evidence?.checks ?? baseline
  if (!results) return settings.checks.flatMap((command) => item([STEPS.pending], [span(command)], width))
  return results.flatMap((result) => check(result, width))
}

function check(result: CheckResult, width: number): Line[] {
  const { command, exitCode, durationMs, output, tree } = result
  const mark = exitCode === 0 ? STEPS.completed : tinted('red', '✗ ')
  const note = ` ${verdictOf(result)} in ${(durationMs / 1000).toFixed(1)} s, on tree ${tree.slice(0, 7)}`
  const tail = exitCode === 0 || !output ? [] : verbatim(output.slice(-2000).toWellFormed(), width - 2, 'text')
  return [...item([mark], [span(command), dim(note)], width), ...hanging([span('  ')], tail.slice(-OUTPUT_ROWS))]
}

function changes({ changes: { files, total } }: Evidence, width: number): Line[] {
  const lines = files.flatMap(({ path, kind, added, removed }) => {
    const sizes = [tinted('green', ` +${added}`), tinted('red', ` -${removed}`)]
    return item([span('  ')], [span(path), ...sizes, dim(kind === 'modified' ? '' : ` ${kind}`)], width)
  })
  return total > files.length ? [...lines, [dim(`  and ${count(total - files.length, 'more file')}`)]] : lines
}

function decision({ turn, action, rationale, nextInstruction, overruled }: Review, width: number): Line[] {
  const indented = (marker: Span, text: string) => item([span('  '), marker], [span(text)], width)
  return [
    ...item(
      [dim(`${turn} `)],
      [span(action, { color: action === 'complete' ? 'green' : 'cyan' }), span(` ${rationale}`)],
      width,
    ),
    ...(nextInstruction ? indented(dim('→ '), nextInstruction) : []),
    ...overruled.flatMap((why) => indented(WARNING, `Overruled by the gate: ${why}`)),
  ]
}
