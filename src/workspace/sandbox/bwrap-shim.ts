import { join } from 'node:path'
import which from 'which'
import { shellWord } from '../../lib/text.ts'
import type { SandboxDirectory } from './directory.ts'
import { fixedMountsLine } from './fixed-mounts.ts'
import { writeLandlock } from './landlock.ts'
import type { Limits } from './launcher.ts'
import { writeLinkLocks } from './link-locks.ts'
import { listingsFor } from './listings.ts'
import { type Policy, pinnedIn } from './policy.ts'
import { isOutside } from './prelude.ts'

/**
 * Writes a `bwrap` into `folder` that adds to the arguments of the real one. Codex finds it on its PATH, and Claude Code
 * does not look there. It makes a listing a new directory, with the entries that are not hidden mounted in it,
 * which also lets a sandbox start when a hidden file has just gone. It also pins directories and locks links.
 */
export function writeShims(
  directory: SandboxDirectory,
  folder: string,
  policy: Policy,
  path: string,
): Pick<Limits, 'bwrap' | 'landlock'> {
  const [bash, bwrap] = ['bash', 'bwrap'].map((name) => which.sync(name, { path, nothrow: true }))
  if (process.platform !== 'linux' || !bash || !bwrap) return {}
  const { hidden } = policy
  const { mounted, others } = listingsFor(policy)
  const locks = writeLinkLocks(directory, `${folder}-links`, policy.links, path)
  const words = (paths: string[]) => paths.map(shellWord).join(' ')
  const script = (options: string) => `#!${bash} -p
${isOutside(directory.path)} || exec ${shellWord(bwrap)} "$@"
shopt -s dotglob nullglob
declare -a _listed=(${words(mounted)}) _pinned=(${words(pinnedIn(policy))}) _given=() _after=() _last=()
declare -A _hidden=(${hidden.map((one) => `[${shellWord(one)}]=1`).join(' ')}) _shown_by=()
${ADD_MOUNTS}
PATH=${shellWord(path)} add_mounts "$@"
${options}
${locks ? `PERL_BADLANG=0 exec ${shellWord(locks)}` : 'exec'} ${shellWord(bwrap)} "\${_fixed_mounts[@]}" "\${_given[@]}"
`
  directory.write(join(folder, 'bwrap'), script(fixedMountsLine()), 0o700)
  return {
    // The sandbox runtime has a namespace to make yet, so the launcher fixes the mounts later.
    bwrap: directory.write(`${folder}-bwrap`, script('_fixed_mounts=()'), 0o700),
    landlock: writeLandlock(directory, `${folder}-landlock`, { directories: others, hidden, path }),
  }
}

/**
 * A listing follows the last mount that shows its directory, unless that one is writable or hides it all. Mounts within it
 * come later and go on top, so it is made read-only last. A new file's first name is the old one with `.lock` or `.tmp`.
 * A pin is a mount that the workspace's own then covers: the directory can be written, but not moved.
 */
const ADD_MOUNTS = `add_mounts() {
  local options=() word directory entry name at
  while (($#)) && [[ $1 != -- ]]; do
    if [[ $1 == --args ]]; then mapfile -d '' -t -u "$2" -O \${#options[@]} options; shift; else options+=("$1"); fi
    shift
  done
  (($#)) || { _given=("\${options[@]}"); return; }

  for ((at = 0; at < \${#options[@]}; at++)); do
    case \${options[at]} in --tmpfs | --dev | --proc) word=\${options[at + 1]} ;; --*bind | --*bind-try) word=\${options[at + 2]} ;; *) continue ;; esac
    for directory in "\${_listed[@]}"; do
      [[ $directory/ == "\${word%/}"/* ]] || continue
      [[ \${options[at]} == --ro-bind && \${options[at + 1]} == "$word" ]] && _shown_by[$directory]=$((at + 2)) || _shown_by[$directory]=
      _after[at + 2]=1
    done
  done

  for ((at = 0; at < \${#options[@]}; at++)); do
    _given+=("\${options[at]}")
    ((at >= 2)) && [[ \${options[at - 2]} == --ro-bind && \${options[at]} == / ]] && for directory in "\${_pinned[@]}"; do
      _given+=(--ro-bind-try "$directory" "$directory")
    done
    [[ \${_after[at]} ]] && for directory in "\${_listed[@]}"; do
      [[ \${_shown_by[$directory]} == "$at" && -d $directory && -r $directory ]] || continue
      _given+=(--tmpfs "$directory")
      _last+=(--remount-ro "$directory")
      for entry in "$directory"/*; do
        name=\${entry##*/} name=\${name%.lock} name=\${name%.tmp*}
        if [[ \${_hidden[$entry]} || \${_hidden[$directory/$name]} ]]; then :
        elif [[ -L $entry ]]; then word=$(readlink "$entry") && _given+=(--symlink "$word" "$entry")
        elif [[ -e $entry ]]; then _given+=(--ro-bind-try "$entry" "$entry")
        fi
      done
    done
  done
  _given+=("\${_last[@]}" "$@")
}`
