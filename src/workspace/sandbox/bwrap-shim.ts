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

/** Only Codex may have this folder on its PATH: no other program's sandbox can start under the filter that its shim adds. */
export const SHIM_FOLDER = 'shim'

/**
 * Writes a `bwrap` for Codex into `folder` that adds to the arguments of the real one. The launcher is given one like it.
 * It makes a listing a new directory, with the entries that are not hidden mounted in it, which also lets a sandbox start
 * when a hidden file has just gone. And it pins directories and locks links.
 */
export function writeShims(
  directory: SandboxDirectory,
  folder: string,
  policy: Policy,
  path: string,
): Pick<Limits, 'bwrap' | 'landlock'> {
  const [bash, bwrap] = ['bash', 'bwrap'].map((name) => which.sync(name, { path, nothrow: true }))
  if (process.platform !== 'linux' || !bash || !bwrap) return {}
  const { hidden, links } = policy
  const { mounted, others } = listingsFor(policy)
  const landlock = writeLandlock(directory, `${folder}-landlock`, { directories: others, hidden, path })
  const locks = writeLinkLocks(directory, `${folder}-links`, links, path)
  const words = (paths: (string | undefined)[]) => paths.flatMap((one) => (one ? shellWord(one) : [])).join(' ')
  const script = (more: string) => `#!${bash} -p
${isOutside(directory.path)} || exec ${shellWord(bwrap)} "$@"
shopt -s dotglob nullglob
declare -a _listed=(${words(mounted)}) _pinned=(${words(pinnedIn(policy))}) _landlock=(${words([landlock])})
declare -a _options=() _command=() _after=() _last=() _fixed_mounts=()
declare -A _hidden=(${hidden.map((one) => `[${shellWord(one)}]=1`).join(' ')}) _shown_by=()
${ADD_MOUNTS}
PATH=${shellWord(path)} add_mounts "$@"
${more}
${locks ? 'PERL_BADLANG=0 ' : ''}exec ${words([locks, bwrap])} "\${_fixed_mounts[@]}" "\${_options[@]}" "\${_command[@]}"
`
  directory.write(join(folder, 'bwrap'), script(`${fixedMountsLine()}\n${FOR_CODEX}`), 0o700)
  // The sandbox runtime has a namespace and mounts to make yet, so the launcher adds the filter and Landlock later.
  return { bwrap: directory.write(`${folder}-bwrap`, script(''), 0o700), landlock }
}

/**
 * Codex starts a stage of its own, and gives it the command after a second `--`. The account or the model chooses the
 * shell, and only bash and zsh read our prelude. So any other is started by bash.
 */
const FOR_CODEX = `for ((_at = 1; _at < \${#_command[@]}; _at++)); do
  [[ \${_command[_at]} == -- ]] || continue
  _ahead=("\${_landlock[@]}")
  [[ \${_command[_at + 2]} != -c || \${_command[_at + 1]} == */@(bash|zsh) ]] || _ahead+=("$BASH" --norc -c '"$@"; exit' bash)
  _command=("\${_command[@]:0:_at + 1}" "\${_ahead[@]}" "\${_command[@]:_at + 1}")
  ((\${#_landlock[@]})) && _options+=(--setenv PERL_BADLANG 0)
  break
done`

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
  (($#)) || { _options=("\${options[@]}"); return; }

  for ((at = 0; at < \${#options[@]}; at++)); do
    case \${options[at]} in --tmpfs | --dev | --proc) word=\${options[at + 1]} ;; --*bind | --*bind-try) word=\${options[at + 2]} ;; *) continue ;; esac
    for directory in "\${_listed[@]}"; do
      [[ $directory/ == "\${word%/}"/* ]] || continue
      [[ \${options[at]} == --ro-bind && \${options[at + 1]} == "$word" ]] && _shown_by[$directory]=$((at + 2)) || _shown_by[$directory]=
      _after[at + 2]=1
    done
  done

  for ((at = 0; at < \${#options[@]}; at++)); do
    _options+=("\${options[at]}")
    ((at >= 2)) && [[ \${options[at - 2]} == --ro-bind && \${options[at]} == / ]] && for directory in "\${_pinned[@]}"; do
      _options+=(--ro-bind-try "$directory" "$directory")
    done
    [[ \${_after[at]} ]] && for directory in "\${_listed[@]}"; do
      [[ \${_shown_by[$directory]} == "$at" && -d $directory && -r $directory ]] || continue
      _options+=(--tmpfs "$directory")
      _last+=(--remount-ro "$directory")
      for entry in "$directory"/*; do
        name=\${entry##*/} name=\${name%.lock} name=\${name%.tmp*}
        if [[ \${_hidden[$entry]} || \${_hidden[$directory/$name]} ]]; then :
        elif [[ -L $entry ]]; then word=$(readlink "$entry") && _options+=(--symlink "$word" "$entry")
        elif [[ -e $entry ]]; then _options+=(--ro-bind-try "$entry" "$entry")
        fi
      done
    done
  done
  _options+=("\${_last[@]}")
  _command=("$@")
}`
