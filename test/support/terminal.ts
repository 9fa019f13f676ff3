import { execFileSync, spawnSync } from 'node:child_process'
import { randomUUID } from 'node:crypto'
import { join } from 'node:path'
import { expect, onTestFinished } from 'vitest'
import { systemProgram } from './files.ts'

/** Runs a command in a real terminal, on a tmux server of the test's own. */
export function terminal({ directory, env }, command: string[], { cwd, skip, width = 200, height = 60 }) {
  const program = systemProgram('tmux', skip)
  const socket = ['-u', '-S', join(directory, `tmux-${randomUUID().slice(0, 8)}`), '-f', '/dev/null']
  const tmux = (...args: string[]) => execFileSync(program, [...socket, ...args], { env, encoding: 'utf8' })
  tmux(
    'new-session',
    '-d',
    '-x',
    String(width),
    '-y',
    String(height),
    '-c',
    cwd,
    '/bin/sh',
    '-c',
    '"$@"; echo "[exit $?]"; cat',
    'sh',
    ...command,
  )
  onTestFinished(() => void spawnSync(program, [...socket, 'kill-server']))
  const screen = () => tmux('capture-pane', '-p', '-J')
  const shows = (words: string) => expect.poll(screen).toContain(words)
  return {
    tmux,
    screen,
    shows,
    type: (text: string) => tmux('send-keys', '-l', '--', text),
    press: (key: string) => tmux('send-keys', key),
    async answer(question: string, text: string) {
      await shows(question)
      tmux('send-keys', '-l', `${text}\r`)
    },
  }
}
