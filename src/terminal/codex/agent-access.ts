import { allowedBy } from '../../harnesses/codex/managed.ts'
import { PLAIN_PROFILE } from '../../harnesses/codex/own-sandbox.ts'
import { accessFor, asksAlways, bareAccess, rightsUnder } from '../../harnesses/codex/policy.ts'
import { domainsIn, PROFILES, profileConfig } from '../../harnesses/codex/profiles.ts'
import type { CodexProject } from '../../harnesses/codex/project.ts'
import { type Circumstances, type FileChange, type Handling, handlingOf } from '../../harnesses/codex/requests.ts'
import { CodexShell } from '../../harnesses/codex/shell.ts'
import type { Requirements } from '../../harnesses/codex/wire.ts'
import { Notification, RequestParams } from '../../harnesses/codex/wire.ts'
import type { Rights } from '../../protocol/core/fields.ts'
import type { Agent } from '../program.ts'
import type { Access } from './access.ts'
import { type Filter, type Message, opensThread } from './relay.ts'

const COMMAND_APPROVAL = 'item/commandExecution/requestApproval'
/** These begin a turn with whatever settings the thread has. */
const BEGINS_A_TURN = ['review/start', 'thread/shellCommand', 'thread/queue/start', 'thread/goal/set']

/** The app server, on a connection of our own. */
interface Server {
  send(method: string, params: object): Promise<unknown>
  tell(threadId: string, text: string): Promise<void>
}

interface Setting {
  requirements: Requirements
  project: CodexProject
  shell: CodexShell | undefined
  /** Whether not even Codex's own sandbox works here. */
  isBare: boolean
}

/** Holds every thread and turn of an agent's terminal to the profiles that it has headless, whoever starts them. */
export class AgentAccess implements Access, Filter {
  readonly needsRestoring = false
  readonly #agent: Agent
  readonly #project: CodexProject
  readonly #shell: CodexShell | undefined
  readonly #server: Server
  readonly #isBare: boolean
  readonly #requirements: Requirements
  /** A request to edit names no file; the item that came before it does. */
  readonly #changes = new Map<string, FileChange>()
  /** The person's requests that begin a turn, until the server has answered them. */
  readonly #beginning = new Set<Message['id']>()
  /** The commands that the terminal is asking the person about, by request. */
  readonly #dialogs = new Map<Message['id'], Extract<Handling, { ask: unknown }>>()
  /** The thread on which a woken turn is running. Until it ends, nothing that the terminal starts gets more rights. */
  #woken: string | undefined
  #rights: Rights = 'read'

  constructor(agent: Agent, server: Server, { project, shell, isBare, requirements }: Setting) {
    this.#requirements = requirements
    this.#agent = agent
    this.#project = project
    this.#shell = shell
    this.#server = server
    this.#isBare = isBare
    if (agent.sandbox) agent.sandbox.ownDomains = domainsIn(project.user)
  }

