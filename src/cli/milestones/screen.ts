import { count } from '../../lib/text.ts'
import type { IssueStage, Milestone } from '../../protocol/features/milestones/milestone.ts'
import { fit, span, textOf } from '../../ui/tui/text/line.ts'
import { wrap } from '../../ui/tui/text/wrap.ts'
import { indent } from '../shell/wording.ts'
import { HOW_TO_ANSWER, showIssues, showNeeds, showProgress } from './wording.ts'

interface Size {
  columns: number
  rows: number
}

const FOOT = 'Ctrl-C leaves it running.'
const LAST_SHOWN: IssueStage[] = ['queued', 'dropped', 'merged']
const BLANK_LINES = 3

/** The board within one screen, since what scrolled off its top would be what needs you. */
export function showScreen(milestone: Milestone, size: Size): string {
  // A terminal that does not know its size says 0.
  const [columns, rows] = [size.columns || 80, size.rows || 24]
  const wrapped = (text: string) =>
    wrap([span(text.replace(/\s+/g, ' '))], columns).map((line) => textOf(line).trimEnd())
  const progress = wrapped(showProgress(milestone))
  const howTo = milestone.needs.length > 0 ? wrapped(HOW_TO_ANSWER) : []
  // The cursor rests on a line of its own.
  const height = rows - BLANK_LINES - progress.length - howTo.length - 2
  const asked = showNeeds(milestone).map(indent)
  const needs = asked.length > 0 ? ['Needs you:', ...within(asked, Math.floor(height / 3))] : ['Nothing needs you.']

  const issueHeight = height - needs.length - 1
  const rank = ({ stage }: Milestone['issues'][number]) => LAST_SHOWN.indexOf(stage)
  const { issues } = milestone
  const inOrder = issues.length > issueHeight ? issues.toSorted((a, b) => rank(a) - rank(b)) : issues
  const [header = '', ...lines] = showIssues(inOrder, Math.floor(columns / 4)).split('\n')
  return [...needs, ...howTo, '', ...progress, '', header, ...within(lines, issueHeight), '', FOOT]
    .map((line) => textOf(fit([span(line)], columns)))
    .join('\n')
}

function within(lines: string[], height: number): string[] {
  if (lines.length <= height) return lines
  const shown = lines.slice(0, Math.max(height - 1, 1))
  return [...shown, indent(`${count(lines.length - shown.length, 'more line')}; --once prints all.`)]
}
