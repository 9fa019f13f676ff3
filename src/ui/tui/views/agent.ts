import { oneLine } from '../../../lib/text.ts'
import type { Agent } from '../../../protocol/core/agent.ts'
import { describeContext } from '../../../protocol/core/context-wording.ts'
import type { Activity } from '../../../protocol/core/records.ts'
import { activityOf, describeWhisper, isBusy, type RosterEntry, rosterOf } from '../../model/roster.ts'
import { isOwner } from '../../model/state.ts'
import { fillOf, nameOf, statusMark } from '../marks.ts'
import { dim, joined, type Line, span, tinted } from '../text/line.ts'
import { markdown } from '../text/markdown.ts'
import { clock } from '../text/time.ts'
import { hanging, item, wrap } from '../text/wrap.ts'
import type { Ui } from '../ui.ts'
import type { Action, View } from '../view.ts'
import { placeholder } from './heading.ts'
import { eachPerWidth, Page } from './page.ts'
import { ask, confirm } from './prompt.ts'

const RESULT_ROWS = 3

/** One agent's activity, as it happens. */
export function agentView(ui: Ui, id: string): View {
  const feed = ui.watch(activityOf(id))
  const agent = () => rosterOf(ui.state).find((one) => one.id === id)
  const linesOf = eachPerWidth(entryLines)
  return new Page(ui, {
    follows: true,
    close: feed.close,
    title: () => summary(agent()),
    lines(width) {
      const { value } = feed.snapshot()
      if (!value) return placeholder(feed.snapshot(), width)
      if (value.length === 0) return wrap([dim('It has done nothing yet. A mention or a DM wakes it.')], width)
      return value.flatMap((entry) => linesOf(entry, width))
    },
    actions() {
      const shown = agent()
      if (!shown) return []
      const interrupting = { key: 'esc', label: 'interrupt', run: () => interrupt(ui, shown) }
      return [...(isBusy(shown) ? [interrupting] : []), ...agentActions(ui, shown)]
    },
  })
}

function summary(agent: RosterEntry | undefined): Line {
  if (!agent) return [dim('This agent has been archived.')]
  const { name, status, harness, model, spend, detail } = agent
  const context = fillOf(agent)
  return joined([
    [statusMark(agent), span(' '), nameOf(name), span(` ${status}`)],
    [dim([harness, model].filter(Boolean).join(' '))],
    context.length > 0 ? [dim('context '), ...context] : [],
    [dim(spend ? `${spend} today` : '')],
    [dim(detail ?? '')],
    [dim(agent.signIn ? `paid by ${agent.signIn}` : '')],
    [dim(agent.plan ?? '')],
  ])
}

function entryLines({ kind, text, at }: Activity, width: number): Line[] {
  const time = [dim(width < 50 ? '' : `${clock(at)} `)]
  const columns = width - (time[0]?.text.length ?? 0)
  const body = (): Line[] => {
    switch (kind) {
      case 'wake':
        return item([tinted('cyan', '▶ ')], [span(text, { bold: true })], columns)
      case 'text':
        return hanging([span('  ')], markdown(text, columns - 2))
      case 'tool':
        return item([tinted('green', '$ ')], [span(text)], columns)
      case 'result':
        return item([dim('  └ ')], [dim(oneLine(text, 400))], columns).slice(0, RESULT_ROWS)
      case 'denied':
        return item([tinted('red', '✗ ')], [tinted('red', text)], columns)
      case 'whisper':
        return item([tinted('magenta', '~ ')], [span(`whisper: ${text}`, { color: 'magenta', italic: true })], columns)
      default:
        return item([dim('· ')], [dim(text)], columns)
    }
  }
  return hanging(time, body())
}

export async function interrupt(ui: Ui, { name }: Agent): Promise<void> {
  ui.say(`Interrupting ${name}…`, 'busy')
  const { interrupted } = await ui.team.client.call('agents.interrupt', { name })
  ui.say(interrupted ? `Interrupted ${name}.` : `${name} was not in a turn.`)
}

export async function compact(ui: Ui, name: string): Promise<void> {
  ui.say(`Compacting ${name}'s context…`, 'busy')
  ui.say(describeContext('compact', await ui.team.client.call('agents.context', { name, action: 'compact' })))
}

export async function resume(ui: Ui, { name, status }: Agent): Promise<void> {
  ui.say(`Resuming ${name}…`, 'busy')
  if (status === 'stopped' || status === 'failed') await ui.team.client.call('agents.spawn', { name })
  await ui.team.client.call('agents.resume', { name })
  ui.say(`${name} is back at work.`)
}

export async function pause(ui: Ui, name: string): Promise<void> {
  await ui.team.client.call('agents.pause', { name })
  ui.say(`${name} is paused. A running turn finishes, and new messages wait.`)
}

export async function stop(ui: Ui, name: string): Promise<void> {
  ui.say(`Stopping ${name}…`, 'busy')
  await ui.team.client.call('agents.stop', { name })
  ui.say(`${name} is stopped. Its inbox and its session are kept.`)
}

export function agentActions(ui: Ui, agent: Agent): Action[] {
  const { name, status, paused } = agent
  const message = { key: 'm', label: 'message', run: () => ui.open(`@${name}`) }
  if (!isOwner(ui.state)) return [message]
  const resuming = { key: 'r', label: 'resume', run: () => resume(ui, agent) }
  if (status === 'stopped' || status === 'failed') return [message, resuming]
  const whisper = async () => {
    const text = await ask(ui, `Whisper to ${name}, privately and into its turn`)
    if (!text) return
    await ui.team.client.call('supervision.whisper', { name, text })
    ui.say(describeWhisper(agent))
  }
  const compacting = async () => (await confirm(ui, `Compact ${name}'s context?`)) && compact(ui, name)
  const stopping = async () => (await confirm(ui, `Stop ${name}?`)) && stop(ui, name)
  return [
    message,
    paused ? resuming : { key: 'p', label: 'pause', run: () => pause(ui, name) },
    { key: 'c', label: 'compact', run: compacting },
    { key: 'x', label: 'stop', run: stopping },
    { key: 'w', label: 'whisper', run: whisper },
  ]
}
