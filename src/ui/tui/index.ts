import type { LiveTeam } from '../model/live-team.ts'
import { Chat } from './chat/chat.ts'
import type { Machine } from './machine.ts'
import { SHORTCUTS } from './shortcuts.ts'
import type { Screen } from './terminal.ts'
import { type Parts, Ui } from './ui.ts'
import { agentsView } from './views/agents.ts'
import { boardView } from './views/board.ts'
import { decisionsView } from './views/decisions.ts'
import { NeedsView } from './views/needs.ts'
import { showRecap } from './views/recap.ts'
import { runsView } from './views/run-list.ts'

const TABS: Parts['tabs'] = {
  Chat: undefined,
  'Needs you': (ui) => new NeedsView(ui),
  Agents: agentsView,
  Runs: runsView,
  Board: boardView,
  Decisions: (ui) => decisionsView(ui, ''),
}

export function createUi(team: LiveTeam, machine: Machine, screen: Screen): Ui {
  return new Ui(team, machine, screen, {
    chat: (ui) => new Chat(ui),
    tabs: TABS,
    shortcuts: SHORTCUTS,
    recap: showRecap,
  })
}
