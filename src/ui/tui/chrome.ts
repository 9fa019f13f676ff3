import { conversationsOf } from '../model/conversations.ts'
import type { TeamState } from '../model/state.ts'
import type { Size } from './terminal.ts'
import { bold, dim, joined, type Line, type Style, span, spread, tinted, widthOf } from './text/line.ts'
import { wrap } from './text/wrap.ts'
import { type Hint, TAB_NAMES, type Tab } from './view.ts'

export interface Notice {
  text: string
  /** `busy` stays until something else is said. */
  tone: 'plain' | 'busy' | 'problem'
}

const TONES: Record<Notice['tone'], Style> = {
  plain: { color: 'green' },
  busy: { dim: true },
  problem: { color: 'red' },
}

/** With `current`, there is no sidebar, so the header counts what is unread elsewhere. */
export function header(state: TeamState, active: Tab, width: number, current: string | undefined): Line {
  const waiting = state.needs.length
  const tab = (name: Tab) => {
    const isUrgent = name === 'Needs you' && waiting > 0
    const style: Style = isUrgent ? { color: 'yellow', bold: true } : { dim: name !== active }
    return span(` ${name}${isUrgent ? ` ${waiting}` : ''} `, name === active ? { ...style, inverse: true } : style)
  }
  const status = [...joined([current === undefined ? [] : elsewhere(state, current), connection(state)]), span(' ')]
  const all = TAB_NAMES.map(tab)
  const few = TAB_NAMES.filter((name) => name === active || (name === 'Needs you' && waiting > 0)).map(tab)
  const choices = [[span(' bullpen  ', { bold: true }), ...all], all]
  return spread(choices.find((line) => widthOf(line) + widthOf(status) < width) ?? few, status, width)
}

function elsewhere(state: TeamState, current: string): Line {
  const others = conversationsOf(state).filter(({ address }) => address !== current)
  const mentions = others.reduce((sum, one) => sum + one.mentions, 0)
  const unread = others.reduce((sum, one) => sum + one.unread, 0)
  if (mentions > 0) return [span(`@${mentions}`, { color: 'yellow', bold: true })]
  return unread > 0 ? [dim(`${unread} unread`)] : []
}

function connection({ connection, me }: TeamState): Line {
  if (connection.state === 'live') return [dim(me?.name ?? '')]
  return [connection.state === 'refused' ? tinted('red', 'signed out') : tinted('yellow', `${connection.state}…`)]
}

/** A notice takes the place of the hints or, if it is too long for that, some rows above them. */
export function footer(said: Notice | undefined, width: number, area: Size) {
  const text: Line = said ? [span(said.text, TONES[said.tone])] : []
  const isLong = widthOf(text) > width - 2
  return {
    notice: isLong ? wrap(text, area.width).slice(0, Math.floor(area.height / 3)) : [],
    line: (hints: Hint[]): Line => [span(' '), ...(said && !isLong ? text : hintLine(hints, width - 2))],
  }
}

function hintLine(hints: readonly Hint[], width: number): Line {
  const parts = hints.map(([key, does]) => [bold(key), dim(` ${does}`)])
  while (parts.length > 1 && widthOf(joined(parts, span('  '))) > width) parts.pop()
  return joined(parts, span('  '))
}

export function windowTitle({ needs, inbox }: TeamState): string {
  const waiting = Math.max(needs.length, inbox.length)
  return waiting > 0 ? `(${waiting}) bullpen` : 'bullpen'
}
