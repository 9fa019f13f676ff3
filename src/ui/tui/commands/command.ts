import type { Agent } from '../../../protocol/core/agent.ts'
import { BullpenError } from '../../../protocol/core/errors.ts'
import { nameKey, suggest } from '../../../protocol/core/names.ts'
import type { OperationName } from '../../../protocol/operations.ts'
import type { Candidate } from '../../model/completion.ts'
import type { Ui } from '../ui.ts'
import { pick } from '../views/prompt.ts'

export interface Command {
  name: string
  /** Its arguments, as the help shows them. */
  takes: string
  does: string
  /** It is offered only to those whom the hub lets call this. */
  needs?: OperationName
  /** Candidates for the argument at this position, counted from 0. */
  completes?(ui: Ui, position: number): Candidate[]
  /** `words` is all that follows the name. */
  run(ui: Ui, words: string): unknown
}

export function firstWord(words: string): [first: string, rest: string] {
  const [, first = '', rest = ''] = /^(\S*)\s*([\s\S]*)$/.exec(words) ?? []
  return [first, rest]
}

export function misuse({ name, takes }: Command): BullpenError {
  return new BullpenError('invalid_input', `Write it as /${name} ${takes}`)
}

/** Completes the first argument. */
export function oneOf(choices: Record<string, string>): NonNullable<Command['completes']> {
  return (_, position) => (position === 0 ? Object.entries(choices).map(([text, hint]) => ({ text, hint })) : [])
}

export function agentNames({ state }: Ui, position = 0): Candidate[] {
  return position === 0 ? state.agents.map(({ name, status }) => ({ text: name, hint: status })) : []
}

export function findAgent({ state }: Ui, given: string): Agent | undefined {
  return state.agents.find(({ name }) => nameKey(name) === nameKey(given.replace(/^@/, '')))
}

/** The agent named, else the one in view, else the only one, else the one that the person picks. */
export async function whichAgent(ui: Ui, given: string): Promise<Agent | undefined> {
  const { agents } = ui.state
  const agent = given ? findAgent(ui, given) : (ui.chat.agentInView() ?? (agents.length === 1 ? agents[0] : undefined))
  if (agent) return agent
  const names = agents.map(({ name }) => name)
  if (given) throw new BullpenError('not_found', `No agent named "${given}".`, suggest(given, names))
  if (agents.length === 0) throw new BullpenError('not_found', 'There is no agent yet.', '/spawn starts one.')
  const chosen = await pick(ui, 'Which agent?', agentNames(ui))
  return chosen && findAgent(ui, chosen.text)
}
