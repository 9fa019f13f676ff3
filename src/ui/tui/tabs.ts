import type { Ui } from './ui.ts'
import type { View } from './view.ts'
import { agentsView } from './views/agents.ts'
import { boardView } from './views/board.ts'
import { decisionsView } from './views/decisions.ts'
import { NeedsView } from './views/needs.ts'
import { runsView } from './views/run-list.ts'

/** The view that each tab puts over the chat. */
export const TABS = {
  Chat: undefined,
  'Needs you': (ui: Ui): View => new NeedsView(ui),
  Agents: (ui: Ui): View => agentsView(ui),
  Runs: (ui: Ui): View => runsView(ui),
  Board: (ui: Ui): View => boardView(ui),
  Decisions: (ui: Ui): View => decisionsView(ui, ''),
}

export type Tab = keyof typeof TABS

export const TAB_NAMES = Object.keys(TABS) as Tab[]
