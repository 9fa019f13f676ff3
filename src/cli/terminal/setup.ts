import { terminalsDirectory } from '../../config/home.ts'
import { claudeEdits } from '../../terminal/setup/claude.ts'
import { codexEdits } from '../../terminal/setup/codex.ts'
import { applyEdits, type Edit, type ServerCommand } from '../../terminal/setup/edit.ts'
import { writeLauncher } from '../hub/launcher.ts'
import type { Shell } from '../shell/shell.ts'

export function setup(shell: Shell, harness: 'claude' | 'codex', remove: boolean): void {
  const { home } = shell
  shell.assertPerson("change the user's set-up")
  const args = ['cli/main.js', 'mcp', '--harness', harness]
  const server = remove ? undefined : { command: writeLauncher(home), args, env: { BULLPEN_HOME: home.root } }
  const changed = applyEdits(setupEdits(shell, harness, server))

  const done = changed.length > 0 ? `Changed ${changed.join(' and ')}.` : 'Nothing needed changing.'
  const next = remove
    ? `New ${harness} sessions do not have Bullpen.`
    : `In any new ${harness} session, say "join the Bullpen team". To undo this: bullpen setup ${harness} --remove`
  shell.result({ harness, installed: !remove, changed }, () => `${done}\n${next}`)
}

/** With no server, the edits that take Bullpen out. */
export function setupEdits({ env, home }: Shell, harness: 'claude' | 'codex', server?: ServerCommand): Edit[] {
  return harness === 'claude' ? claudeEdits(env, terminalsDirectory(home), server) : codexEdits(env, server)
}
