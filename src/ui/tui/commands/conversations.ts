import { BullpenError } from '../../../protocol/core/errors.ts'
import { TEAM_CHANNEL } from '../../../protocol/core/names.ts'
import { channelCandidates, memberCandidates } from '../../model/completion.ts'
import { conversationAt } from '../../model/conversations.ts'
import { attachFile } from '../attach.ts'
import type { Ui } from '../ui.ts'
import { ask, pick } from '../views/prompt.ts'
import { search } from '../views/search.ts'
import { type Command, firstWord, misuse } from './command.ts'

/** The channel or DM that is open, or that holds the open thread. */
function mainLine({ state, chat }: Ui): string {
  return conversationAt(state, chat.address).parent ?? chat.address
}

const join: Command = {
  name: 'join',
  takes: '#CHANNEL',
  does: 'join a channel, creating it if needed',
  completes: ({ state }, position) => (position === 0 ? channelCandidates(state) : []),
  async run(ui, words) {
    if (!words) throw misuse(join)
    const { name } = await ui.team.client.call('channels.join', { channel: words.replace(/^#?/, '#') })
    ui.open(name)
  },
}

const msg: Command = {
  name: 'msg',
  takes: '@MEMBER [TEXT]',
  does: 'open a DM, and send to it',
  completes: ({ state }, position) => (position === 0 ? memberCandidates(state) : []),
  async run(ui, words) {
    const [name, text] = firstWord(words)
    if (!name) throw misuse(msg)
    const [member] = await ui.team.client.call('members.profiles', { name })
    ui.open(`@${member?.name}`)
    if (text) await ui.team.send({ to: ui.chat.address, text })
  },
}

const thread: Command = {
  name: 'thread',
  takes: '[TITLE]',
  does: 'start a thread here, or with no title open one',
  async run(ui, words) {
    const to = mainLine(ui)
    if (/^t\d+$/.test(words)) return ui.open(words)
    if (!words) return openThread(ui, to)
    const [title = '', ...rest] = words.split('\n')
    const text = rest.join('\n').trim() || (await ask(ui, `The first message of "${title}"`, undefined, ''))
    if (text === undefined) return
    const { threadId } = await ui.team.send({ to, title, text: text || title })
    if (threadId) ui.open(threadId)
  },
}

async function openThread(ui: Ui, address: string): Promise<void> {
  const threads = await ui.team.client.call('threads.list', { in: address, limit: 200 })
  if (threads.length === 0) return ui.say(`${address} has no thread yet. /thread TITLE starts one.`)
  const options = threads.map(({ id, title, state, author }) => ({ id, text: title, hint: `${state} · ${author}` }))
  const chosen = await pick(ui, `Threads in ${address}`, options)
  if (chosen) ui.open(chosen.id)
}

const leave: Command = {
  name: 'leave',
  takes: '',
  does: 'leave this channel, or put this thread away',
  async run(ui) {
    const { address } = ui.chat
    const { parent = TEAM_CHANNEL, kind } = conversationAt(ui.state, address)
    if (kind === 'dm') throw new BullpenError('invalid_input', 'A DM cannot be left.')
    const isIn = ui.state.channels.some(({ name, joined }) => name === address && joined)
    if (isIn) await ui.team.client.call('channels.leave', { channel: address })
    ui.team.history.close(address)
    ui.open(parent)
  },
}

const topic: Command = {
  name: 'topic',
  takes: 'TEXT',
  does: "set this channel's topic",
  run(ui, words) {
    if (!words) throw misuse(topic)
    if (!mainLine(ui).startsWith('#')) throw new BullpenError('invalid_input', 'Only a channel has a topic.')
    return ui.team.client.call('channels.topic', { channel: mainLine(ui), topic: words })
  },
}

export const conversationCommands: Command[] = [
  join,
  msg,
  thread,
  leave,
  topic,
  {
    name: 'attach',
    takes: 'PATH',
    does: 'send a file with your next message',
    needs: 'attachments.upload',
    run(ui, words) {
      const file = ui.machine.file(words)
      if (!file) throw new BullpenError('not_found', words ? `There is no file ${words}.` : 'Write it as /attach PATH')
      return attachFile(ui, file)
    },
  },
  { name: 'search', takes: '[WORDS]', does: 'search every conversation', run: search },
]
