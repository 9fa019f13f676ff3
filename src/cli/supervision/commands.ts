import { Argument, type Command } from 'commander'
import { oneLine } from '../../lib/text.ts'
import { BullpenError } from '../../protocol/core/errors.ts'
import { isNamed } from '../../protocol/core/names.ts'
import type { Escalation, EscalationAction } from '../../protocol/features/escalations/index.ts'
import type { Finding, Vitals } from '../../protocol/features/supervision/supervision.ts'
import type { Input } from '../../protocol/operations.ts'
import { limitOption } from '../shell/input.ts'
import type { Shell } from '../shell/shell.ts'
import { indent, table, when } from '../shell/wording.ts'

export function addSupervisionCommands(program: Command, shell: Shell): void {
  program
    .command('interrupt')
    .description("end an agent's running turn and drop its messages; the agent stays ready")
    .argument('<name>')
    .action(async (name: string) => {
      shell.result(
        await shell.during(`Interrupting ${name}`, shell.call('agents.interrupt', { name })),
        ({ name, interrupted }) =>
          interrupted ? `Interrupted ${name}. That work is not delivered again.` : `${name} was not in a turn.`,
      )
    })

  program
    .command('abort')
    .description('drop the work that an agent got stuck on, and end its pause')
    .argument('<name>')
    .action(async (name: string) => {
      const open = await shell.call('escalations.list', {})
      const stuck = open.find(({ kind, agent }) => kind === 'stuck' && isNamed(agent ?? '', name))
      if (!stuck)
        throw new BullpenError(
          'not_found',
          `No agent named "${name}" is stuck.`,
          '`bullpen interrupt` ends a running turn.',
        )
      await shell.show('escalations.resolve', { id: stuck.id, action: 'abort' }, showResolved)
    })

  program
    .command('whisper')
    .description("say something privately into an agent's running turn, or else its next")
    .argument('<name>')
    .argument('<text...>')
    .action(async (name: string, words: string[]) => {
      const finding = await shell.call('supervision.whisper', { name, text: words.join(' ') })
      shell.result(
        finding,
        () => `${finding.agent} will hear that in its running turn, or else at the start of its next.`,
      )
    })

  program
    .command('supervise')
    .description('show how agents are supervised and what was found, or change it for one')
    .argument('[name]')
    .addArgument(new Argument('[mode]', '`on` is the rules and a model').choices(['on', 'rules', 'off', 'default']))
    .addOption(limitOption('findings', 20))
    .action(
      async (
        name: string | undefined,
        mode: Input<'supervision.set'>['mode'] | undefined,
        { limit }: { limit?: number },
      ) => {
        if (name && mode) return shell.show('supervision.set', { name, mode }, (one) => showVitals([one]))
        const findings = await shell.call('supervision.findings', { agent: name, limit })
        const all = await shell.call('agents.vitals', {})
        const agents = all.filter((agent) => !name || isNamed(agent.name, name))
        shell.result({ agents, findings }, () => `${showVitals(agents)}\n\n${showFindings(findings)}`)
      },
    )

  program
    .command('escalations')
    .description('list what is holding work up: stuck agents, budgets, quotas and sign-ins')
    .action(() => shell.show('escalations.list', {}, (all) => all.map(showEscalation).join('\n\n') || 'None.'))

  program
    .command('resolve')
    .description('end an escalation')
    .argument('<id>')
    .addArgument(new Argument('<action>').choices(['resume', 'abort', 'raise', 'lift']))
    .argument('[advice...]', 'whispered to a stuck agent')
    .action((id: string, action: EscalationAction, words: string[]) =>
      shell.show('escalations.resolve', { id, action, note: words.join(' ') || undefined }, showResolved),
    )
}

function showVitals(agents: Vitals[]): string {
  const rows = agents.map(({ name, supervision: { mode, state, strikes } }) => [name, mode, state, strikes])
  return table(['NAME', 'SUPERVISION', 'STATE', 'WHISPERS'], rows, 'No agents.')
}

function showFindings(findings: Finding[]): string {
  const rows = findings.map(({ at, agent, source, verdict, action, heard, text }) => {
    const outcome = action === 'whisper' && !heard ? 'whisper, not heard yet' : action
    return [when(at), agent, source, verdict, outcome, oneLine(text, 200)]
  })
  return table(['WHEN', 'AGENT', 'BY', 'VERDICT', 'LED TO', 'WHAT'], rows, 'Nothing has been found.')
}

function showEscalation({ id, kind, agent, reason, actions, createdAt }: Escalation): string {
  const heading = {
    stuck: `${agent} is stuck`,
    budget: 'a budget holds messages',
    quota: `a quota holds ${agent}'s account`,
    'sign-in': `${agent}'s sign-in needs you`,
    plan: `${agent}'s plan has run over into paid credits`,
    share: "the team's share of a plan is used up",
  }[kind]
  const howTo = actions.map((action) => `bullpen resolve ${id} ${action}`).join(', or ')
  return [`${id}  ${when(createdAt)}  ${heading}`, indent(reason), howTo].join('\n')
}

function showResolved({ id, resolution }: Escalation): string {
  return `${id} is over: ${resolution}.`
}
