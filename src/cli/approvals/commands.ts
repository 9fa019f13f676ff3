import type { Command } from 'commander'
import type { Approval } from '../../protocol/features/approvals/approval.ts'
import { grantEffect, grantWarnings } from '../../protocol/features/grants/wording.ts'
import type { Input } from '../../protocol/operations.ts'
import type { Shell } from '../shell/shell.ts'
import { showApproval } from './wording.ts'

export function addApprovalCommands(program: Command, shell: Shell): void {
  program
    .command('approvals')
    .description('list what agents are asking permission for, and their questions')
    .option('--closed', 'the latest answered ones instead')
    .action(({ closed }: { closed?: boolean }) =>
      shell.show('approvals.list', { closed }, (all) => all.map(showApproval).join('\n\n') || 'None.'),
    )

  const answer = async (input: Input<'approvals.answer'>) => {
    await shell.show('approvals.answer', input, (approval) => showAnswered(approval, input))
  }
  const command = (name: string, description: string) => program.command(name).description(description).argument('<id>')

  command('approve', 'allow a request')
    .argument('[reason...]')
    .option('--always', 'also store its grants for the project; with none, allow this agent the same again')
    .option('--everywhere', 'also allow its hosts for every project')
    .action((id: string, words: string[], lasting: { always?: boolean; everywhere?: boolean }) =>
      answer({ id, allow: true, ...lasting, reason: words.join(' ') }),
    )

  command('deny', 'refuse a request; the agent sees the reason')
    .argument('[reason...]')
    .action((id: string, words: string[]) => answer({ id, allow: false, reason: words.join(' ') }))

  command('answer', "answer a harness's question")
    .argument('<answer...>', 'option numbers such as 1,3, or your own words; ";" between questions')
    .action((id: string, words: string[]) => answer({ id, allow: true, answer: words.join(' ') }))
}

function showAnswered(approval: Approval, { allow, always, everywhere }: Input<'approvals.answer'>): string {
  const { id, state, agent, summary, answers, grants, root, offer } = approval
  if (state === 'open') return `Your own permissions do not allow that, so ${id} has gone to an owner.`
  if (answers) return `Answered ${agent}: ${answers.join('; ')}`
  if (offer && !allow) return `Denied ${id}. If you change your mind, use \`bullpen grant add\`.`
  const outcome = offer ? [] : [`${allow ? 'Allowed' : 'Denied'} for ${agent}: ${summary}`]
  if (!(root && (offer || always || everywhere))) return outcome.join()
  const effect = `This lets ${grantEffect(grants, everywhere ? null : root)}.`
  return [...outcome, effect, ...grantWarnings(grants)].join('\n')
}
