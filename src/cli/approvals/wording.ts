import type { Approval } from '../../protocol/features/approvals/approval.ts'
import { areHosts } from '../../protocol/features/grants/kinds.ts'
import { grantEffect, grantWarnings } from '../../protocol/features/grants/wording.ts'
import { indent, when } from '../shell/wording.ts'

export function showApproval(approval: Approval): string {
  const { id, agent, tool, summary, createdAt, state, decidedBy, detail, questions, judgement, offer, root } = approval
  const wants = judgement || offer ? `asks: ${summary}` : questions ? 'has a question' : `asks to use ${tool}`
  const heading = `${id}  ${when(createdAt)}  ${agent} ${wants}`
  const asked = questions?.flatMap(({ question, options }) => [
    question,
    ...options.map(({ label }, at) => `  ${at + 1}. ${label}`),
  ])
  const howTo = `bullpen ${questions ? `answer ${id} NUMBER` : `approve ${id}`}, or bullpen deny ${id} [REASON]`
  const choices = root ? grantAnswers(approval).join('\n') : howTo
  const last = state === 'open' ? choices : `${state}${decidedBy ? ` by ${decidedBy}` : ''}`
  return [heading, indent(asked?.join('\n') ?? detail), last].join('\n')
}

/** What each answer to a request with grants does. */
function grantAnswers({ id, grants, root, offer }: Approval): string[] {
  return [
    ...(offer ? [] : [`bullpen approve ${id} allows it this once.`]),
    `bullpen approve ${id}${offer ? '' : ' --always'} lets ${grantEffect(grants, root)}.`,
    ...grantWarnings(grants),
    ...(areHosts(grants) ? [`bullpen approve ${id} --everywhere does that for every project.`] : []),
    `bullpen deny ${id} [REASON] refuses${offer ? ', and you are not asked again' : ''}.`,
  ]
}
