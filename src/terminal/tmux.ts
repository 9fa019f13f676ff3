import { oneLine } from '../lib/text.ts'
import { BullpenError, explain, systemCode } from '../protocol/core/errors.ts'
import { type Env, execute, exitCodeOf, failureOf, start } from '../workspace/exec/exec.ts'

/** Where an agent's terminal is. */
export interface Pane {
  socket: string
  /** tmux's id for it, such as `%3`. */
  id: string
  session: string
}

const SIZE = ['-x', '200', '-y', '50']
const PATIENCE_SECONDS = 60

async function tmux(env: Env, args: string[], cwd?: string): Promise<string> {
  const refusal = (words: string) => new BullpenError('harness_unavailable', `tmux refused: ${oneLine(words, 400)}`)
  const outcome = await execute('tmux', args, { env, cwd, timeoutSeconds: PATIENCE_SECONDS }).catch(
    (error: unknown) => {
      if (systemCode(error) !== 'ENOENT') throw refusal(explain(error))
      throw new BullpenError(
        'harness_unavailable',
        'tmux was not found on PATH.',
        'Install it, or spawn without --tmux.',
      )
    },
  )
  if (outcome.code !== 0) throw refusal(failureOf(outcome))
  return outcome.stdout.trim()
}

/** Runs a command in a new session, or in a new window of the session if there is one of that name. */
export async function openPane(
  env: Env,
  session: string,
  window: string,
  cwd: string,
  command: string[],
): Promise<Pane> {
  if (!/^[\w][\w -]*$/.test(session)) {
    throw new BullpenError('invalid_input', `"${session}" cannot name a tmux session.`, 'Use letters, digits, - and _.')
  }
  const exists = await tmux(env, ['has-session', '-t', `=${session}`]).then(
    () => true,
    () => false,
  )
  const place = exists ? ['new-window', '-t', `=${session}:`] : ['new-session', '-s', session, ...SIZE]
  const said = await tmux(env, [...place, '-d', '-n', window, '-P', '-F', '#{pane_id} #{socket_path}', ...command], cwd)
  const [id = '', ...socket] = said.split(' ')
  return { socket: socket.join(' '), id, session }
}

function about(env: Env, { socket, id }: Pane, format: string): Promise<string | undefined> {
  return tmux(env, ['-S', socket, 'display-message', '-p', '-t', id, format]).catch(() => undefined)
}

export async function isOpen(env: Env, pane: Pane): Promise<boolean> {
  return (await about(env, pane, '#{pane_id} #{pane_dead}')) === `${pane.id} 0`
}

/** Whether anyone is looking at the pane's window. In doubt, someone is. */
export async function isWatched(env: Env, pane: Pane): Promise<boolean> {
  return (await about(env, pane, '#{window_active_clients}')) !== '0'
}

/** Shows the pane on this terminal, until the person detaches. */
export async function showPane(env: Env, { socket, id }: Pane): Promise<void> {
  const isInside = env.TMUX?.startsWith(`${socket},`)
  const args = ['-S', socket, 'select-window', '-t', id, ';', isInside ? 'switch-client' : 'attach-session', '-t', id]
  const child = start('tmux', args, { env: isInside ? env : { ...env, TMUX: undefined }, stdio: 'inherit' })
  const code = await exitCodeOf(child)
  if (code !== 0) throw new BullpenError('harness_unavailable', `tmux exited with code ${code}.`)
}
