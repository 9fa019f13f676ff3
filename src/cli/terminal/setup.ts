import { BullpenError } from '../../protocol/errors.ts'
import { terminalsDirectory } from '../../terminal/rooms.ts'
import { claudeEdits } from '../../terminal/setup/claude.ts'
import { codexEdits } from '../../terminal/setup/codex.ts'
import { applyEdits } from '../../terminal/setup/edit.ts'
import { MAIN } from '../background.ts'
import type { Shell } from '../shell.ts'

export function setup(shell: Shell, harness: 'claude' | 'codex', remove: boolean): void {
  const { env, home } = shell
  if (env.BULLPEN_SESSION) throw new BullpenError('forbidden', "An agent's session cannot change the user's set-up.")
  const command = {
    command: process.execPath,
    args: [MAIN, 'mcp', '--harness', harness],
    env: { BULLPEN_HOME: home.root },
  }
  const server = remove ? undefined : command
  const edits = harness === 'claude' ? claudeEdits(env, terminalsDirectory(home.root), server) : codexEdits(env, server)
  const changed = applyEdits(edits)

  const done = changed.length > 0 ? `Changed ${changed.join(' and ')}.` : 'Nothing needed changing.'
  const next = remove
    ? `New ${harness} sessions do not have Bullpen.`
    : `In any new ${harness} session, say "join the Bullpen team". To undo this: bullpen setup ${harness} --remove`
  shell.result({ harness, installed: !remove, changed }, () => `${done}\n${next}`)
}