  get circumstances(): Circumstances {
    return { rights: this.#rights, asksAlways: asksAlways(this.#agent), shell: this.#shell, rules: this.#agent }
  }

  async wake(threadId: string, rights: Rights, start: (settings: object) => Promise<unknown>): Promise<void> {
    if (this.#beginning.size > 0) throw new Error('a turn is running')
    this.#woken = threadId
    try {
      await start(await this.#enter(rights))
    } catch (error) {
      this.#woken = undefined
      throw error
    }
  }

  /** One that Codex began by itself has the settings of the turn before. */
  async onTurn(): Promise<void> {
    await this.#enter(this.#rights)
  }

  async toServer(message: Message): Promise<Message> {
    const { id, method, params } = message
    if (method === undefined) return this.#onAnswer(message)
    if (opensThread(message)) return { ...message, params: this.#threadParams(params ?? {}) }
    const isTitling = params?.permissions === ':read-only' && Boolean(params.outputSchema)
    const withAccess = (access: object) => ({
      ...message,
      params: { ...params, cwd: null, sandboxPolicy: null, permissions: null, ...access },
    })
    if (method === 'thread/settings/update') return withAccess(this.#settingsFor(this.#rights))
    if (method === 'turn/start' && !isTitling) return withAccess(await this.#enterForPerson(id))
    if (BEGINS_A_TURN.includes(method)) await this.#enterForPerson(id, params?.threadId)
    return message
  }

  toTerminal({ id, method, params }: Message, answer: (reply: Message) => void): boolean {
    if (method === undefined) this.#beginning.delete(id)
    else if (id !== undefined) return this.#onRequest(id, method, params, answer)
    const notification = Notification.safeParse({ method, params }).data
    if (notification) this.#onNotification(notification)
    return true
  }

  #threadParams(params: Record<string, unknown>): Record<string, unknown> {
    const agent = this.#agent
    const { user, config } = this.#project
    return {
      ...params,
      cwd: agent.cwd,
      model: params.model ?? agent.model,
      sandbox: null,
      // Each turn sets its own profile. Opening a writable thread would mark the project trusted in the user's config.toml.
      permissions: this.#isBare ? PLAIN_PROFILE : PROFILES.read,
      // The terminal's own tools start turns that would pass for the person's.
      dynamicTools: undefined,
      config: {
        ...(agent.effort && { model_reasoning_effort: agent.effort }),
        ...Object(params.config),
        ...config,
        ...profileConfig(agent, user),
        ...this.#shell?.config(user, this.#rights),
      },
    }
  }

  /** Gives the turn's settings. */
  async #enter(given: Rights): Promise<object> {
    const rights = rightsUnder(this.#agent, given)
    this.#rights = rights
    await this.#agent.turns.enter(rights)
    this.#shell?.prepare(rights)
    return this.#settingsFor(rights)
  }

  #settingsFor(rights: Rights): object {
    return allowedBy(this.#requirements, (this.#isBare ? bareAccess : accessFor)(this.#agent, rights))
  }

  /** With `threadId`, the settings are also given to that thread. */
  async #enterForPerson(id: Message['id'], threadId?: unknown): Promise<object> {
    this.#beginning.add(id)
    try {
      const settings = await this.#enter(this.#woken ? this.#rights : 'write')
      if (threadId) await this.#server.send('thread/settings/update', { threadId, ...settings })
      return settings
    } catch (error) {
      this.#beginning.delete(id)
      throw error
    }
  }

  /** A request that the rules settle is not shown: its dialog would take whichever key the person pressed next. */
  #onRequest(id: string | number, method: string, body: Message['params'], answer: (reply: Message) => void): boolean {
    const params = RequestParams.safeParse(body).data
    const handling = params && handlingOf(method, params, this.#changes.get(params.itemId ?? ''), this.circumstances)
    if (handling && 'ask' in handling && method === COMMAND_APPROVAL) this.#dialogs.set(id, handling)
    if (!handling || !('verdict' in handling)) return true
    const { verdict, resultFor } = handling
    const told = verdict.allow ? undefined : this.#server.tell(String(body?.threadId), verdict.reason)
    void Promise.allSettled([told]).then(async () => answer({ id, result: await resultFor(verdict) }))
    return false
  }

  /** A command that the person lets out in the terminal is started just as one that the overseer lets out. */
  async #onAnswer(message: Message): Promise<Message> {
    const isAllowed = /^\{?"accept/.test(JSON.stringify(Object(message.result).decision ?? null))
    if (isAllowed) await this.#dialogs.get(message.id)?.resultFor({ allow: true })
    return message
  }

  #onNotification(notification: Notification): void {
    const { method, params } = notification
    this.#shell?.observe(notification)
    if (method === 'serverRequest/resolved') this.#dialogs.delete(params.requestId)
    if (method === 'turn/completed' && params.threadId === this.#woken) this.#woken = undefined
    if (method === 'item/started' && params.item.type === 'fileChange') this.#changes.set(params.item.id, params.item)
    if (method === 'item/completed' && params.item.type === 'fileChange') this.#changes.delete(params.item.id)
    if (method !== 'item/completed' || params.item.type !== 'commandExecution') return
    const { command, status, aggregatedOutput } = params.item
    const failure = status === 'failed' ? (aggregatedOutput ?? '') : undefined
    this.#agent.turns.onCommandEnded(CodexShell.commandIn(command) ?? command, failure)
  }
}
