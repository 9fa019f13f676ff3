import type * as Acp from '@agentclientprotocol/sdk'
import { BullpenError } from '../../protocol/core/errors.ts'
import type { Rights } from '../../protocol/core/fields.ts'
import { VERSION } from '../../protocol/core/version.ts'
import type { SessionOptions } from '../harness.ts'
import { cheapest } from '../prices.ts'
import type { Connection } from './connection.ts'
import type { Preparation } from './preset.ts'
import { serversFor } from './servers.ts'

const PROTOCOL_VERSION = 1

export interface Opened {
  id: string
  resumed: boolean
  resumable: boolean
  takesPictures: boolean
  model: string | undefined
  /** Puts the session into the mode for a turn with these rights. */
  enterModeFor(rights: Rights): Promise<void>
}

type State = Pick<Acp.NewSessionResponse, 'sessionId' | 'modes' | 'configOptions'>

/** The handshake, then a new or a resumed session with the model, effort and mode that were asked for. */
export async function openSession(
  connection: Connection,
  options: SessionOptions,
  { modes, trialMode }: Preparation,
  withServers: boolean,
): Promise<Opened> {
  const { agent, title, preset } = connection
  const hello = {
    protocolVersion: PROTOCOL_VERSION,
    clientCapabilities: {},
    clientInfo: { name: 'bullpen', version: VERSION },
  }
  const { protocolVersion, agentCapabilities: can = {} } = await connection.promptly<Acp.InitializeResponse>(
    agent.request('initialize', hello),
  )
  if (protocolVersion !== PROTOCOL_VERSION) {
    const message = `${title} speaks version ${protocolVersion} of ACP, and Bullpen speaks version ${PROTOCOL_VERSION}.`
    throw new BullpenError('harness_unavailable', message)
  }

  const place = { cwd: options.cwd, mcpServers: withServers ? serversFor(options, can, title) : [] }
  const earlier = options.resume ? await resume(connection, can, { ...place, sessionId: options.resume }) : undefined
  const state = earlier ?? (await connection.promptly<State>(agent.request('session/new', place)))
  const thrifty = options.thrifty && (await cheapestBeside(state, options.model))
  const model = thrifty || options.model
  if (model && (thrifty || !preset?.modelOption)) await choose(connection, state, 'model', model)
  if (options.effort) await choose(connection, state, 'thought_level', options.effort)

  // An agent that we know nothing about stays in the mode that it starts in, and goes back to it for read-only turns.
  const first = state.modes?.currentModeId ?? optionOf(state, 'mode')?.currentValue
  const wanted = { read: modes?.read ?? first, write: options.permissionMode ?? modes?.write ?? first }
  let current = first
  const enter = async (mode: string | undefined) => {
    if (mode === undefined || mode === current) return
    await choose(connection, state, 'mode', mode)
    current = mode
  }
  await enter(trialMode)
  // Both, so that one which is missing shows now and not in some later turn.
  await enter(wanted.read)
  await enter(wanted.write)
  return {
    id: state.sessionId,
    resumed: earlier !== undefined,
    resumable: resumeMethod(can) !== undefined,
    takesPictures: can.promptCapabilities?.image === true,
    model: model ?? optionOf(state, 'model')?.currentValue,
    enterModeFor: (rights) => enter(wanted[rights]),
  }
}

function resumeMethod({ sessionCapabilities, loadSession }: Acp.AgentCapabilities) {
  if (sessionCapabilities?.resume) return 'session/resume'
  return loadSession ? 'session/load' : undefined
}

async function resume(
  connection: Connection,
  can: Acp.AgentCapabilities,
  request: Acp.LoadSessionRequest,
): Promise<State | undefined> {
  const method = resumeMethod(can)
  if (!method) return undefined
  try {
    return { ...(await connection.promptly(connection.agent.request(method, request))), sessionId: request.sessionId }
  } catch (error) {
    // Agents have no common code for a session that is gone. But silence, a crash or a sign-in must not cost the history.
    const { cause, hint } = BullpenError.from(error)
    if (cause && !hint) return undefined
    throw error
  }
}

const WORDS = { model: 'model', thought_level: 'effort', mode: 'mode' }

function optionOf({ configOptions }: State, category: keyof typeof WORDS) {
  return configOptions?.flatMap((one) => (one.type === 'select' && one.category === category ? [one] : []))[0]
}

function choicesOf(state: State, category: keyof typeof WORDS): string[] | undefined {
  const choices = optionOf(state, category)?.options.flatMap((one) => ('options' in one ? one.options : [one]))
  return choices?.map((one) => one.value)
}

/** Only among the models of the same provider, so that the agent's work goes to no other. */
function cheapestBeside(state: State, model = optionOf(state, 'model')?.currentValue): Promise<string | undefined> {
  const providerOf = (name = '') => name.slice(0, name.indexOf('/') + 1)
  const offered = choicesOf(state, 'model')?.filter((name) => providerOf(name) === providerOf(model)) ?? []
  return cheapest(offered.map((name) => ({ name, model: name })))
}

async function choose(connection: Connection, state: State, category: keyof typeof WORDS, value: string) {
  const { agent, title } = connection
  const { sessionId } = state
  const option = optionOf(state, category)
  const modes = category === 'mode' ? state.modes?.availableModes.map(({ id }) => id) : undefined
  const offered = choicesOf(state, category) ?? modes ?? []
  if (!offered.includes(value)) {
    const hint =
      offered.length > 0 ? `It has ${offered.slice(0, 30).join(', ')}.` : 'It offers no choice of that over ACP.'
    throw new BullpenError('invalid_input', `${title} has no ${WORDS[category]} "${value}".`, hint)
  }
  if (!option) return void (await connection.promptly(agent.request('session/set_mode', { sessionId, modeId: value })))
  const request = agent.request('session/set_config_option', { sessionId, configId: option.id, value })
  // One choice can change the others: each model has its own efforts.
  state.configOptions = (await connection.promptly(request)).configOptions
}
