import { count } from '../../../lib/text.ts'
import type { Agent } from '../../../protocol/core/agent.ts'
import type { OperationName } from '../../../protocol/operations.ts'
import { bold, dim, type Line, span } from '../text/line.ts'
import { when } from '../text/time.ts'
import { item, wrap } from '../text/wrap.ts'
import type { Ui } from '../ui.ts'
import { agentView, compact, pause, stop } from '../views/agent.ts'
import { spawn } from '../views/agents.ts'
import { Page } from '../views/page.ts'
import { agentNames, type Command, firstWord, misuse, oneOf, whichAgent } from './command.ts'

function onAgent(name: string, does: string, needs: OperationName, act: (ui: Ui, agent: Agent) => unknown): Command {
  return {
    name,
    takes: '[AGENT]',
    does,
    needs,
    completes: agentNames,
    async run(ui, words) {
      const agent = await whichAgent(ui, words)
      if (agent) await act(ui, agent)
    },
  }
}

const spawnCommand: Command = {
  name: 'spawn',
  takes: '[NAME [HARNESS [MODEL]]]',
  does: 'start an agent in this project',
  needs: 'agents.spawn',
  completes: ({ machine }, position) =>
    position === 1 ? machine.programs().map(({ name, title }) => ({ text: name, hint: title })) : [],
  run(ui, words) {
    const [name, harness, model, extra] = words.split(/\s+/).filter(Boolean)
    if (extra) throw misuse(spawnCommand)
    return spawn(ui, name?.replace(/^@/, ''), harness, model)
  },
}

const MODES = { on: 'the rules and a second model', off: 'nothing', rules: 'the rules alone, at no model cost' }
const modes = oneOf({ status: 'what it has found', ...MODES })

const supervisor: Command = {
  name: 'supervisor',
  takes: '[on|off|status] [AGENT]',
  does: 'see or switch what watches agents',
  needs: 'supervision.findings',
  completes: (ui, position) => (position === 0 ? modes(ui, 0) : agentNames(ui, position - 1)),
  async run(ui, words) {
    const [mode, name] = firstWord(words || 'status')
    if (mode === 'status') return showSupervision(ui, name ? await whichAgent(ui, name) : undefined)
    if (mode !== 'on' && mode !== 'off' && mode !== 'rules') throw misuse(supervisor)
    const agent = await whichAgent(ui, name)
    if (!agent) return
    await ui.team.client.call('supervision.set', { name: agent.name, mode })
    ui.say(`${agent.name} is now watched by ${MODES[mode]}.`)
  },
}

async function showSupervision(ui: Ui, only: Agent | undefined): Promise<void> {
  const [vitals, findings] = await Promise.all([
    ui.team.client.call('agents.vitals', {}),
    ui.team.client.call('supervision.findings', { agent: only?.name }),
  ])
  const lines = (width: number): Line[] => [
    ...vitals
      .filter(({ id }) => !only || id === only.id)
      .flatMap(({ name, supervision: { mode, state, strikes } }) => {
        const unheeded = strikes > 0 ? `; ${count(strikes, 'whisper')} did not help` : ''
        return wrap([bold(name), span(` ${state}${unheeded}`), dim(mode === 'off' ? '' : ` · ${MODES[mode]}`)], width)
      }),
    [],
    [findings.length > 0 ? bold('Findings') : dim('It has found nothing.')],
    ...findings.flatMap(({ at, agent, verdict, text }) =>
      item([dim(`${when(at)} `)], [bold(agent), dim(` ${verdict.replace('_', ' ')}: `), span(text)], width),
    ),
  ]
  ui.push(new Page(ui, { title: () => [bold('Supervisor')], lines }))
}

export const agentCommands: Command[] = [
  spawnCommand,
  onAgent('watch', "follow an agent's activity", 'activity.list', (ui, { id }) => ui.push(agentView(ui, id))),
  onAgent('pause', "hold an agent's messages", 'agents.pause', (ui, { name }) => pause(ui, name)),
  onAgent('compact', "compact an agent's context", 'agents.context', (ui, { name }) => compact(ui, name)),
  onAgent('stop', "end an agent's session", 'agents.stop', (ui, { name }) => stop(ui, name)),
  supervisor,
]
