import { count } from '../../../lib/text.ts'
import type { Problem } from '../../../protocol/features/memory/memory.ts'
import { may } from '../../model/rights.ts'
import { bold, dim, type Line, span, tinted } from '../text/line.ts'
import { markdown } from '../text/markdown.ts'
import { when } from '../text/time.ts'
import { item, wrap } from '../text/wrap.ts'
import type { Ui } from '../ui.ts'
import { Page, perWidth } from '../views/page.ts'
import { type Command, firstWord, misuse, oneOf } from './command.ts'

/** In a DM with an agent these commands are about that agent, and elsewhere about the project's standing one. */
function whose({ chat, machine, state }: Ui): { agent: string } | { project: string } {
  const agent = may(state, 'memory.status') && chat.address.startsWith('@') && chat.agentInView()
  return agent ? { agent: agent.name } : { project: machine.root }
}

function show(ui: Ui, title: string, lines: (width: number) => Line[]): void {
  const of = whose(ui)
  const heading = [bold(title), dim(` of ${'agent' in of ? of.agent : 'this project'}`)]
  ui.push(new Page(ui, { title: () => heading, lines: perWidth(lines) }))
}

function problemLines(problems: Problem[], width: number): Line[] {
  return problems.flatMap(({ message, cure }) =>
    item([tinted('yellow', '! ')], [span(message), dim(` ${cure}`)], width),
  )
}

async function showStatus(ui: Ui): Promise<void> {
  const { directory, files, count: total, lastCommit, problems } = await ui.team.client.call('memory.status', whose(ui))
  show(ui, 'Memory', (width) => [
    ...wrap([span(count(total, 'file')), dim(` in ${directory}`)], width),
    ...(lastCommit ? wrap([dim(`Last change, ${when(lastCommit.at)}: `), span(lastCommit.subject)], width) : []),
    ...problemLines(problems, width),
    [],
    ...files.flatMap(({ path, description, characters, limit }) => [
      [bold(path), dim(` ${characters} of ${limit} characters`)],
      ...(description ? item([span('  ')], [span(description)], width) : []),
    ]),
  ])
}

async function showProfile(ui: Ui): Promise<void> {
  const { preferences, text } = await ui.team.client.call('memory.profile', whose(ui))
  show(ui, 'Operator profile', (width) => [
    ...(preferences.length === 0
      ? markdown('No preference is recorded. `/memory remember TEXT` adds one.', width)
      : []),
    ...preferences.flatMap((one) =>
      item([dim('• ')], [span(one.text), dim(` ${one.id}, ${when(one.createdAt)}`)], width),
    ),
    ...(text ? [[], [bold('As agents read it')], ...markdown(text, width)] : []),
  ])
}

const PREFERENCES = { profile: 'your lasting preferences', remember: 'add a preference', forget: 'undo a preference' }

const memory: Command = {
  name: 'memory',
  takes: '[status|profile|remember TEXT|forget TEXT]',
  does: 'see or add to what agents remember',
  needs: 'memory.status',
  completes: oneOf({ status: 'its files and its last change', ...PREFERENCES }),
  async run(ui, words) {
    const [action, text] = firstWord(words || 'status')
    return action === 'status' ? showStatus(ui) : onPreferences(ui, memory, action, text)
  },
}

/** What is left of /memory for someone who cannot reach the agents' files. */
const preferences: Command = {
  name: 'memory',
  takes: '[profile|remember TEXT|forget TEXT]',
  does: 'see or change your lasting preferences',
  needs: 'memory.profile',
  completes: oneOf(PREFERENCES),
  run: (ui, words) => onPreferences(ui, preferences, ...firstWord(words || 'profile')),
}

async function onPreferences(ui: Ui, command: Command, action: string, text: string): Promise<void> {
  if (action === 'profile') return showProfile(ui)
  if (!text || (action !== 'remember' && action !== 'forget')) throw misuse(command)
  const done = await ui.team.client.call(`memory.${action}`, { ...whose(ui), text })
  ui.say(`${action === 'remember' ? 'Remembered' : 'Forgot'}: ${done.text}`)
}

const skills: Command = {
  name: 'skills',
  takes: '[reload]',
  does: 'list the skills in force, or read them again',
  needs: 'skills.list',
  completes: oneOf({ reload: 'agents take changes up at their next wake' }),
  async run(ui, words) {
    if (words && words !== 'reload' && words !== 'list') throw misuse(skills)
    const found = await ui.team.client.call(words === 'reload' ? 'skills.reload' : 'skills.list', whose(ui))
    show(ui, 'Skills', (width) => [
      ...problemLines(found.problems, width),
      ...found.skills.flatMap(({ name, scope, description, uses, stale, avoided }) => {
        const notes = [scope, uses > 0 && count(uses, 'use'), stale && 'stale', avoided && 'avoided'].filter(Boolean)
        return [[bold(name), dim(` ${notes.join(' · ')}`)], ...item([span('  ')], [span(description)], width)]
      }),
    ])
    if (words === 'reload') ui.say(`Reloaded ${count(found.skills.length, 'skill')}.`)
  },
}

export const memoryCommands: Command[] = [memory, preferences, skills]
