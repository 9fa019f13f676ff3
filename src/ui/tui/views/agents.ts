import { count } from '../../../lib/text.ts'
import { BullpenError } from '../../../protocol/core/errors.ts'
import { nameKey } from '../../../protocol/core/names.ts'
import { type RosterEntry, rosterOf } from '../../model/roster.ts'
import { isOwner } from '../../model/state.ts'
import type { Program } from '../machine.ts'
import { fillOf, nameOf, statusMark } from '../marks.ts'
import { bold, cell, columnsOf, dim, joined, type Line, span, spread } from '../text/line.ts'
import type { Ui } from '../ui.ts'
import type { View } from '../view.ts'
import { agentActions, agentView } from './agent.ts'
import { List } from './list.ts'
import { ask, pick } from './prompt.ts'

/** In a narrower pane the status and the harness go under the name. */
const COLUMNS_FROM = 72

export function agentsView(ui: Ui): View {
  const mayControl = isOwner(ui.state)
  const spawning = mayControl ? [{ key: 'n', label: 'new', run: () => spawn(ui) }] : []
  return new List(ui, {
    title: () => [bold('Agents')],
    items: () => ({ value: rosterOf(ui.state), error: undefined }),
    empty: `No agent has been spawned. ${mayControl ? '`n` starts one in this project.' : 'An owner can start one.'}`,
    rows: (agent, width) => rows(agent, Math.max(...ui.state.agents.map(({ name }) => columnsOf(name))), width),
    actions(agent) {
      if (!agent) return spawning
      const watching = { key: 'enter', label: 'watch', run: () => ui.push(agentView(ui, agent.id)) }
      return [...(mayControl ? [watching] : []), ...spawning, ...agentActions(ui, agent)]
    },
  })
}

function rows(agent: RosterEntry, nameWidth: number, width: number): Line[] {
  const { name, status, harness, model, spend, action, inbox, cwd, branch } = agent
  const context = fillOf(agent)
  const figures = joined([
    context.length > 0 && width >= COLUMNS_FROM ? [dim('context '), ...context] : context,
    [dim(spend ?? '')],
  ])
  const place = [inbox > 0 && `${count(inbox, 'message')} waiting`, branch, cwd].filter(Boolean).join(' · ')
  const doing = action ? span(action) : dim(place)
  const mark = [statusMark(agent), span(' ')]
  const program = dim([harness, model].filter(Boolean).join(' '))
  if (width < COLUMNS_FROM) {
    return [
      spread([...mark, nameOf(name)], figures, width),
      [span('  '), ...joined([[span(status)], [program], [doing]])],
    ]
  }
  const who = [...mark, ...cell([nameOf(name)], Math.min(nameWidth, 24) + 2), span(status.padEnd(11))]
  return [spread([...who, program], figures, width), [span('  '), doing]]
}

/** Asks for whatever is not given. An agent that was spawned before comes back as it was. */
export async function spawn(ui: Ui, given?: string, programName?: string, model?: string): Promise<void> {
  const { client } = ui.team
  const known = ui.state.agents.some(({ name }) => nameKey(name) === nameKey(given ?? ''))
  const program = given && !programName ? undefined : await chooseProgram(ui, programName)
  if (!given && !program) return
  const name = given ?? (await ask(ui, 'What shall it be called?', undefined, freeName(ui, program?.name ?? 'agent')))
  if (!name) return
  ui.say(`Starting ${name}…`, 'busy')
  const where = known ? {} : { defaultCwd: ui.machine.root }
  const agent = await client.call('agents.spawn', { name, ...program?.spec, model, ...where })
  const [channel] = agent.channels
  if (channel) await client.call('channels.join', { channel })
  if (agent.warnings.length > 0) ui.say(`${agent.name} is ready. ${agent.warnings.join(' ')}`, 'problem')
  else ui.say(`${agent.name} is ready. Write @${agent.name} to wake it.`)
}

async function chooseProgram(ui: Ui, name: string | undefined): Promise<Program | undefined> {
  const programs = ui.machine.programs()
  const named = programs.find((program) => program.name === name)
  if (named) return named
  const names = programs.map((program) => program.name).join(', ')
  if (name) throw new BullpenError('invalid_input', `There is no harness "${name}".`, `There are ${names}.`)
  const options = programs
    .toSorted((a, b) => Number(b.installed) - Number(a.installed))
    .map((program) => ({ text: program.title, hint: program.installed ? '' : 'not installed here', program }))
  return (await pick(ui, 'Start an agent on which harness?', options))?.program
}

function freeName({ state }: Ui, wanted: string): string {
  const taken = new Set(state.members.map(({ name }) => nameKey(name)))
  let name = wanted
  for (let number = 2; taken.has(name); number++) name = `${wanted}-${number}`
  return name
}
