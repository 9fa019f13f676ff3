import type { Agent } from '../../../protocol/core/agent.ts'
import { parseMentions } from '../../../protocol/core/mentions.ts'
import { isOwner } from '../../model/state.ts'
import type { Line } from '../text/line.ts'
import { markdown } from '../text/markdown.ts'
import type { Ui } from '../ui.ts'
import { pick } from '../views/prompt.ts'
import { startRun } from '../views/run-list.ts'

/** What an empty conversation shows: the next thing to do. */
export function welcome(ui: Ui, width: number): Line[] {
  return [[], ...markdown(invitation(ui), width)]
}

function invitation(ui: Ui): string {
  const { address } = ui.chat
  if (address.startsWith('@')) return `Nothing has been said here yet. What you write goes to ${address} alone.`
  if (!address.startsWith('#')) return 'Nothing has been said here yet.'
  const [agent] = available(ui)
  if (!isOwner(ui.state)) {
    return `**Welcome to ${address}.** ${agent ? `Mention an agent, such as @${agent.name}, to wake it.` : 'No agent is running yet.'}`
  }
  if (agent) {
    return `**Welcome to ${address}.**

Mention an agent to wake it. It answers here:
- @${agent.name} what does this project do?

Or say what you want done, in plain words. A run works at it until the project's checks pass:
- \`/run make the failing test pass\`

Agents keep working when you leave. \`?\` lists every key.`
  }
  const programs = ui.machine.programs()
  if (programs.some(({ installed }) => installed)) {
    return `**Welcome to ${address}.** No agent is running yet.

- \`/spawn\` starts one in this project.
- \`/run GOAL\` works at a goal until the project's checks pass.
- \`/harness\` chooses the harness and model, and signs you in.`
  }
  const ways = programs.slice(0, 2).map(({ title, installCommand }) => `- ${title}: \`${installCommand}\``)
  return `**Welcome to ${address}.** No harness is installed, so no agent can run yet.

${ways.join('\n')}

Then \`/spawn\` starts an agent, and \`/doctor\` checks the set-up.`
}

/** Those of this project first. */
function available({ state, machine }: Ui): Agent[] {
  return state.agents
    .filter(({ status }) => status !== 'stopped' && status !== 'failed')
    .toSorted((a, b) => Number(b.cwd === machine.root) - Number(a.cwd === machine.root))
}

/**
 * The first thing said in a channel, if it names nobody, would go unheard, so this asks what it is meant as.
 * It gives the text to send, or undefined if that has been dealt with.
 */
export async function firstWords(ui: Ui, text: string): Promise<string | undefined> {
  const { address, timeline } = ui.chat
  const { members } = ui.state
  const isFirst = !timeline.hasOlder && !timeline.hasNewer && timeline.messages.every(({ kind }) => kind === 'notice')
  const isAlone = isOwner(ui.state) && members.filter(({ kind }) => kind === 'human').length === 1
  const isAddressed = parseMentions(text).length > 0
  if (!address.startsWith('#') || !isFirst || !isAlone || isAddressed || ui.state.outbox.length > 0) return text

  ui.team.setDraft(address, text)
  const asking = available(ui).map(({ name }) => ({
    text: `Ask @${name}`,
    hint: 'it answers here',
    sends: `@${name} ${text}`,
  }))
  const running = { text: 'Start a run', hint: 'work at it until the checks pass', sends: undefined }
  const posting = { text: 'Just post it', hint: 'it wakes nobody', sends: text }
  const chosen = await pick(ui, 'Who is this for?', [...asking.slice(0, 5), running, posting], text)
  if (chosen === running) await startRun(ui, text)
  if (chosen) ui.team.setDraft(address, '')
  return chosen?.sends
}
