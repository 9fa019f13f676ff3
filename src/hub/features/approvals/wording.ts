import { oneLine } from '../../../lib/text.ts'
import type { Question } from '../../../protocol/features/approvals/approval.ts'
import { JUDGEMENT_ANSWERS } from '../../../protocol/features/approvals/wording.ts'
import { areHosts } from '../../../protocol/features/grants/kinds.ts'
import { grantEffect, grantWarnings } from '../../../protocol/features/grants/wording.ts'
import { grantsOf, isOffer, type JoinedApproval, judgementOf, questionsOf } from './records.ts'

const SHOWN_CHARACTERS = 4000

/** The message that carries a request, in the voice of the agent that asks. */
export function requestText(approval: JoinedApproval): string {
  const { id, detail } = approval
  const questions = questionsOf(approval)
  if (questions) {
    const example = questions.map(({ multiSelect }) => (multiSelect ? '1,2' : '1')).join('; ')
    const howTo = `Answer "${id} ${example}", with your own words in place of a number if you like, or "n ${id}" to decline.`
    return [`Question ${id}:`, ...questions.map(questionText), howTo].join('\n')
  }
  const hidden = detail.length - SHOWN_CHARACTERS
  return [
    `Approval ${id}: ${heading(approval)}`,
    fenced(detail.slice(0, SHOWN_CHARACTERS).toWellFormed()),
    ...(hidden > 0 ? [`${hidden} more characters are not shown here. \`bullpen approvals\` has all of it.`] : []),
    ...howToAnswer(approval),
  ].join('\n')
}

function heading(approval: JoinedApproval): string {
  if (isOffer(approval)) return 'will you give a project more access?'
  return judgementOf(approval) ? approval.summary : `may I use ${approval.tool}?`
}

function howToAnswer(approval: JoinedApproval): string[] {
  const { id, root } = approval
  const judgement = judgementOf(approval)
  if (judgement) {
    const { yes, no } = JUDGEMENT_ANSWERS[judgement]
    return [`Answer "y ${id}" to ${yes}, or "n ${id} REASON" to ${no}.`]
  }
  const grants = grantsOf(approval)
  if (grants.length === 0) return [`Answer "y ${id}" or "n ${id} REASON". "always ${id}" also allows the same again.`]

  const effect = [
    `"${isOffer(approval) ? 'y' : 'always'} ${id}" lets ${grantEffect(grants, root, inlineCode)}.`,
    ...grantWarnings(grants),
    ...(areHosts(grants) ? [`"always ${id} everywhere" does that for every project.`] : []),
  ]
  if (isOffer(approval)) return [...effect, `"n ${id}" refuses, and you are not asked again.`]
  return [`Answer "y ${id}" to allow it this once, or "n ${id} REASON".`, ...effect]
}

function questionText({ question, options, multiSelect }: Question): string {
  const lines = options.map(({ label, description }, index) => {
    return `  ${index + 1}. ${oneLine(description ? `${label}: ${description}` : label, 300)}`
  })
  return [`${question}${multiSelect ? ' (any of these)' : ''}`, ...lines].join('\n')
}

/** The fence is longer than any inside, so the command cannot end it. */
function fenced(text: string): string {
  const fence = '`'.repeat(Math.max(2, longestTicks(text)) + 1)
  return `${fence}\n${text}\n${fence}`
}

function inlineCode(text: string): string {
  const ticks = '`'.repeat(longestTicks(text) + 1)
  return ticks.length > 1 ? `${ticks} ${text} ${ticks}` : `\`${text}\``
}

function longestTicks(text: string): number {
  return Math.max(0, ...(text.match(/`+/g) ?? []).map((run) => run.length))
}

export function outcomeText({ id, state, decider, reason, answers }: JoinedApproval): string {
  const by = decider ? ` by ${decider}` : ''
  if (answers)
    return `Question ${id} was answered${by}: ${oneLine((JSON.parse(answers) as string[][]).join('; '), 300)}`
  return `Approval ${id} was ${state}${by}${reason ? `: ${oneLine(reason, 300)}` : '.'}`
}
