import { existsSync, readdirSync, symlinkSync } from 'node:fs'
import { dirname, join } from 'node:path'
import which from 'which'
import { shellWord } from '../../protocol/text.ts'
import type { SandboxDirectory } from './directory.ts'
import { configText, type GitSettings } from './git-settings.ts'
import type { Workspace } from './workspace.ts'

// Git also runs outside the sandbox: a harness looks at the status, and a person allows a commit or a push. It must not
// take its settings from the agent's git directory, and the hooks that it runs go back into the sandbox.

const HOOKS = [
  ...['applypatch-msg', 'pre-applypatch', 'post-applypatch', 'pre-commit', 'pre-merge-commit', 'prepare-commit-msg'],
  ...['commit-msg', 'post-commit', 'pre-rebase', 'post-checkout', 'post-merge', 'pre-push', 'post-rewrite'],
]
/** What git reads from the directory that worktrees share, besides its config. */
const SHARED = ['objects', 'refs', 'packed-refs', 'reftable', 'logs', 'info', 'hooks', 'shallow', 'worktrees', 'lfs']

interface Shims extends Pick<GitSettings, 'local'> {
  launcher: string
  /** Where to find the real git. */
  path: string
}

/** Writes `bin/git`, which comes first on a harness's PATH, and the hooks that it gives git. */
export function writeGitShims(
  directory: SandboxDirectory,
  workspace: Workspace,
  { launcher, path, local }: Shims,
): void {
  const program = which.sync('git', { path, nothrow: true })
  if (!program) return
  const hook = directory.write('hooks/any', hookText(launcher), 0o700)
  for (const name of HOOKS) symlinkSync('any', join(dirname(hook), name))
  const copy = local && dirname(directory.write('common/config', configText(local)))
  if (copy) for (const name of SHARED) symlinkSync(join(workspace.git?.common ?? '', name), join(copy, name))
  directory.write('bin/git', gitText(workspace, program, directory.path, copy), 0o700)
}

/** `copy` takes the place of the repository's directory inside the sandbox, where git cannot read a hidden config. */
function gitText({ root, git }: Workspace, program: string, directory: string, copy: string | undefined): string {
  const [top, admin] = [root, git?.admin ?? ''].map(shellWord)
  const isTheirs = git?.private ? `[ "$GIT_DIR" = ${admin} ]` : `[ "$at" = ${top} ]`
  const inside = copy ? `${isTheirs} && export GIT_COMMON_DIR=${shellWord(copy)}` : ''
  const outside = git?.private ? `[ "$at" = ${top} ] && export GIT_DIR=${admin} GIT_WORK_TREE=${top}` : ''
  const settings = [
    `core.hooksPath=${join(directory, 'hooks')}`,
    `core.excludesFile=${join(directory, 'excludes')}`,
    'core.fsmonitor=false',
    'diff.ignoreSubmodules=dirty',
  ]
  return `#!/bin/sh
git=${shellWord(program)}
${copy ? 'unset GIT_COMMON_DIR' : '[ -n "$BULLPEN_SANDBOX" ] && exec "$git" "$@"'}
at=. before=
for word; do
  case $before in
    -C) case $word in /*) at=$word ;; *) at=$at/$word ;; esac ;;
    -c) ;;
    *) case $word in init | clone) exec "$git" "$@" ;; -*) ;; *) break ;; esac ;;
  esac
  before=$word
done
at=$(cd -P "$at" 2>/dev/null && pwd)
case $at/ in ${top}/*) ;; *) exec "$git" "$@" ;; esac
until [ -e "$at/.git" ] || [ "$at" = ${top} ]; do at=\${at%/*}; done
if [ -n "$BULLPEN_SANDBOX" ]; then
  ${inside}
  exec "$git" "$@"
fi
${outside}
[ -n "$BULLPEN_HOOKS" ] || BULLPEN_HOOKS=$("$git" -C "$at" rev-parse --path-format=absolute --git-path hooks 2>/dev/null)
export BULLPEN_HOOKS
exec "$git" ${settings.map((setting) => `-c ${shellWord(setting)}`).join(' ')} "$@"
`
}

function hookText(launcher: string): string {
  return `#!/bin/sh
hook=$BULLPEN_HOOKS/\${0##*/}
[ -x "$hook" ] || exit 0
[ -n "$BULLPEN_SANDBOX" ] && exec "$hook" "$@"
exec ${shellWord(launcher)} --hook "$hook" "$@"
`
}

const OF_ALL = ['config', 'hooks', 'info', 'modules', 'objects/info', 'objects/pack']
const REFS = ['packed-refs', 'refs/tags', 'refs/remotes']
const OF_EACH = ['commondir', 'gitdir', 'config.worktree']

/** A hook stages files and stashes, so it may write the git directory, less whatever makes git run a program. */
export function hookLimits({ common, admin }: NonNullable<Workspace['git']>): { writable: string; locked: string[] } {
  const worktrees = join(common, 'worktrees')
  const others = existsSync(worktrees) ? readdirSync(worktrees).map((name) => join(worktrees, name)) : []
  const locked = [
    ...others.filter((other) => other !== admin),
    ...[...OF_ALL, ...REFS].map((name) => join(common, name)),
    ...[common, admin].flatMap((directory) => OF_EACH.map((name) => join(directory, name))),
  ]
  return { writable: common, locked }
}
