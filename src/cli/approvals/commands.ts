import type { Command } from 'commander'
import { BullpenError } from '../../protocol/core/errors.ts'
import type { Approval } from '../../protocol/features/approvals/approval.ts'
import { onlyIds } from '../../protocol/features/approvals/ids.ts'
import { grantEffect, grantWarnings } from '../../protocol/features/grants/wording.ts'
import type { Input } from '../../protocol/operations.ts'
import type { Shell } from '../shell/shell.ts'
import { showApproval } from './wording.ts'

const MORE = 'more ids, or a remark for the agent'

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
  const answerEach = async (id: string, words: string[], verdict: Omit<Input<'approvals.answer'>, 'id'>) => {
    const ids = onlyIds([id, ...words].join(' '))
    if (ids.length < 2) return answer({ ...verdict, id: ids[0] ?? id, reason: ids[0] ? '' : words.join(' ') })
    await assertOpen(shell, ids)
    const answered: Approval[] = []
    for (const one of ids) {
      const approval = await shell.call('approvals.answer', { ...verdict, id: one })
      shell.say(showAnswered(approval, { ...verdict, id: one }))
      answered.push(approval)
    }
    if (shell.json) shell.printJson(answered)
  }
  const command = (name: string, description: string) => program.command(name).description(description).argument('<id>')

  command('approve', 'allow a request')
    .argument('[more...]', MORE)
    .option('--always', 'also store its grants for the project; with none, allow this agent the same again')
    .option('--everywhere', 'also allow its hosts for every project')
    .action((id: string, words: string[], lasting: { always?: boolean; everywhere?: boolean }) =>
      answerEach(id, words, { allow: true, ...lasting }),
    )

  command('deny', 'refuse a request; the agent sees the reason')
    .argument('[more...]', MORE)
    .action((id: string, words: string[]) => answerEach(id, words, { allow: false }))

  command('answer', "answer a harness's question")
    .argument('<answer...>', 'option numbers such as 1,3, or your own words; ";" between questions')
    .action((id: string, words: string[]) => answer({ id, allow: true, answer: words.join(' ') }))
}

/** One mistyped id answers none of them. */
async function assertOpen(shell: Shell, ids: string[]): Promise<void> {
  const open = await shell.call('approvals.list', {})
  const unknown = ids.find((id) => !open.some((approval) => approval.id === id))
  if (!unknown) return
  const hint = '`bullpen approvals` lists the open ones. If it was a remark, say it in more words.'
  throw new BullpenError('not_found', `Nothing was answered: no open request has the id "${unknown}".`, hint)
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
