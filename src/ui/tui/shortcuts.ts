import { conversationsOf } from '../model/conversations.ts'
import { commandsOf } from './commands/index.ts'
import type { Shortcut, Ui } from './ui.ts'
import { neighbour, TAB_NAMES } from './view.ts'
import { helpView } from './views/help.ts'
import { search } from './views/search.ts'
import { switchTo } from './views/switcher.ts'

const back: Shortcut = (ui) => ui.back()
const exit: Shortcut = (ui) => ui.exit()
const help: Shortcut = (ui) => ui.push(helpView(ui, commandsOf(ui)))

function nextConversation(ui: Ui, step: number): void {
  const addresses = conversationsOf(ui.state).map(({ address }) => address)
  ui.open(neighbour(addresses, ui.chat.address, step))
}

/** The keys that work in every view that does not take them itself. */
export const SHORTCUTS: Record<string, Shortcut | undefined> = {
  tab: (ui) => ui.show(neighbour(TAB_NAMES, ui.tab, 1)),
  'shift+tab': (ui) => ui.show(neighbour(TAB_NAMES, ui.tab, -1)),
  'ctrl+n': (ui) => nextConversation(ui, 1),
  'ctrl+p': (ui) => nextConversation(ui, -1),
  'ctrl+o': (ui) => ui.show('Needs you'),
  'ctrl+k': switchTo,
  'ctrl+f': (ui) => search(ui, ''),
  '/': (ui) => {
    ui.show('Chat')
    ui.chat.composer.suggest('/')
  },
  '?': help,
  f1: help,
  esc: back,
  left: back,
  q: back,
  'ctrl+l': (ui) => ui.released(() => undefined),
  'ctrl+z': (ui) => ui.released(() => process.kill(0, 'SIGTSTP')),
  'ctrl+c': exit,
  'ctrl+d': exit,
}
