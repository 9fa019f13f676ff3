import { join } from 'node:path'
import { expect } from 'vitest'
import { launchProgram, MAIN } from './command.ts'
import { writeFiles } from './files.ts'

/** What the manual says, and what that is in a test: an address, a path under /srv, a name or an id. */
export type Meanings = Map<string, string>

export const startsWith = (line: string) => (start: string) => line.startsWith(start)

/** Someone who types the manual's lines into a shell in `cwd`, with `bullpen` on the PATH. */
export function readerAt(machine, cwd: string, meanings: Meanings = new Map()) {
  const bin = writeFiles(join(machine.directory, 'bin'), {
    bullpen: `#!/bin/sh\nexec '${process.execPath}' '${MAIN}' "$@"\n`,
  })
  const env = { ...machine.env, PATH: `${bin}:${machine.env.PATH}` }

  function launch(line: string, options = {}) {
    const [command] = line.split(/ +# /)
    const meant = command.replace(/https?:\/\/[\w.:]+|\/srv\/\w+|\w+/g, (word) => meanings.get(word) ?? word)
    // No example reaches beyond the test's own servers.
    expect(meant).not.toMatch(/https?:\/\/(?!127\.0\.0\.1:)/)
    return launchProgram(['/bin/sh', '-c', meant], { cwd, env, ...options })
  }
  return { env, launch, type: (line: string, options = {}) => launch(line, options).ended }
}

export const invitationIn = (printed: string) => /\bbpi?_\S+/.exec(printed)?.[0]
