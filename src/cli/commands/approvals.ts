import type { Command } from 'commander'
import type { Approval, ApprovalRule } from '../../protocol/approval.ts'
import type { Input } from '../../protocol/operations/index.ts'
import type { Shell } from '../shell.ts'
import { indent, table, when } from '../wording.ts'

export function addApprovalCommands(program: Command, shell: Shell): void {
  program
    .command('approvals')
    .description('list what agents are asking permission for, and their questions')
    .option('--closed', 'the latest answered ones instead')
    .action(async ({ closed }: { closed?: boolean }) => {
      const approvals = await shell.call('approvals.list', { closed })
      shell.result(approvals, (all) => all.map(showApproval).join('\n\n') || 'None.')
    })

  const answer = async (input: Input<'approvals.answer'>) => {
    shell.result(await shell.call('approvals.answer', input), ({ id, state, agent, summary, answers }) => {
      if (state === 'open') return `Your own permissions do not allow that, so ${id} has gone to an owner.`
      return answers
        ? `Answered ${agent}: ${answers.join('; ')}`
        : `${input.allow ? 'Allowed' : 'Denied'} for ${agent}: ${summary}`
    })
  }
  const command = (name: string, description: string) => program.command(name).description(description).argument('<id>')

  command('approve', 'allow a request')
    .argument('[reason...]')
    .option('--always', 'also allow this agent the same command, or edits to the same files, from now on')
    .action((id: string, words: string[], { always }: { always?: boolean }) =>
      answer({ id, allow: true, always, reason: words.join(' ') }),
    )

  command('deny', 'refuse a request; the agent sees the reason')
    .argument('[reason...]')
    .action((id: string, words: string[]) => answer({ id, allow: false, reason: words.join(' ') }))

  command('answer', "answer a harness's question")
    .argument('<answer...>', 'option numbers such as 1,3, or your own words; ";" between questions')
    .action((id: string, words: string[]) => answer({ id, allow: true, answer: words.join(' ') }))

  const rules = program.command('rule').alias('rules').description('list and remove what "always" has allowed')
  rules
    .command('list', { isDefault: true })
    .description('list the rules')
    .action(async () => shell.result(await shell.call('rules.list', {}), showRules))
  rules
    .command('remove')
    .description('remove a rule')
    .argument('<id>')
    .action(async (id: string) => shell.result(await shell.call('rules.remove', { id }), () => `Removed ${id}.`))
}

function showApproval(approval: Approval): string {
  const { id, agent, tool, summary, createdAt, state, decidedBy, detail, questions, judgement } = approval
  const wants = judgement ? `asks: ${summary}` : questions ? 'has a question' : `asks to use ${tool}`
  const heading = `${id}  ${when(createdAt)}  ${agent} ${wants}`
  const asked = questions?.flatMap(({ question, options }) => [
    question,
    ...options.map(({ label }, at) => `  ${at + 1}. ${label}`),
  ])
  const howTo = `bullpen ${questions ? `answer ${id} NUMBER` : `approve ${id}`}, or bullpen deny ${id} [REASON]`
  const last = state === 'open' ? howTo : `${state}${decidedBy ? ` by ${decidedBy}` : ''}`
  return [heading, indent(asked?.join('\n') ?? detail), last].join('\n')
}

function showRules(rules: ApprovalRule[]): string {
  const rows = rules.map(({ id, agent, tool, createdBy, subject }) => [id, agent, tool, createdBy, subject])
  return table(['RULE', 'AGENT', 'TOOL', 'BY', 'ALLOWS'], rows, 'No rules.')
}
