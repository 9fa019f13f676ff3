import pLimit from 'p-limit'
import { z } from 'zod'
import { withoutNulls } from '../lib/json.ts'
import { aborted } from '../lib/signals.ts'
import { BullpenError, explain, hasCode } from '../protocol/core/errors.ts'
import { ChannelName, MemberName } from '../protocol/core/fields.ts'
import { nameKey } from '../protocol/core/names.ts'
import { parseInput } from '../protocol/core/parse.ts'
import { TerminalHost } from './host.ts'
import { type HubConnection, takeLease } from './hub-connection.ts'
import type { Identity } from './team-tools.ts'
import type { Terminal } from './terminal.ts'

const Join = z.strictObject({
  name: MemberName.optional().describe('Pick a short one that fits your work'),
  channels: z.array(ChannelName).optional().describe("By default the project's"),
  adopt: z.boolean().optional().describe('Take over a dormant member; only once the user has agreed'),
  leave: z.boolean().optional().describe('Leave the team instead'),
})
type Join = z.infer<typeof Join>

export const JOIN_TOOL = {
  name: 'join',
  description: 'Join the Bullpen team, only when the user asks you to. The other tools work once you have.',
  inputSchema: { type: 'object' as const, properties: z.toJSONSchema(Join).properties },
}

export interface JoinContext {
  /** Called at the first need, since the hub may start after the session. */
  connection(): Promise<HubConnection>
  cwd: string
  project: { name: string; root: string }
  /** The session's terminal, if it is one that we can wake. It may fail, saying why not. */
  terminal(threadId: string | undefined): Promise<Terminal | undefined>
  onJoined(identity: Identity, left: AbortSignal): void
}

/** Whether, and as whom, the session behind one `bullpen mcp` is on the team. */
export class Membership {
  readonly #context: JoinContext
  readonly #queue = pLimit(1)
  #joined: { identity: Identity; left: AbortSignal; leave(): Promise<void> } | undefined

  constructor(context: JoinContext) {
    this.#context = context
  }

  get identity(): Identity | undefined {
    return this.#joined?.left.aborted ? undefined : this.#joined?.identity
  }

  /** Carries out the `join` tool. Calls take turns, since a model can make two at once. */
  join(input: unknown, threadId?: string): Promise<string> {
    return this.#queue(() => this.#join(parseInput(Join, withoutNulls(input), 'join'), threadId))
  }

  async leave(): Promise<void> {
    await this.#joined?.leave()
    this.#joined = undefined
  }

  async #join(input: Join, threadId: string | undefined): Promise<string> {
    if (input.leave) return this.leave().then(() => 'You are not on the team now. Your name and inbox are kept.')
    if (this.identity) throw new BullpenError('conflict', `You are on the team already, as ${this.identity.name}.`)
    const connection = await this.#context.connection()
    const { me } = await connection.client.call('hub.info', {})
    const name = input.name ?? (me.kind === 'agent' ? me.name : undefined)
    if (!name) throw new BullpenError('invalid_input', 'Give the `name` to join under.', await dormantNames(connection))
    const terminal = await this.#context.terminal(threadId).catch(explain)
    try {
      if (typeof terminal === 'object') return await this.#host(connection, terminal, { ...input, name })
      const isOwnName = me.kind === 'agent' && nameKey(me.name) === nameKey(name)
      const identity = isOwnName
        ? { client: connection.client, name: me.name }
        : await enrol(connection, name, input.adopt)
      for (const channel of input.channels ?? []) await identity.client.call('channels.join', { channel })
      const left = new AbortController()
      this.#enter({ ...identity, hosted: false }, left.signal, async () => left.abort())
      return `You are @${identity.name}. Nothing can wake you${terminal ? ` (${terminal})` : ''}, so check your \`inbox\`.`
    } catch (error) {
      if (!hasCode(error, 'confirmation_required')) throw error
      const hint = 'Ask the user. If they agree, join again with `adopt: true`; if not, pick another name.'
      throw new BullpenError(error.code, error.message, hint)
    }
  }

  async #host(
    connection: HubConnection,
    terminal: Terminal,
    { name, channels, adopt }: Join & { name: string },
  ): Promise<string> {
    const { cwd, project } = this.#context
    const { acceptTasks } = connection.settings
    const spec = { harness: terminal.harness, cwd }
    const lease = await takeLease(connection, { name, kind: 'own', spec, project, channels, adopt, acceptTasks })
    const host = new TerminalHost(connection, lease, terminal)
    void aborted(host.gone).then(() => host.leave())
    this.#enter(host, host.gone, () => host.leave())
    return `${host.session.instructions}\n\nYour channels: ${lease.channels.join(' ') || 'none'}`
  }

  #enter(identity: Identity, left: AbortSignal, leave: () => Promise<void>): void {
    this.#joined = { identity, left, leave }
    this.#context.onJoined(identity, left)
  }
}

async function dormantNames({ client }: HubConnection): Promise<string | null> {
  const dormant = (await client.call('members.list', {})).filter(
    (one) => one.kind === 'agent' && one.presence === 'dormant',
  )
  return dormant.length > 0 ? `Pick a new one, or adopt one of: ${dormant.map(({ name }) => name).join(', ')}.` : null
}

/** A member with no host, which acts with a credential of its own. A model can never become a person this way. */
async function enrol({ client, connect }: HubConnection, name: string, confirm = false) {
  const members = await client.call('members.list', { archived: true })
  const holder = members.find((member) => nameKey(member.name) === nameKey(name))
  if (holder && holder.kind !== 'agent') {
    throw new BullpenError('conflict', `The name "${holder.name}" belongs to a ${holder.kind}.`, 'Pick another.')
  }
  const member = await (holder
    ? client.call('members.adopt', { name, confirm })
    : client.call('members.create', { name }))
  return { client: connect(member.token), name: member.name }
}
