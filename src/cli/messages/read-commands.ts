import type { Command } from 'commander'
import { addressOf, seqOf } from '../../protocol/core/address.ts'
import type { Input } from '../../protocol/operations.ts'
import { interruption, limitOption } from '../shell/input.ts'
import { type Shell, UsageError } from '../shell/shell.ts'
import { showMessage, showMessages } from '../shell/wording.ts'

type ReadFlags = Omit<Input<'messages.list'>, 'in'> & { follow?: boolean }

export function addReadCommands(program: Command, shell: Shell): void {
  program
    .command('read')
    .description('read a conversation, oldest first')
    .argument('<from>', "'#channel', @member, a thread id, or @agent,@agent")
    .addOption(limitOption('messages', 50))
    .option('--after <message>', 'start after this message')
    .option('--before <message>', 'end before this message')
    .option('--unread', 'start after the last message that you read')
    .option('--peek', 'mark nothing as read')
    .option('-f, --follow', 'keep printing new messages')
    .action(async (from: string, { follow, ...flags }: ReadFlags) => {
      if (follow) return keepReading(shell, from, flags)
      await shell.show('messages.list', { in: from, ...flags }, (all) => showMessages(all, 'No messages.'))
    })

  program
    .command('inbox')
    .description('list the messages that wait for you')
    .option('--member <name>', "an agent's inbox instead")
    .addOption(limitOption('deliveries', 100))
    .option('--after <delivery>', 'start after this delivery')
    .action(async (flags: { member?: string; limit?: number; after?: string }) => {
      const inbox = await shell.call('inbox.list', flags)
      const shown = inbox.map(({ message, state, reason }) => `${showMessage(message)}\n    (${state}; ${reason})`)
      shell.result(inbox, () => shown.join('\n') || 'The inbox is empty.')
      const [first] = inbox
      if (!first || shell.json || flags.member) return
      shell.say(
        `\nReading a conversation clears its messages: bullpen read '${addressOf(first.message, first.member)}'`,
      )
    })

  program
    .command('search')
    .description('find messages that hold all the words, newest first')
    .argument('<words...>')
    .option('--in <conversation>', "only in this '#channel', @member or thread")
    .option('--author <name>', 'only by this member')
    .addOption(limitOption('messages', 20))
    .action(async (words: string[], flags: { in?: string; author?: string; limit?: number }) => {
      const found = await shell.call('messages.search', { query: words.join(' '), ...flags })
      shell.result(found, (all) => showMessages(all, 'Nothing found.'))
    })
}

async function keepReading(shell: Shell, from: string, flags: Omit<ReadFlags, 'follow'>): Promise<void> {
  if (shell.json) throw new UsageError('--follow never ends, so it cannot give one JSON value.', 'Use GET /v1/events.')
  const client = await shell.client()
  const signal = interruption()
  const { seq } = await client.call('hub.info', {})
  let last = `m${seq}`
  const print = async (page: typeof flags) => {
    for (const message of await client.persist('messages.list', { in: from, ...page }, signal)) {
      shell.say(showMessage(message))
      last = message.id
    }
  }
  await print(flags)
  const printNew = async () => {
    let before: string
    do {
      before = last
      await print({ after: last, peek: flags.peek, limit: 1000 })
    } while (last !== before)
  }
  const onExpired = () => {
    shell.note('The events since you were last connected have been pruned. Reading what you missed.')
    return printNew()
  }
  for await (const event of client.events({ after: seq, signal, onExpired })) {
    if (event.type === 'message.posted') await print({ after: last, peek: flags.peek, limit: 1000 })
    if (event.type !== 'message.edited' && event.type !== 'message.deleted') continue
    const around = { after: `m${seqOf(event.message.id) - 1}`, limit: 1, peek: true }
    const [revised] = await client.persist('messages.list', { in: from, ...around }, signal)
    if (revised?.id === event.message.id) shell.say(showMessage(revised))
  }
}
