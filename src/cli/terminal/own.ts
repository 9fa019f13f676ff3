import { realpathSync } from 'node:fs'
import { BullpenError, hasCode } from '../../protocol/core/errors.ts'
import { toName } from '../../protocol/core/names.ts'
import type { Input } from '../../protocol/operations.ts'
import { type Ticket, takeSeat, type Venue } from '../../terminal/seat.ts'
import { ensureHub } from '../ensure-hub.ts'
import { channelName, confirm } from '../input.ts'
import type { Shell } from '../shell.ts'
import { assertTerminal, host, terminalProgram } from './host.ts'
import { projectAt, venueAt } from './venue.ts'

export interface OwnFlags {
  as?: string
  channels?: string[]
  adopt?: boolean
  acceptTasks?: boolean
  permTarget?: string
  askTarget?: string
  askIrc?: string
}

type Wanted = Input<'hosts.seat'>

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
  const venue = await venueAt(shell, spec.cwd)
  const { project, warnings } = projectAt(shell, spec.cwd)
  shell.warn(warnings)

  await assertNotOpenElsewhere(venue, args)
  const { me } = await venue.client.call('hub.info', {})
  const name = flags.as ?? (me.kind === 'agent' ? me.name : undefined)
  const wanted: Wanted = {
    name: name ?? toName(`${me.name}-${harness}`, harness),
    kind: 'own',
    spec: { ...spec, permTarget: flags.permTarget, askTarget: flags.askTarget, askChannel: flags.askIrc },
    project,
    channels: flags.channels?.map(channelName),
    acceptTasks: flags.acceptTasks ?? venue.settings.acceptTasks,
    adopt: name !== undefined && flags.adopt === true,
    reuse: true,
  }
  const ticket = await (name ? underThatName(venue, wanted) : underAFreeName(venue, wanted))
  shell.note(`This session is @${ticket.name}, in ${ticket.channels.join(' ') || 'no channel'}.`)
  return host(shell, venue, ticket, args)
}

/** Claude Code would resume a session that is open in another process, and the two would write over each other. */
async function assertNotOpenElsewhere({ client }: Venue, args: string[]): Promise<void> {
  const agents = await client.call('agents.list', {})
  const agent = agents.find(({ sessionId }) => sessionId && args.some((arg) => arg.split('=').includes(sessionId)))
  if (!agent) return
  throw new BullpenError(
    'conflict',
    `That session is ${agent.name}'s.`,
    `Open it with \`bullpen attach ${agent.name}\`.`,
  )
}

async function underThatName(venue: Venue, wanted: Wanted): Promise<Ticket> {
  try {
    return await takeSeat(venue, wanted)
  } catch (error) {
    if (!hasCode(error, 'confirmation_required') || !(await confirm(`${error.message} Adopt it?`, false))) throw error
    return takeSeat(venue, { ...wanted, adopt: true })
  }
}

async function underAFreeName(venue: Venue, wanted: Wanted): Promise<Ticket> {
  for (let number = 1; ; number++) {
    try {
      return await takeSeat(venue, { ...wanted, name: number === 1 ? wanted.name : `${wanted.name}-${number}` })
    } catch (error) {
      if (!hasCode(error, 'conflict', 'confirmation_required')) throw error
    }
  }
}
