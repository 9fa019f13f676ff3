import { mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, onTestFinished } from 'vitest'
import { Shell } from '../../src/cli/shell/shell.ts'
import { thisMachine } from '../../src/cli/tui/machine.ts'
import { createUi } from '../../src/ui/tui/index.ts'
import { temporaryDirectory } from './files.ts'
import { openLiveTeam } from './live-team.ts'
import { memoryScreen } from './screen.ts'

/**
 * The terminal UI in this process, as a member, on a machine whose PATH holds nothing but `programs`.
 * Each of those writes its arguments to the file of its name with `.args` added.
 */
export async function openUi(member, { address = '#team', env = {}, programs = [], size = undefined } = {}) {
  const root = temporaryDirectory()
  const bin = join(root, 'bin')
  mkdirSync(bin)
  for (const name of programs) writeFileSync(join(bin, name), '#!/bin/sh\necho "$@" > "$0.args"\n', { mode: 0o755 })
  const shell = new Shell({ HOME: root, BULLPEN_HOME: join(root, 'home'), PATH: bin, ...env }, false, [])
  const { screen, ...terminal } = memoryScreen(size)
  const ui = createUi(await openLiveTeam(member.client), thisMachine(shell, root), screen)
  const ended = ui.run(address)
  onTestFinished(() => {
    ui.exit()
    return ended
  })
  const shows = (words: string | RegExp) => expect.poll(terminal.text).toMatch(words)
  await shows('› ')
  return {
    ...terminal,
    ui,
    ended,
    shell,
    bin,
    root,
    shows,
    lacks: (words: string | RegExp) => expect.poll(terminal.text).not.toMatch(words),
    /** Types, and waits for the screen to say that it has had its effect. */
    async does(keys: string, words: string | RegExp) {
      terminal.type(keys)
      await shows(words)
    },
  }
}
