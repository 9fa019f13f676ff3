import type { Question } from '../../protocol/approval.ts'
import { JUDGEMENT_ANSWERS } from '../../protocol/judgement-wording.ts'
import { oneLine } from '../../protocol/text.ts'
import { type JoinedApproval, judgementOf, questionsOf } from './records.ts'

const SHOWN_CHARACTERS = 4000

/** The message that carries a request, in the voice of the agent that asks. */
export function requestText(approval: JoinedApproval): string {
  const { id, tool, detail } = approval
  const questions = questionsOf(approval)
  if (questions) {
    const example = questions.map(({ multiSelect }) => (multiSelect ? '1,2' : '1')).join('; ')
    const howTo = `Answer "${id} ${example}", with your own words in place of a number if you like, or "n ${id}" to decline.`
    return [`Question ${id}:`, ...questions.map(questionText), howTo].join('\n')
  }
  const hidden = detail.length - SHOWN_CHARACTERS
  const judgement = judgementOf(approval)
  const answers = judgement && JUDGEMENT_ANSWERS[judgement]
  return [
    `Approval ${id}: ${judgement ? approval.summary : `may I use ${tool}?`}`,
    fenced(detail.slice(0, SHOWN_CHARACTERS).toWellFormed()),
    ...(hidden > 0 ? [`${hidden} more characters are not shown here. \`bullpen approvals\` has all of it.`] : []),
    answers
      ? `Answer "y ${id}" to ${answers.yes}, or "n ${id} REASON" to ${answers.no}.`
      : `Answer "y ${id}" or "n ${id} REASON". "always ${id}" also allows the same again.`,
  ].join('\n')
}

function questionText({ question, options, multiSelect }: Question): string {
  const lines = options.map(({ label, description }, index) => {
    return `  ${index + 1}. ${oneLine(description ? `${label}: ${description}` : label, 300)}`
  })
  return [`${question}${multiSelect ? ' (any of these)' : ''}`, ...lines].join('\n')
}

/** The fence is longer than any inside, so the command cannot end it. */
function fenced(text: string): string {
  const fence = '`'.repeat(Math.max(2, ...(text.match(/`+/g) ?? []).map((run) => run.length)) + 1)
  return `${fence}\n${text}\n${fence}`
}

export function outcomeText({ id, state, decider, reason, answers }: JoinedApproval): string {
  const by = decider ? ` by ${decider}` : ''
  if (answers)
    return `Question ${id} was answered${by}: ${oneLine((JSON.parse(answers) as string[][]).join('; '), 300)}`
  return `Approval ${id} was ${state}${by}${reason ? `: ${oneLine(reason, 300)}` : '.'}`
}
