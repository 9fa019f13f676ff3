import { shellWord } from '../../lib/text.ts'
import type { Hooks } from './find-hooks.ts'

// Hooks look at what is staged against HEAD, and some stash and reset. So they get the worktree's files with a git
// directory of their own, in which HEAD is the start of the work and all of the work is staged.

export interface Staging {
  /** Holds these scripts and `message`. It gets the git directory, and `step`, which names the hook that ran last. */
  scratch: string
  hooks: Hooks
  since: string
  tree: string
  branch: string | null
  identity: Record<string, string>
}

/**
 * The `git` on the hooks' PATH. It uses that directory for this repository, even for lint-staged, which drops GIT_DIR,
 * and for no other, such as one that a hook's tests make.
 */
export const GIT_SHIM = `#!/bin/sh
at=. before=
for word; do
  case $before in
    -C) case $word in /*) at=$word ;; *) at=$at/$word ;; esac ;;
    -c) ;;
    *) case $word in -*) ;; *) break ;; esac ;;
  esac
  before=$word
done
[ "$GIT_DIR" = "$BULLPEN_HOOK_DIR" ] && unset GIT_DIR
[ "$GIT_INDEX_FILE" = "$BULLPEN_HOOK_DIR/index" ] && unset GIT_INDEX_FILE
case $word in init | clone) exec "$BULLPEN_HOOK_GIT" "$@" ;; esac
if [ -z "$GIT_DIR" ] && [ "$("$BULLPEN_HOOK_GIT" -C "$at" rev-parse --absolute-git-dir 2>/dev/null)" = "$BULLPEN_HOOK_OWN" ]; then
  export GIT_DIR="$BULLPEN_HOOK_DIR"
fi
exec "$BULLPEN_HOOK_GIT" "$@"
`

const ARGUMENTS: Record<string, string> = { 'prepare-commit-msg': '"$message" message', 'commit-msg': '"$message"' }

export function hookScript({ scratch, hooks, since, tree, branch, identity }: Staging): string {
  const steps = hooks.names.map(
    (name) => `cp "$message" "$own/COMMIT_EDITMSG"
echo ${name} >"$scratch/step"
"$hooks/${name}" ${ARGUMENTS[name] ?? ''}`,
  )
  return `set -e
scratch=${shellWord(scratch)} hooks=${shellWord(hooks.directory)}
${Object.entries(identity)
  .map(([name, value]) => `export ${name}=${shellWord(value)}`)
  .join('\n')}
git=$(command -v git)
own=$(git rev-parse --absolute-git-dir)
common=$(git rev-parse --path-format=absolute --git-common-dir)
new=$scratch/git message=$scratch/git/COMMIT_EDITMSG

# This runs again if the sandbox has stopped a hook.
rm -rf "$new"
git init --quiet --bare --template= --object-format="$(git rev-parse --show-object-format)" "$new"
echo "$common/objects" >"$new/objects/info/alternates"
git for-each-ref --format='%(objectname) %(refname)' refs/heads refs/tags refs/remotes >"$new/packed-refs"
mkdir "$new/info"
for name in shallow info/exclude info/attributes info/sparse-checkout index lfs git-crypt modules; do
  for from in "$own/$name" "$common/$name"; do
    if [ -d "$from" ]; then ln -s "$from" "$new/$name"; break; fi
    if [ -f "$from" ]; then cp -p "$from" "$new/$name"; break; fi
  done
done
for from in "$own"/sharedindex.*; do [ ! -f "$from" ] || cp -p "$from" "$new"; done
ln -s "$hooks" "$new/hooks"

# The user's settings come first, and the agent's own not at all.
settings=$own/config.inherited
[ -f "$settings" ] || settings=$common/config
git config --file "$new/settings" include.path "$settings"
cat "$new/config" >>"$new/settings"
mv "$new/settings" "$new/config"
git config --file "$new/config" core.bare false
git config --file "$new/config" core.worktree "$(pwd -P)"
git config --file "$new/config" core.hooksPath "$hooks"

export GIT_DIR="$new" GIT_INDEX_FILE="$new/index" GIT_EDITOR=:
${branch ? `git symbolic-ref HEAD ${shellWord(`refs/heads/${branch}`)}` : ''}
git -c core.hooksPath=/dev/null update-ref ${branch ? '' : '--no-deref '}HEAD ${shellWord(since)}
git -c core.hooksPath=/dev/null read-tree --reset -i ${shellWord(tree)}
git -c core.hooksPath=/dev/null update-index -q --refresh || true
cp "$scratch/message" "$message"
export BULLPEN_HOOK_GIT="$git" BULLPEN_HOOK_OWN="$own" BULLPEN_HOOK_DIR="$new" PATH="$scratch/bin:$PATH"

${steps.join('\n')}
git stripspace <"$message" >"$scratch/accepted"
`
}
