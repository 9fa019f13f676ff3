import { bold, cell, columnsOf, type Line, span, tinted } from '../text/line.ts'
import { item, wrap } from '../text/wrap.ts'
import type { Ui } from '../ui.ts'
import type { Hint, View } from '../view.ts'
import { Page, perWidth } from './page.ts'

type Usage = Record<'name' | 'takes' | 'does', string>

const KEYS: Record<string, Hint[]> = {
  'Getting around': [
    ['tab', 'the next view; shift+tab goes back'],
    ['ctrl+o', 'what needs you, also in the middle of a text'],
    ['ctrl+k', 'go to a conversation, by name'],
    ['ctrl+n ctrl+p', 'the next and the previous conversation'],
    ['ctrl+f', 'search'],
    ['↑ ↓ pgup pgdn', 'scroll; end goes to the newest message'],
    ['ctrl+r', 'pick a message: reply, view all, decide, copy, try again'],
    ['esc', 'interrupt the agent in view, or go back'],
    ['ctrl+c', 'clear the text or, with none, leave. Agents keep working'],
  ],
  Writing: [
    ['@ # /', 'complete a member, a channel or a command, with tab'],
    ['ctrl+j', 'a new line; so do alt+enter, and \\ before enter'],
    ['shift+tab', 'the intent: task, question, handoff or fyi'],
    ['alt+↑', 'what you entered before'],
    ['ctrl+a ctrl+e', 'the start and the end of the line'],
    ['ctrl+w ctrl+u', 'cut a word, or to the start of the line; ctrl+y puts it back'],
    ['//', 'start a message with a slash'],
  ],
}

export function helpView(ui: Ui, all: readonly Usage[], first: 'keys' | 'commands' = 'keys'): View {
  const commands = { Commands: all.map(({ name, takes, does }): Hint => [`/${name} ${takes}`.trim(), does]) }
  const sections = Object.entries(first === 'keys' ? { ...KEYS, ...commands } : { ...commands, ...KEYS })
  const lines = (width: number) =>
    sections.flatMap(([title, hints], index) => [...(index ? [[]] : []), [bold(title)], ...table(hints, width)])
  return new Page(ui, { title: () => [bold('Keys and commands')], lines: perWidth(lines) })
}

/** Two columns where they fit, else each meaning under its key. */
function table(hints: Hint[], width: number): Line[] {
  const column = Math.min(Math.max(...hints.map(([key]) => columnsOf(key))) + 2, Math.floor(width * 0.4))
  return hints.flatMap(([key, does]) => {
    if (columnsOf(key) + 2 <= column) return item(cell([tinted('cyan', key)], column), [span(does)], width)
    return [...wrap([tinted('cyan', key)], width), ...item(cell([], column), [span(does)], width)]
  })
}
