import type { Command } from 'commander'
import type { Expert } from '../../protocol/features/experts/index.ts'
import type { Shell } from '../shell/shell.ts'
import { table, when } from '../shell/wording.ts'

export function addExpertCommands(program: Command, shell: Shell): void {
  program
    .command('experts')
    .description("show who is asked under a tag, in order, and the decisions behind each one's standing")
    .argument('[tag]', 'without one, list all subscriptions')
    .action(async (tag?: string) => {
      const none = (what: string) =>
        `Nobody subscribes to ${what}. Start with \`bullpen subscribe ${tag ?? 'TAG'} --member NAME\`.`
      if (tag) return shell.show('experts.list', { tag }, (all) => all.map(showExpert).join('\n') || none(tag))
      const all = await shell.call('tags.list', {})
      const rows = all.map((one) => [one.tag, one.member])
      shell.result(all, () => table(['TAG', 'MEMBER'], rows, none('any tag')))
    })

  for (const [verb, description, outcome] of [
    ['subscribe', 'take the questions that are asked with `send --tag`', 'now takes'],
    ['unsubscribe', 'stop taking them', 'no longer takes'],
  ] as const) {
    program
      .command(verb)
      .description(description)
      .argument('<tag>')
      .option('--member <name>', 'for this member instead')
      .action(async (tag: string, flags: { member?: string }) => {
        const result = await shell.call(`tags.${verb}`, { tag, ...flags })
        shell.result(result, () => `${result.member} ${outcome} questions under "${result.tag}".`)
      })
  }

  program
    .command('pass')
    .description('pass a question that came to you under a tag on to the next subscriber')
    .argument('<message>', 'a message id')
    .action((message: string) =>
      shell.show('tags.pass', { message }, ({ next }) =>
        next ? `Passed on to ${next.member}.` : 'Passed. Nobody else is asked.',
      ),
    )
}

function showExpert({ name, standing, subscribed, availability, evidence }: Expert): string {
  const lines = evidence.map(({ threadId, title, messageId, decidedBy, decidedAt, status }) => {
    return `    ${status}: ${threadId} "${title}", ${messageId}, decided by ${decidedBy}, ${when(decidedAt)}`
  })
  return [`${name}: standing ${standing}, ${subscribed ? availability : 'not subscribed'}`, ...lines].join('\n')
}
