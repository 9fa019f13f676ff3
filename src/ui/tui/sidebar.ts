import { type Conversation, conversationsOf } from '../model/conversations.ts'
import { isBusy, type RosterEntry, rosterOf } from '../model/roster.ts'
import type { TeamState } from '../model/state.ts'
import { fillOf, statusMark } from './marks.ts'
import { cell, dim, type Line, restyled, span, spread } from './text/line.ts'
import { clamp, filled } from './view.ts'

/** Beside an agent's own pane there is no space for one. The other views want the width more than the chat does. */
export function sidebarWidth(width: number, isChat: boolean): number {
  if (width < (isChat ? 76 : 130)) return 0
  return clamp(Math.floor(width / 4), 20, 32)
}

export function sidebar(state: TeamState, current: string, width: number, height: number): Line[] {
  const conversations = conversationsOf(state)
  const rows = conversations.map((one) => conversationRow(one, one.address === current, width))
  const roster = rosterOf(state)
    .filter(({ status }) => status !== 'stopped')
    .toSorted((a, b) => Number(isBusy(b)) - Number(isBusy(a)))
  const agents = roster.flatMap((agent) => agentRows(agent, width))
  const agentHeight = Math.min(agents.length, Math.max(Math.floor(height / 2), height - rows.length - 1) - 2)
  const listHeight = Math.min(rows.length, height - 1 - (agentHeight > 0 ? agentHeight + 2 : 0))
  const at = conversations.findIndex(({ address }) => address === current)
  const top = clamp(at - Math.floor(listHeight / 2), 0, rows.length - listHeight)
  const agentList = agentHeight > 0 ? [[], [dim(' Agents')], ...cut(agents, agentHeight)] : []
  return filled([[dim(' Conversations')], ...cut(rows.slice(top), listHeight), ...agentList], height)
}

function cut(rows: Line[], listHeight: number): Line[] {
  return rows.length > listHeight ? [...rows.slice(0, Math.max(0, listHeight - 1)), [dim('   …')]] : rows
}

export function badgeOf({ unread, mentions }: Conversation): Line {
  if (mentions > 0) return [span(`@${mentions}`, { color: 'yellow', bold: true })]
  return unread > 0 ? [dim(unread > 999 ? '999+' : String(unread))] : []
}

function conversationRow(conversation: Conversation, isCurrent: boolean, width: number): Line {
  const { kind, title, unread } = conversation
  const name = [span(kind === 'thread' ? '  ↳ ' : ' '), span(title, { bold: unread > 0 })]
  if (isCurrent) return restyled(cell(name, width), { inverse: true })
  return spread(name, badgeOf(conversation), width - 1)
}

function agentRows(agent: RosterEntry, width: number): Line[] {
  const isQuiet = agent.status === 'idle' || agent.status === 'working'
  const note = isQuiet ? fillOf(agent) : [dim(agent.status)]
  const first = spread([span(' '), statusMark(agent), span(` ${agent.name}`)], note, width - 1)
  return agent.status === 'working' && agent.action ? [first, cell([dim(`   ${agent.action}`)], width - 1)] : [first]
}
