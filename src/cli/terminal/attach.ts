import { existsSync } from 'node:fs'
import { pause } from '../../lib/signals.ts'
import type { Agent } from '../../protocol/core/agent.ts'
import { BullpenError } from '../../protocol/core/errors.ts'
import { isNamed, suggest } from '../../protocol/core/names.ts'
import { takeLease } from '../../terminal/hub-connection.ts'
import { showPane } from '../../terminal/tmux.ts'
import { isDown, isInTurn } from '../shell/agent-status.ts'
import type { Shell } from '../shell/shell.ts'
import { assertTerminal, host, terminalProgram } from './host.ts'
import { connectFrom } from './hub-connection.ts'
import { paneOf } from './spawned.ts'

const POLL_MS = 200

/** Shows an agent's tmux pane, or borrows a headless agent's session for this terminal and gives it back. */
export async function attach(shell: Shell, name: string, now: boolean): Promise<void> {
  assertTerminal(shell, 'attach')
  let agent = await agentNamed(shell, name)
  const terminal = (await shell.call('hosts.terminals', {})).find(({ memberId }) => memberId === agent.id)
  // A host that was killed leaves its pane on record, and a later tmux server gives that id to another.
  const pane = terminal?.kind === 'spawned' && (await paneOf(shell, agent.id))
  if (pane) return showPane(shell.env, pane)

  if (!existsSync(agent.cwd)) {
    throw new BullpenError('not_found', `${agent.name} works in ${agent.cwd}, which is not on this machine.`)
  }
  terminalProgram(shell, agent)
  const connection = await connectFrom(shell, agent.cwd)
  if (terminal) {
    throw new BullpenError(
      'conflict',
      `${agent.name} is already open in a terminal.`,
      'One session is never open twice.',
    )
  }
  if (!now && isInTurn(agent))
    shell.note(`Waiting for ${agent.name}'s turn to end. With --now, it is cut short and given again.`)
  while (!now && isInTurn(agent) && (await pause(POLL_MS))) agent = await agentNamed(shell, agent.name)

  const wasRunning = !isDown(agent)
  // This returns once the headless process has ended.
  await shell.call('agents.stop', { name: agent.id })
  const lease = await takeLease(connection, { name: agent.name, kind: 'attached', spec: {}, reuse: true })
  try {
    await host(shell, connection, lease, [])
  } finally {
    // The host waits only briefly for a slow hub to hear of its leaving.
    await shell.call('hosts.leave', { hostId: lease.hostId })
    const after = (await shell.call('agents.list', {})).find(({ id }) => id === agent.id)
    // Unless someone has stopped it or started it elsewhere meanwhile.
    if (after?.status === 'dormant' && wasRunning) {
      await shell.call('agents.spawn', { name: after.name, on: lease.formerHost ?? undefined })
      shell.note(`${after.name} is headless again, in the same session.`)
    } else if (after?.status === 'dormant') {
      await shell.call('agents.stop', { name: after.id })
    }
  }
}

async function agentNamed(shell: Shell, name: string): Promise<Agent> {
  const agents = await shell.call('agents.list', {})
  const agent = agents.find((one) => isNamed(one.name, name))
  if (agent) return agent
  const hint = suggest(
    name,
    agents.map((one) => one.name),
  )
  throw new BullpenError('not_found', `No agent named "${name}".`, hint ?? '`bullpen list` shows them.')
}
