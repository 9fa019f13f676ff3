import { chmodSync, existsSync, mkdirSync } from 'node:fs'
import { dirname } from 'node:path'
import type { Home } from '../../config/home.ts'
import { readTextFile } from '../../config/text-file.ts'
import { writePrivateFile } from '../../lib/private-file.ts'
import { shellWord } from '../../lib/text.ts'
import { DIST } from '../shell/installation.ts'

// Hooks and service units name this script, not an installation, so they survive a reinstall or a new Node.
function script(): string {
  return `#!/bin/sh
# Written by Bullpen. Runs one of its programs from where it was last seen, or else from the one on PATH.
node=${shellWord(process.execPath)}
build=${shellWord(DIST)}
[ -x "$node" ] || node=node
[ -d "$build" ] || build=$("$node" -p 'path.join(fs.realpathSync(process.argv[1]), "../..")' "$(command -v bullpen)")
program=$1
shift
exec "$node" "$build/$program" "$@"
`
}

/** Points the launcher at this installation, and gives its path. */
export function writeLauncher(home: Home): string {
  mkdirSync(dirname(home.launcher), { recursive: true, mode: 0o700 })
  if (readTextFile(home.launcher) !== script()) writePrivateFile(home.launcher, script())
  chmodSync(home.launcher, 0o700)
  return home.launcher
}

export function renewLauncher(home: Home): void {
  if (existsSync(home.launcher)) writeLauncher(home)
}
