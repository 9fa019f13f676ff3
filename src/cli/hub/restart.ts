import { pause } from '../../lib/signals.ts'
import { type HubAddress, portOf } from '../../server/hub-address.ts'
import { localClient } from '../shell/connect.ts'
import type { Shell } from '../shell/shell.ts'
import { down, runningHub, up } from './background.ts'
import { restartService } from './service/install.ts'

const POLL_MS = 250
/** Renewed at every poll, so that a restart which is given up leaves the team running. */
const DRAIN_SECONDS = 5

/** Lets running turns end, then starts this home's hub again as it was started before, on the same ports. */
export async function restart(shell: Shell, patienceSeconds: number) {
  shell.assertPerson('restart the hub')
  const hub = await runningHub(shell.home)
  const interrupted = hub ? await drain(shell, hub, patienceSeconds) : []
  await down(shell)
  await restartService(shell)
  const ports = hub && { port: portOf(hub.url), ...(hub.ircPort !== null && { ircPort: hub.ircPort }) }
  const { url, ircPort, pid } = await up(shell, { ...hub?.flags, ...ports })
  return { url, ircPort, pid, interrupted }
}

/** Gives those who were still working when patience ran out. One that waits for a person is not waited for. */
async function drain(shell: Shell, hub: HubAddress, patienceSeconds: number): Promise<string[]> {
  const client = localClient(shell.home, hub.url)
  const giveUpAt = Date.now() + patienceSeconds * 1000
  for (let said = ''; ; await pause(POLL_MS)) {
    await client.call('hub.drain', { seconds: DRAIN_SECONDS })
    const attended = (await client.call('hosts.terminals', {})).map(({ memberId }) => memberId)
    const agents = (await client.call('agents.list', {})).filter(({ id }) => !attended.includes(id))
    const busy = agents.filter(({ status }) => status === 'working' || status === 'compacting').map(({ name }) => name)
    if (busy.length === 0 || Date.now() >= giveUpAt) return busy
    const progress = `Waiting for ${busy.join(', ')} to end the turn.`
    if (progress !== said) shell.note(progress)
    said = progress
  }
}
