import { BullpenError } from '../../../protocol/core/errors.ts'
import type { Program } from '../machine.ts'
import { type Style, span } from '../text/line.ts'
import { hanging, wrap } from '../text/wrap.ts'
import type { Ui } from '../ui.ts'
import { openUrl } from '../views/needs.ts'
import { showText } from '../views/page.ts'
import { ask, pick } from '../views/prompt.ts'
import { type Command, misuse, oneOf } from './command.ts'

const LEVELS = new Map<string, Style>([
  ['ok', { dim: true }],
  ['fixed', { color: 'green' }],
  ['warning', { color: 'yellow', bold: true }],
  ['error', { color: 'red', bold: true }],
])

const doctor: Command = {
  name: 'doctor',
  takes: '[fix]',
  does: 'check this machine and the team',
  completes: oneOf({ fix: 'apply the cures that cannot lose work' }),
  async run(ui, words) {
    if (words && words !== 'fix') throw misuse(doctor)
    ui.say('Checking…', 'busy')
    const report = await ui.machine.doctor(words === 'fix')
    ui.say('')
    showText(ui, 'Doctor', faultsFirst(report), indented)
  },
}

/** The report is longer than a pane, and what is wrong must not be the part that is out of view. */
function faultsFirst(report: string): string {
  const lines = report.split('\n')
  const isSound = (line: string) => line.startsWith('ok ')
  return [lines.filter((line) => !isSound(line)), lines.filter(isSound)]
    .map((some) => some.join('\n').trim())
    .join('\n\n')
}

/** Text in columns, in which a wrapped line goes on under its last column. */
function indented(text: string, width: number) {
  return text.split('\n').flatMap((line) => {
    const [start = ''] = /^.{0,24} {2}(?=\S)/.exec(line) ?? []
    const lead = start.length < width / 2 ? start : ''
    return hanging(
      [span(lead, LEVELS.get(lead.split(' ')[0] ?? ''))],
      wrap([span(line.slice(lead.length))], width - lead.length),
    )
  })
}

const harness: Command = {
  name: 'harness',
  takes: '',
  does: 'choose the harness, provider and model, or sign in',
  async run(ui) {
    const options = ui.machine.programs().map((program) => {
      return { text: program.title, hint: program.installed ? 'installed' : 'not installed', program }
    })
    const program = (await pick(ui, 'Which harness?', options))?.program
    if (!program) return
    const { title, installed, installCommand, signIn: command } = program
    if (!installed)
      throw new BullpenError('harness_unavailable', `${title} is not installed.`, `Run: ${installCommand}`)
    const next = await pick(ui, title, [
      { text: 'Use it', hint: 'for new agents and runs', go: choose },
      ...(command ? [{ text: 'Sign in', hint: `runs ${command.join(' ')}`, go: signIn }] : []),
    ])
    await next?.go(ui, program)
  },
}

async function choose(ui: Ui, program: Program): Promise<void> {
  const own = { text: 'Its own default', hint: 'as you have set it up' }
  const providers = [own, ...program.providers.map((text) => ({ text }))]
  const provider = providers.length > 1 ? await pick(ui, 'Which provider?', providers) : own
  if (!provider) return
  const form = program.name === 'opencode' ? ', as PROVIDER/MODEL' : ''
  const model = await ask(ui, `Which model${form}? Leave it empty for its own default`)
  if (model === undefined) return
  ui.say(
    ui.machine.choose({ program, provider: provider === own ? undefined : provider.text, model: model || undefined }),
  )
}

async function signIn(ui: Ui, program: Program): Promise<void> {
  await ui.released(() => ui.machine.signIn(program))
  ui.say(`${program.title}'s sign-in has ended. /doctor checks that it took.`)
}

export const machineCommands: Command[] = [
  harness,
  doctor,
  {
    name: 'changelog',
    takes: '',
    does: 'read what is new',
    run: (ui) => showText(ui, 'Changelog', ui.machine.changelog()),
  },
  {
    name: 'feedback',
    takes: '[TEXT]',
    does: 'open a report in your browser, to check and send',
    run: (ui, words) => openUrl(ui, ui.machine.feedbackUrl(words)),
  },
  { name: 'exit', takes: '', does: 'leave; agents keep working', run: (ui) => ui.exit() },
]
