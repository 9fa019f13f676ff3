import { short } from '../../forges/rules.ts'
import type { MilestoneSetup } from '../../protocol/features/milestones/milestone.ts'
import { milestoneNames } from '../../protocol/features/milestones/names.ts'
import type { Notice } from '../../protocol/features/workflows/workflow.ts'
import { titleOf } from './board.ts'
import { isFinal } from './machine.ts'
import type { IssueEvent, IssueState, MilestoneEvent, MilestoneState, Survey } from './state.ts'

/** What people are told of a change of state. The thread has the outline, and each issue's channel the rest. */
export function noticesOf(
  setup: MilestoneSetup,
  before: MilestoneState,
  event: MilestoneEvent,
  after: MilestoneState,
): Notice[] {
  const ofIssues = after.issues.flatMap((issue) => {
    const was = before.issues.find(({ number }) => number === issue.number)
    if (was?.serial === issue.serial || isFinal(after.halt)) return []
    return ofIssue(setup, issue, event.type === 'issue' && event.number === issue.number ? event.event : undefined)
  })
  const text = ofMilestone(before, event, after)
  return text ? [...ofIssues, { text }] : ofIssues
}

function ofMilestone(before: MilestoneState, event: MilestoneEvent, { halt }: MilestoneState): string | undefined {
  if (event.type === 'proposed') return 'The plan waits for approval. `bullpen approvals` shows it.'
  if (event.type === 'answered' && event.allowed) return `${event.by} approved the plan.`
  if (event.type === 'surveyed') return [...event.edited.map(ofEdit), ...event.words].join('\n')
  if (event.type === 'closed') return event.words
  if (event.type === 'resume' && before.halt && !halt) return 'The milestone goes on.'
  if (event.type !== 'halted' || !halt) return undefined
  const said = halt.status === 'completed' || halt.status === 'blocked' ? `The milestone is ${halt.status}. ` : ''
  const flag = halt.status === 'blocked' && halt.by === 'budget' ? ' --budget AMOUNT' : ''
  const howTo = !isFinal(halt) && `\`bullpen milestone resume${flag}\` goes on with it.`
  return [`${said}${halt.detail.replace(/\.?$/, '.')}`, event.words, howTo].filter(Boolean).join(' ')
}

function ofEdit({ number, isTaken }: Survey['edited'][number]): string {
  return `#${number} was edited. ${isTaken ? 'The work follows its new text.' : 'The work keeps to the text that was approved.'}`
}

function ofIssue(setup: MilestoneSetup, issue: IssueState, event: IssueEvent | undefined): Notice[] {
  const { number, stage, pull, pushed } = issue
  const names = milestoneNames(setup)
  const name = `#${number} (${titleOf(setup, issue, 80)})`
  const here = (text: string, details = ''): Notice[] =>
    issue.workspace ? [{ in: names.channel(number), text, ...(details && { details }) }] : []
  const both = (text: string, details = '') => [...here(text, details), { text }]
  const request = pull && `pull request ${pull.number}${pull.url ? ` (${pull.url})` : ''}`

  if (event?.type === 'set-up') {
    const taken = request ? ` It takes up ${request}.` : ''
    return [
      { text: `${name} has begun, in ${names.channel(number)}.${taken}` },
      ...here(
        `${name} is on the branch ${issue.workspace?.branch ?? names.branch(number)}, in ${issue.workspace?.root}.${taken}`,
      ),
    ]
  }
  if (event?.type === 'gated') return here(event.words)
  if (event?.type === 'published') return here(`Pushed ${short(pushed ?? '')} to ${request}.`)
  if (event?.type === 'readied' && event.warnings.length > 0) return here(event.warnings.join(' '))
  if (event?.type === 'left') {
    const outcome = stage.at === 'dropped' ? `is dropped: ${stage.reason}` : `is merged into ${setup.base}`
    return both(`${name} ${outcome}. ${event.words}`.trim())
  }
  if (stage.at === 'admit')
    return [{ text: `${name} waits for a person to take it in. \`bullpen approvals\` shows it.` }]
  if (stage.at === 'approval')
    return both(
      `${name} waits for a person to approve ${request}, at ${short(pushed ?? '')}. \`bullpen approvals\` shows it.`,
    )
  if (stage.at === 'help')
    return both(
      `${name} needs a person: ${stage.trouble.reason}. \`bullpen approvals\` shows it.`,
      stage.trouble.details,
    )
  if ((stage.at === 'implement' || stage.at === 'plan') && stage.setback && event?.type !== 'advised')
    return here(`Back to the worker: ${stage.setback.reason}.`, event?.type === 'judged' ? '' : stage.setback.details)
  return []
}
