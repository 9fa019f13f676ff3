import type { Command } from 'commander'
import { BullpenError } from '../../protocol/core/errors.ts'
import type { Webhook, WebhookFormat } from '../../protocol/features/webhooks/webhook.ts'
import { askSecret, choiceOption, commaSeparated, textOrStdin } from '../shell/input.ts'
import { type Shell, UsageError } from '../shell/shell.ts'
import { table, when } from '../shell/wording.ts'

export function addWebhookCommands(program: Command, shell: Shell): void {
  const webhooks = program
    .command('webhook')
    .alias('webhooks')
    .description('send alerts to Slack, Discord or a server of yours')

  webhooks
    .command('list', { isDefault: true })
    .description('list the webhooks, with how each is doing')
    .action(() => shell.show('webhooks.list', {}, showWebhooks))

  webhooks
    .command('add')
    .description('add a webhook, and show its signing secret')
    .argument('<name>')
    .argument('[url]', 'leave it out to be asked for it, or to read it from stdin')
    .option('--events <names>', 'alerts or hub events, with commas (default: every alert)', commaSeparated)
    .addOption(choiceOption('--format <format>', 'by default the address decides', ['json', 'slack', 'discord']))
    .action(async (name: string, given: string | undefined, flags: { events?: string[]; format?: WebhookFormat }) => {
      const added = await shell.call('webhooks.add', { name, url: await address(shell, given), ...flags })
      const signing = added.format === 'json' ? ` Its signing secret, shown this once:\n${added.secret}` : ''
      shell.result(added, () => `Added ${added.name}. \`bullpen webhook test ${added.name}\` tries it.${signing}`)
    })

  webhooks
    .command('remove')
    .description('remove a webhook, and what waits to be sent to it')
    .argument('<name>')
    .action((name: string) => shell.show('webhooks.remove', { name }, () => `Removed ${name}.`))

  webhooks
    .command('test')
    .description('send a test to one webhook, or to all')
    .argument('[name]')
    .action(async (given: string | undefined) => {
      const names = given ? [given] : (await shell.call('webhooks.list', {})).map(({ name }) => name)
      if (names.length === 0)
        throw new BullpenError('not_found', 'There is no webhook.', 'Add one: `bullpen webhook add NAME`.')
      const results = await shell.during(
        'Waiting for an answer',
        Promise.all(names.map((name) => shell.call('webhooks.test', { name }))),
      )
      const lines = results.map(({ name, error }) => `${name}: ${error ?? 'delivered'}.`).join('\n')
      if (results.some(({ ok }) => !ok)) throw new BullpenError('unreachable', `A test was not delivered.\n${lines}`)
      shell.result(results, () => lines)
    })

  webhooks
    .command('events')
    .description('list what a webhook can subscribe to')
    .action(async () => {
      const [{ ALERTS }, { publicEvents }] = await Promise.all([
        import('../../protocol/features/webhooks/webhook.ts'),
        import('../../protocol/events.ts'),
      ])
      const names = { alerts: ALERTS, events: publicEvents.map(({ shape }) => shape.type.value).sort() }
      shell.result(
        names,
        ({ alerts, events }) => `Alerts: ${alerts.join(', ')}\n\nEvents of the hub: ${events.join(', ')}`,
      )
    })
}

/** Other users of the machine can read a command line, and the shell keeps it. */
async function address(shell: Shell, given = '-'): Promise<string> {
  if (given === '-') return process.stdin.isTTY ? askSecret('Its address:') : textOrStdin(given)
  const { formatFor } = await import('../../protocol/features/webhooks/webhook.ts')
  const url = URL.canParse(given) ? new URL(given) : undefined
  if (url?.password) throw new UsageError('That address holds a password.', 'Leave it out, and you are asked for it.')
  if (url && formatFor(url) !== 'json')
    shell.warn(["That address is a secret, and is now in your shell's history. Left out, it is asked for."])
  return given
}

function showWebhooks(webhooks: Webhook[]): string {
  const rows = webhooks.map(({ name, origin, format, waiting, lastSentAt }) => [
    name,
    origin,
    format,
    waiting,
    lastSentAt && when(lastSentAt),
  ])
  const details = webhooks.flatMap(({ name, events, lastError }) => [
    `${name} is sent ${events.join(', ')}`,
    ...(lastError ? [`${name} is failing: ${lastError}`] : []),
  ])
  const none = 'No webhooks. Add one with `bullpen webhook add NAME`.'
  return [table(['NAME', 'TO', 'FORMAT', 'WAITING', 'LAST SENT'], rows, none), ...details].join('\n')
}
