import { realpathSync } from 'node:fs'
import { BullpenError, hasCode } from '../../protocol/core/errors.ts'
import { toName } from '../../protocol/core/names.ts'
import type { Input } from '../../protocol/operations.ts'
import { type HubConnection, type TerminalLease, takeLease } from '../../terminal/hub-connection.ts'
import { ensureHub } from '../hub/background.ts'
import { projectAt } from '../projects/project.ts'
import { channelName, confirm } from '../shell/input.ts'
import type { Shell } from '../shell/shell.ts'
import { assertTerminal, host, terminalProgram } from './host.ts'
import { connectFrom } from './hub-connection.ts'

export interface OwnFlags {
  as?: string
  channels?: string[]
  adopt?: boolean
  acceptTasks?: boolean
  permTarget?: string
  askTarget?: string
  askIrc?: string
}

type Wanted = Input<'hosts.openTerminal'>

/** `bullpen claude` and `bullpen codex`. Gives the harness's exit code. */
export async function openOwnSession(
  shell: Shell,
  harness: 'claude' | 'codex',
  args: string[],
  flags: OwnFlags,
): Promise<number> {
  assertTerminal(shell, harness)
  const spec = { harness, cwd: realpathSync(shell.cwd) }
  terminalProgram(shell, spec)
  await ensureHub(shell)
  const connection = await connectFrom(shell, spec.cwd)
  const { project, warnings } = projectAt(shell, spec.cwd)
  shell.warn(warnings)

  await assertNotOpenElsewhere(connection, args)
  const { me } = await connection.client.call('hub.info', {})
  const name = flags.as ?? (me.kind === 'agent' ? me.name : undefined)
  const wanted: Wanted = {
    name: name ?? toName(`${me.name}-${harness}`, harness),
    kind: 'own',
    spec: { ...spec, permTarget: flags.permTarget, askTarget: flags.askTarget, askChannel: flags.askIrc },
    project,
    channels: flags.channels?.map(channelName),
    acceptTasks: flags.acceptTasks ?? connection.settings.acceptTasks,
    adopt: name !== undefined && flags.adopt === true,
    reuse: true,
  }
  const lease = await (name ? underThatName(connection, wanted) : underAFreeName(connection, wanted))
  shell.note(`This session is @${lease.name}, in ${lease.channels.join(' ') || 'no channel'}.`)
  return host(shell, connection, lease, args)
}

/** Claude Code would resume a session that is open in another process, and the two would write over each other. */
async function assertNotOpenElsewhere({ client }: HubConnection, args: string[]): Promise<void> {
  const agents = await client.call('agents.list', {})
  const agent = agents.find(({ sessionId }) => sessionId && args.some((arg) => arg.split('=').includes(sessionId)))
  if (!agent) return
  throw new BullpenError(
    'conflict',
    `That session is ${agent.name}'s.`,
    `Open it with \`bullpen attach ${agent.name}\`.`,
  )
}

async function underThatName(connection: HubConnection, wanted: Wanted): Promise<TerminalLease> {
  try {
    return await takeLease(connection, wanted)
  } catch (error) {
    if (!hasCode(error, 'confirmation_required') || !(await confirm(`${error.message} Adopt it?`, false))) throw error
    return takeLease(connection, { ...wanted, adopt: true })
  }
}

async function underAFreeName(connection: HubConnection, wanted: Wanted): Promise<TerminalLease> {
  for (let number = 1; ; number++) {
    try {
      return await takeLease(connection, { ...wanted, name: number === 1 ? wanted.name : `${wanted.name}-${number}` })
    } catch (error) {
      if (!hasCode(error, 'conflict', 'confirmation_required')) throw error
    }
  }
}
