import { setMaxListeners } from 'node:events'
import { BullpenError } from '../../protocol/core/errors.ts'
import { LiveTeam } from '../../ui/model/live-team.ts'
import { Terminal } from '../../ui/tui/terminal.ts'
import { lastingClients } from '../shell/lasting-clients.ts'
import type { Shell } from '../shell/shell.ts'
import { draftFile } from './draft-file.ts'
import { thisMachine } from './machine.ts'

/** Opens the terminal UI on a conversation, for work in a project, and returns when the person leaves. */
export async function openTerminalUi(shell: Shell, root: string, address: string): Promise<void> {
  const { me } = await shell.call('hub.info', {})
  const drafts = draftFile(shell.home.drafts, `${me.id} ${root}`)
  const team = new LiveTeam((await lastingClients(shell)).client, { drafts })
  setMaxListeners(0, team.closed)
  try {
    const [{ createUi }] = await Promise.all([loadUi(), team.ready])
    const { connection } = team.snapshot()
    if (connection.state === 'refused') throw new BullpenError('unauthorized', connection.error)
    const ui = createUi(team, thisMachine(shell, root), new Terminal(process.stdin, process.stdout))
    for (const signal of ['SIGTERM', 'SIGHUP']) process.once(signal, () => ui.exit())
    await ui.run(address)
  } finally {
    team.close()
    shell.warn(drafts.flush())
  }
}

/** React picks its faster build by NODE_ENV as it loads. The variable must not stay, or children would inherit it. */
async function loadUi() {
  const { NODE_ENV } = process.env
  process.env.NODE_ENV = 'production'
  try {
    return await import('../../ui/tui/index.ts')
  } finally {
    if (NODE_ENV === undefined) delete process.env.NODE_ENV
    else process.env.NODE_ENV = NODE_ENV
  }
}
