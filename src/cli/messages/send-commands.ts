import type { Command } from 'commander'
import { INTENTS } from '../../protocol/core/choices.ts'
import { BullpenError } from '../../protocol/core/errors.ts'
import type { Delivery, Message } from '../../protocol/core/records.ts'
import type { Input, Output } from '../../protocol/operations.ts'
import { OfferNotices } from '../approvals/offer-notices.ts'
import { choiceOption, commaSeparated, confirmSecrets, repeated, textOrStdin } from '../shell/input.ts'
import type { Shell } from '../shell/shell.ts'
import { showDeliveries, showMessage } from '../shell/wording.ts'

interface SendFlags extends Omit<Input<'messages.send'>, 'to' | 'text' | 'tags' | 'artifacts'> {
  tag?: string[]
  artifact?: string[]
  attach?: string[]
  wait?: boolean
}

export function addSendCommands(program: Command, shell: Shell): void {
  program
    .command('send')
    .description('send a message; @name in it wakes that member')
    .argument('<to>', "'#channel', @member or a thread id")
    .argument('<text>', 'the message, or - to read it from stdin')
    .addOption(choiceOption('--intent <intent>', 'what is wanted; only a task may change files', INTENTS))
    .option('--title <title>', 'start a thread')
    .option(
      '--tag <tags>',
      "the thread's tags; on a question that names nobody, ask their best subscriber",
      commaSeparated,
    )
    .option('--reply-to <message>', 'the message that this answers')
    .option('--details <text>', 'the long part')
    .option('--action <text>', 'what the reader should do')
    .option('--artifact <path>', 'a path or URL; repeatable', repeated)
    .option('--attach <file>', 'send a file with it; repeatable', repeated)
    .option('--idempotency-key <key>', 'make a repeat of this command post nothing')
    .option('-w, --wait', 'wait for the first answer and print it')
    .action(async (to: string, text: string, { tag, artifact, attach, wait, ...flags }: SendFlags) => {
      // With no thread to start, tags can only mean a question to their subscribers.
      const intent = flags.intent ?? (tag?.length && flags.title === undefined ? 'question' : undefined)
      const message = { to, text: await textOrStdin(text), tags: tag, artifacts: artifact, ...flags, intent }
      await confirmSecrets(shell, message.text, message.details)
      const attachments = attach && (await (await import('./files.ts')).attach(shell, attach))
      const sentAt = new Date().toISOString()
      const sent = await shell.call('messages.send', { ...message, attachments })
      shell.warn(sent.warnings)
      if (!wait) return shell.result(sent, receiptOf)
      shell.note(receiptOf(sent))
      const answer = await waitForAnswer(shell, sent.id, sent.deliveries.map(progress), sentAt)
      shell.result({ ...sent, answer }, () => showMessage(answer))
    })

  program
    .command('deliveries')
    .description('say, for each recipient of a message, what state it is in and why')
    .argument('<message>', 'a message id')
    .action((message: string) => shell.show('deliveries.list', { message }, showDeliveries))

  program
    .command('retry')
    .description("retry a message's held or dead deliveries")
    .argument('<message>', 'a message id')
    .action(async (message: string) => {
      const all = await shell.call('deliveries.list', { message })
      const stuck = all.filter(({ state }) => state === 'held' || state === 'dead')
      if (stuck.length === 0) {
        throw new BullpenError(
          'conflict',
          `No delivery of ${message} is held or dead.`,
          `See \`bullpen deliveries ${message}\`.`,
        )
      }
      shell.result(await Promise.all(stuck.map(({ id }) => shell.call('deliveries.retry', { id }))), showDeliveries)
    })
}

export function receiptOf({ id, threadId, deliveries }: Output<'messages.send'>): string {
  const sent = `Sent ${id}${threadId ? ` in thread ${threadId}` : ''}.${deliveries.length ? '' : ' It wakes nobody.'}`
  return [sent, ...deliveries.map(progress)].join('\n')
}

function progress({ member, state, reason }: Delivery): string {
  return `  ${member}: ${state}; ${reason}`
}

async function waitForAnswer(shell: Shell, id: string, shown: string[], sentAt: string): Promise<Message> {
  const offers = new OfferNotices(shell)
  let before = shown
  for (;;) {
    const deliveries = await shell.call('deliveries.list', { message: id })
    const { answer } = await shell.call('messages.wait', { id, seconds: 1 })
    if (answer?.kind === 'notice') throw new BullpenError('conflict', answer.text)
    if (answer) {
      await shell.call('messages.ack', { id: answer.id })
      return answer
    }
    if (!deliveries.some(({ owed, state }) => owed && state !== 'held')) {
      throw new BullpenError('conflict', `No answer to ${id} is on its way.`, `See \`bullpen deliveries ${id}\`.`)
    }
    const now = deliveries.map(progress)
    for (const line of now.filter((line) => !before.includes(line))) shell.note(line)
    before = now
    await offers.show(({ createdAt }) => createdAt >= sentAt)
  }
}
