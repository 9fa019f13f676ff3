import { existsSync, readdirSync } from 'node:fs'
import { join } from 'node:path'
import { shellWord } from '../../protocol/text.ts'
import type { Workspace } from './workspace.ts'

// Git also runs outside the sandbox: a harness looks at the status, and a person allows a commit or a push. It must not
// take its settings from the agent's git directory, and the hooks that it runs go back into the sandbox.

export const HOOKS = [
  ...['applypatch-msg', 'pre-applypatch', 'post-applypatch', 'pre-commit', 'pre-merge-commit', 'prepare-commit-msg'],
  ...['commit-msg', 'post-commit', 'pre-rebase', 'post-checkout', 'post-merge', 'pre-push', 'post-rewrite'],
]

/** The `git` that comes first on a harness's PATH. `hooks` is the directory of our stand-ins for hooks. */
export function gitShimText({ root, git }: Workspace, program: string, hooks: string): string {
  const trusted =
    git?.private &&
    `[ "$found" = ${shellWord(git.private)} ] && export GIT_DIR=${shellWord(git.admin)} GIT_WORK_TREE=${shellWord(root)}`
  return `#!/bin/sh
git=${shellWord(program)}
[ -n "$BULLPEN_SANDBOX" ] && exec "$git" "$@"
at=. before=
for word; do
  case $before in
    -C) case $word in /*) at=$word ;; *) at=$at/$word ;; esac ;;
    -c) ;;
    *) case $word in -*) ;; *) break ;; esac ;;
  esac
  before=$word
done
case $(cd -P "$at" 2>/dev/null && pwd)/ in ${shellWord(root)}/*) ;; *) exec "$git" "$@" ;; esac
found=$("$git" -C "$at" rev-parse --absolute-git-dir 2>/dev/null)
${trusted ?? ''}
[ -n "$BULLPEN_HOOKS" ] || BULLPEN_HOOKS=$("$git" -C "$at" rev-parse --path-format=absolute --git-path hooks 2>/dev/null)
export BULLPEN_HOOKS
exec "$git" -c core.hooksPath=${shellWord(hooks)} -c core.fsmonitor=false -c diff.ignoreSubmodules=dirty "$@"
`
}

/** Git finds this under each hook's name. `run` is the sandbox's launcher. */
export function hookShimText(run: string): string {
  return `#!/bin/sh
hook=$BULLPEN_HOOKS/\${0##*/}
[ -x "$hook" ] || exit 0
[ -n "$BULLPEN_SANDBOX" ] && exec "$hook" "$@"
exec ${shellWord(run)} --hook "$hook" "$@"
`
}

/** A hook stages files and stashes, so it may write the git directory, less whatever makes git run a program. */
export function hookLimits({ common, admin }: NonNullable<Workspace['git']>): { writable: string; locked: string[] } {
  const worktrees = join(common, 'worktrees')
  const others = existsSync(worktrees) ? readdirSync(worktrees).map((name) => join(worktrees, name)) : []
  const ofAll = [
    'config',
    'hooks',
    'info',
    'modules',
    'objects/info',
    'objects/pack',
    'packed-refs',
    'refs/tags',
    'refs/remotes',
  ]
  const ofEach = ['commondir', 'gitdir', 'config.worktree']
  const locked = [
    ...others.filter((other) => other !== admin),
    ...ofAll.map((name) => join(common, name)),
    ...[common, admin].flatMap((directory) => ofEach.map((name) => join(directory, name))),
  ]
  return { writable: common, locked }
}
