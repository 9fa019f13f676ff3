import { oneLine } from '../../../lib/text.ts'
import { BullpenError } from '../../../protocol/core/errors.ts'
import { gist } from '../../model/gist.ts'
import { recapSince } from '../../model/recap.ts'
import { mayDecide } from '../../model/rights.ts'
import { isResumable } from '../../model/work/runs.ts'
import type { Ui } from '../ui.ts'
import { resume } from '../views/agent.ts'
import { changesView, openChange } from '../views/changes.ts'
import { decide, decisionsView } from '../views/decisions.ts'
import { pick } from '../views/prompt.ts'
import { showRecap } from '../views/recap.ts'
import { resumeRun, startRun } from '../views/run-list.ts'
import { agentNames, type Command, findAgent } from './command.ts'

const decideCommand: Command = {
  name: 'decide',
  takes: '[MESSAGE]',
  does: 'make a message the decision of its thread',
  needs: 'threads.decide',
  async run(ui, words) {
    if (words) return decide(ui, await ui.team.client.call('messages.get', { id: words }))
    const said = ui.chat.timeline.messages.filter(({ kind }) => kind !== 'notice').reverse()
    if (said.length === 0) throw new BullpenError('not_found', 'Nothing has been said here to decide on.')
    const decidable = said.filter((message) => mayDecide(ui.state, message))
    if (decidable.length === 0) {
      const hint = 'It takes an open thread that you have written in, or a message from you or to you.'
      throw new BullpenError('not_found', 'There is nothing here that you can decide.', hint)
    }
    const options = decidable.map((message) => ({ text: gist(message.text), hint: message.author, message }))
    const chosen = await pick(ui, 'Which message is the decision?', options)
    if (chosen) await decide(ui, chosen.message)
  },
}

const resumeCommand: Command = {
  name: 'resume',
  takes: '[AGENT|RUN]',
  does: 'go on with a paused agent or a stopped run',
  needs: 'agents.resume',
  completes: agentNames,
  async run(ui, words) {
    if (!words) return pickResumable(ui)
    const agent = findAgent(ui, words)
    return agent ? resume(ui, agent) : resumeRun(ui, await ui.team.client.call('runs.get', { id: words }))
  },
}

async function pickResumable(ui: Ui): Promise<void> {
  const runs = (await ui.team.client.call('runs.list', {})).filter(isResumable)
  const agents = ui.state.agents.filter(({ paused, status }) => paused || status === 'stopped' || status === 'failed')
  const options = [
    ...runs.map((run) => ({ text: oneLine(run.goal, 200), hint: `${run.status} run`, go: () => resumeRun(ui, run) })),
    ...agents.map((agent) => ({ text: agent.name, hint: `${agent.status} agent`, go: () => resume(ui, agent) })),
  ]
  if (options.length === 0) return ui.say('No agent is paused or stopped, and no run is waiting.')
  await (await pick(ui, 'Resume which?', options))?.go()
}

export const workCommands: Command[] = [
  decideCommand,
  {
    name: 'why',
    takes: '[WORDS|PATH]',
    does: 'find decisions, with what they replaced',
    run: (ui, words) => (words ? ui.push(decisionsView(ui, words)) : ui.show('Decisions')),
  },
  {
    name: 'run',
    takes: 'GOAL',
    does: "work at a goal until the project's checks pass",
    needs: 'runs.start',
    run: startRun,
  },
  resumeCommand,
  {
    name: 'changes',
    takes: '[CHANGE]',
    does: 'review work, and land it or send it back',
    needs: 'changes.list',
    run: async (ui, ref) =>
      ref ? openChange(ui, (await ui.team.client.call('changes.get', { ref })).id) : ui.push(changesView(ui)),
  },
  {
    name: 'recap',
    takes: '',
    does: 'see what happened while you were away',
    needs: 'visits.mark',
    async run(ui) {
      const { client, closed } = ui.team
      showRecap(ui, await recapSince((await client.call('visits.mark', {})).awaySince).load(client, undefined, closed))
    },
  },
]
