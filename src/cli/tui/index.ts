import { setMaxListeners } from 'node:events'
import { mkdirSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { readTextFile } from '../../config/text-file.ts'
import { writePrivateFile } from '../../lib/private-file.ts'
import { sha256 } from '../../lib/sha256.ts'
import { BullpenError, explain } from '../../protocol/core/errors.ts'
import type { DraftStorage } from '../../ui/model/drafts.ts'
import { LiveTeam } from '../../ui/model/live-team.ts'
import { Terminal } from '../../ui/tui/terminal.ts'
import { lastingClients } from '../shell/lasting-clients.ts'
import type { Shell } from '../shell/shell.ts'
import { thisMachine } from './machine.ts'

const SAVE_AFTER_MS = 300

/** Opens the terminal UI on a conversation, for work in a project, and returns when the person leaves. */
export async function openTerminalUi(shell: Shell, root: string, address: string): Promise<void> {
  const { me } = await shell.call('hub.info', {})
  const drafts = draftFile(shell, `${me.id} ${root}`)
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
    drafts.flush()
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

/** One file for each member and project, so that UIs in two projects do not overwrite each other's drafts. */
function draftFile(shell: Shell, owner: string): DraftStorage & { flush(): void } {
  const name = sha256(owner).slice(0, 16)
  const path = join(shell.home.drafts, `${name}.json`)
  let unsaved: string | undefined
  const save = () => {
    if (unsaved === undefined) return undefined
    try {
      mkdirSync(dirname(path), { recursive: true, mode: 0o700 })
      writePrivateFile(path, unsaved)
      unsaved = undefined
      return undefined
    } catch (error) {
      return `Your drafts could not be saved (${explain(error)}). They were: ${unsaved}`
    }
  }
  const timer = setTimeout(save, SAVE_AFTER_MS).unref()
  return {
    read: () => readTextFile(path),
    write(json) {
      unsaved = json
      timer.refresh()
    },
    flush() {
      clearTimeout(timer)
      shell.warn([save() ?? []].flat())
    },
  }
}
