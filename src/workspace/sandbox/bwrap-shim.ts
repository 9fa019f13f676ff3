import { statSync } from 'node:fs'
import { basename, dirname, join } from 'node:path'
import which from 'which'
import { shellWord } from '../../lib/text.ts'
import { isWithinAny } from '../paths.ts'
import type { SandboxDirectory } from './directory.ts'
import type { Policy } from './policy.ts'
import { isOutside } from './prelude.ts'

// Bubblewrap hides a file with a mount on it. Linux drops that mount when another program replaces the file, as git does
// with `.git-credentials` after each push, and the sandbox does not start if the file has just gone. So a command gets a
// fixed listing of each directory that has such a file: a new directory, with the other entries mounted in it.

/** Bubblewrap reads its table of mounts again for each one, so a longer listing would slow every command. */
const MOST_ENTRIES = 300

/**
 * Writes a `bwrap` into `folder` that adds the listings to the arguments of the real one, and gives its path. Codex finds
 * it on its PATH. Claude Code does not look there.
 */
export function writeBwrapShim(
  directory: SandboxDirectory,
  folder: string,
  { hidden, root, locked }: Policy,
  path: string,
): string | undefined {
  const [bash, bwrap] = ['bash', 'bwrap'].map((name) => which.sync(name, { path, nothrow: true }))
  if (process.platform !== 'linux' || !bash || !bwrap) return undefined
  // Git needs a repository to be on one file system, and to see its refs move. Sorted, a directory comes before those in it.
  const listed = [...new Set(hidden.filter(isFile).map(dirname))]
    .filter((one) => one !== '/' && !isWithinAny([root, ...locked], one))
    .sort()
  const script = `#!${bash} -p
${isOutside(directory.path)} || exec ${shellWord(bwrap)} "$@"
shopt -s dotglob nullglob
declare -a _listed=(${listed.map(shellWord).join(' ')}) _given=() _after=() _last=()
declare -A _hidden=(${hidden.map((one) => `[${shellWord(one)}]=1`).join(' ')}) _shown_by=()
${ADD_LISTINGS}
PATH=${shellWord(path)} add_listings "$@"
exec ${shellWord(bwrap)} "\${_given[@]}"
`
  return directory.write(join(folder, 'bwrap'), script, 0o700)
}

/** One that is missing is judged by its name. */
function isFile(path: string): boolean {
  try {
    return statSync(path).isFile()
  } catch {
    return basename(path).includes('.')
  }
}

/**
 * A listing follows the last mount that shows its directory, unless that one is writable or hides it all. Mounts within it
 * come later and go on top, so it is made read-only last. A new file's first name is the old one with `.lock` or `.tmp`.
 */
const ADD_LISTINGS = `add_listings() {
  local options=() word directory entry name entries at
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
    [[ \${_after[at]} ]] && for directory in "\${_listed[@]}"; do
      [[ \${_shown_by[$directory]} == "$at" && -d $directory && -r $directory ]] || continue
      entries=("$directory"/*)
      ((\${#entries[@]} <= ${MOST_ENTRIES})) || continue
      _given+=(--tmpfs "$directory")
      _last+=(--remount-ro "$directory")
      for entry in "\${entries[@]}"; do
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
