import { existsSync } from 'node:fs'
import { dirname, join, relative } from 'node:path'
import { shellWord } from '../../lib/text.ts'
import { isWithin } from '../paths.ts'
import type { SandboxDirectory } from './directory.ts'

// Some tools make scratch files at the top of the home, under names that change and so cannot be granted. Commands do not
// get a temporary home from the start: a file that they meant to keep would vanish, and a virtual environment or a build
// would record paths that soon lead nowhere.

/** Runs its arguments with an empty home, but for links to the entries of the real one. */
export const WITH_TEMPORARY_HOME = 'with-temporary-home'

/** Writes that program, and gives its directory. It runs inside the sandbox, so a link opens nothing that is closed. */
export function writeTemporaryHome(directory: SandboxDirectory, home: string): string {
  // A hidden file gets no link, since Yarn fails on settings that exist and cannot be read.
  const script = `#!/bin/sh
[ $# -gt 0 ] || { echo 'Usage: ${WITH_TEMPORARY_HOME} COMMAND [ARGUMENT...]' >&2; exit 2; }
real=${shellWord(home)}
HOME=$(mktemp -d "$TMPDIR/home.XXXXXX") || exit
export HOME
for entry in "$real"/* "$real"/.[!.]*; do
  if [ -r "$entry" ] && [ ! -c "$entry" ]; then ln -s "$entry" "$HOME" || exit; fi
done
exec "$@"
`
  return dirname(directory.write(join('programs', WITH_TEMPORARY_HOME), script, 0o700))
}

/** Whether a temporary home would let a command write this path, which has no links in it. */
export function isNewInHome(home: string, path: string): boolean {
  const [top = ''] = relative(home, path).split('/')
  return isWithin(home, path) && !existsSync(join(home, top))
}
