import { BullpenError } from '../../../protocol/core/errors.ts'
import { suggest } from '../../../protocol/core/names.ts'
import { type Completion, matching } from '../../model/completion.ts'
import { may } from '../../model/rights.ts'
import type { Ui } from '../ui.ts'
import { helpView } from '../views/help.ts'
import { agentCommands } from './agents.ts'
import { type Command, firstWord } from './command.ts'
import { conversationCommands } from './conversations.ts'
import { machineCommands } from './machine.ts'
import { memoryCommands } from './memory.ts'
import { workCommands } from './work.ts'

const COMMANDS: readonly Command[] = [
  ...conversationCommands,
  ...workCommands,
  ...agentCommands,
  ...memoryCommands,
  {
    name: 'help',
    takes: '',
    does: 'list the commands',
    run: (ui) => ui.push(helpView(ui, commandsOf(ui), 'commands')),
  },
  { name: 'hotkeys', takes: '', does: 'list the keys', run: (ui) => ui.push(helpView(ui, commandsOf(ui))) },
  ...machineCommands,
]

const ALIASES = new Map(Object.entries({ quit: 'exit', part: 'leave', query: 'msg' }))

/** Those that this member may use. Of two with one name, that is the first that they may. */
export function commandsOf({ state }: Ui): Command[] {
  const usable = COMMANDS.filter(({ needs }) => !needs || may(state, needs))
  return usable.filter((command) => command === usable.find(({ name }) => name === command.name))
}

/** A path such as /etc/hosts at the start of a message is no command. */
export function isCommand(text: string): boolean {
  return /^\/[\w-]*(?:\s|$)/.test(text)
}

function find(among: readonly Command[], text: string): Command | undefined {
  const typed = firstWord(text.slice(1))[0].toLowerCase()
  return isCommand(text) ? among.find(({ name }) => name === (ALIASES.get(typed) ?? typed)) : undefined
}

export async function runCommand(ui: Ui, text: string): Promise<void> {
  const [typed, words] = firstWord(text.slice(1))
  const command = find(commandsOf(ui), text)
  if (command) return void (await command.run(ui, words.trim()))
  if (find(COMMANDS, text)) {
    const who = ui.state.me?.role === 'guest' ? 'A guest cannot' : 'Only an owner can'
    throw new BullpenError('forbidden', `${who} use /${typed}.`)
  }
  const names = commandsOf(ui).map(({ name }) => `/${name}`)
  const hint = suggest(`/${typed}`, names) ?? '/help lists them, and // starts a message with a slash.'
  throw new BullpenError('not_found', `There is no command /${typed}.`, hint)
}

export function usageOf(ui: Ui, text: string): string | undefined {
  const command = find(commandsOf(ui), text)
  return command && `/${command.name} ${command.takes}`.trim()
}

export function completeCommand(ui: Ui, text: string, cursor: number): Completion | undefined {
  if (!isCommand(text) || cursor === 0) return undefined
  const words = text.slice(0, cursor).split(/\s+/)
  const typed = words.at(-1) ?? ''
  const all =
    words.length === 1
      ? commandsOf(ui).map(({ name, does }) => ({ text: `/${name}`, hint: does }))
      : (find(commandsOf(ui), text)?.completes?.(ui, words.length - 2) ?? [])
  const candidates = matching(all, typed.replace(/^[@#/]/, ''))
  return candidates.length > 0 ? { start: cursor - typed.length, end: cursor, candidates } : undefined
}
