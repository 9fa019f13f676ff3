import type { Agent } from '../../protocol/core/agent.ts'
import type { Timeline } from '../model/timeline.ts'
import type { Point } from './editor.ts'
import type { Key } from './keys.ts'
import type { Size } from './terminal.ts'
import type { Line } from './text/line.ts'

/** A key and what it does, for the footer. Those that do not fit are dropped from the end. */
export type Hint = readonly [key: string, does: string]

export interface Pane {
  lines: Line[]
  hints: Hint[]
  cursor?: Point | undefined
}

/** What fills the main part of the screen. Views are stacked, and the top one is drawn and gets the keys. */
export interface View {
  draw(size: Size): Pane
  /** Says whether it took the key. */
  press(key: Key): boolean
  close?(): void
}

/** The view at the bottom of the stack, as other views and commands see it. */
export interface ChatView extends View {
  readonly address: string
  readonly timeline: Timeline
  readonly composer: { reply(id: string | undefined): void; suggest(text: string): void }
  open(address: string, messageId?: string): void
  toEnd(): void
  agentInView(): Agent | undefined
}

export const TAB_NAMES = ['Chat', 'Needs you', 'Agents', 'Runs', 'Board', 'Decisions'] as const
export type Tab = (typeof TAB_NAMES)[number]

export interface Action {
  key: string
  label: string
  run(): unknown
}

export function hintsOf(actions: readonly Action[]): Hint[] {
  return actions.map(({ key, label }) => [key, label])
}

/** Exactly `height` lines, with the blank ones at the end. */
export function filled(lines: readonly Line[], height: number): Line[] {
  return Array.from({ length: Math.max(0, height) }, (_, index) => lines[index] ?? [])
}

export function clamp(value: number, least: number, most: number): number {
  return Math.max(least, Math.min(value, most))
}

/** How far a key moves in something that shows `page` rows at a time. */
export function stepOf({ name }: Key, page: number): number | undefined {
  const far = Number.MAX_SAFE_INTEGER
  const leap = Math.max(1, page - 2)
  const steps = { up: -1, down: 1, pageup: -leap, pagedown: leap, home: -far, end: far }
  return Object.hasOwn(steps, name) ? steps[name as keyof typeof steps] : undefined
}

/** The item that many places on, going round at the ends. */
export function neighbour<T>(all: readonly T[], current: T, step: number): T {
  return all.at((all.indexOf(current) + step) % all.length) ?? current
}
