import type { Command } from 'commander'
import type { Approval } from '../../protocol/records.ts'
import type { Shell } from '../shell.ts'
import { indent, when } from '../wording.ts'

export function addApprovalCommands(program: Command, shell: Shell): void {
  program
    .command('approvals')
    .description('list what agents are asking permission for')
    .option('--closed', 'the latest answered ones instead')
    .action(async ({ closed }: { closed?: boolean }) => {
      const approvals = await shell.call('approvals.list', { closed })
      const howTo = closed ? '' : '\n\nAnswer with `bullpen approve ID` or `bullpen deny ID [REASON]`.'
      shell.result(approvals, (all) => (all.length > 0 ? all.map(showApproval).join('\n') + howTo : 'None.'))
    })

  const answer = async (id: string, allow: boolean, reason?: string) => {
    const approval = await shell.call('approvals.answer', { id, allow, reason })
    shell.result(approval, ({ agent, summary }) => `${allow ? 'Allowed' : 'Denied'} for ${agent}: ${summary}`)
  }

  program
    .command('approve')
    .description('allow a request')
    .argument('<id>')
    .action((id: string) => answer(id, true))

  program
    .command('deny')
    .description('refuse a request; the agent sees the reason')
    .argument('<id>')
    .argument('[reason...]')
    .action((id: string, reason: string[]) => answer(id, false, reason.join(' ') || undefined))
}

function showApproval({ id, agent, tool, createdAt, state, decidedBy, detail }: Approval): string {
  const outcome = state === 'open' ? '' : `: ${state}${decidedBy ? ` by ${decidedBy}` : ''}`
  return `${id}  ${when(createdAt)}  ${agent} asks to use ${tool}${outcome}\n${indent(detail)}`
}
