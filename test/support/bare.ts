import { existsSync, readdirSync, rmSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import which from 'which'
import { temporaryDirectory, writeFiles } from './files.ts'
import { HARNESS_BIN, SYSTEM_PATH } from './offline.ts'

export const REFUSED_NAMESPACE = 'bwrap: setting up uid map: Permission denied'

/** A PATH on which no sandbox works: bubblewrap is missing, or fails as it does where namespaces are restricted. */
export function barePath(bubblewrap: 'missing' | 'restricted') {
  const bin = temporaryDirectory()
  for (const directory of SYSTEM_PATH.split(':')) {
    for (const name of readdirSync(directory)) {
      const isWanted = name !== 'bwrap' && existsSync(join(directory, name)) && !existsSync(join(bin, name))
      if (isWanted) symlinkSync(join(directory, name), join(bin, name))
    }
  }
  const real = which.sync('bwrap', { path: SYSTEM_PATH })
  const failing = `#!/bin/sh
case "$1" in --help | --version) exec ${real} "$@" ;; esac
echo '${REFUSED_NAMESPACE}' >&2
exit 1
`
  if (bubblewrap === 'restricted') writeFiles(bin, { bwrap: failing })
  return {
    env: { PATH: `${HARNESS_BIN}:${bin}` },
    cure() {
      rmSync(join(bin, 'bwrap'), { force: true })
      symlinkSync(real, join(bin, 'bwrap'))
    },
  }
}
