import { symlinkSync } from 'node:fs'
import { dirname, join, relative } from 'node:path'
import which from 'which'
import { shellWord } from '../../lib/text.ts'
import { configText } from '../git/config.ts'
import { confinedDrivers } from '../git/drivers.ts'
import { entriesIn, isWithin, under } from '../paths.ts'
import type { HookLimits } from './launcher.ts'
import type { Sandbox } from './sandbox.ts'
import type { Workspace } from './workspace.ts'

// Git also runs outside the sandbox: a harness looks at the status, and a person allows a commit or a push. It must not
// take its settings from a git directory that an agent wrote, and the programs that it starts go back into the sandbox.

const HOOKS = [
  ...['applypatch-msg', 'pre-applypatch', 'post-applypatch', 'pre-commit', 'pre-merge-commit', 'prepare-commit-msg'],
  ...['commit-msg', 'post-commit', 'pre-rebase', 'post-checkout', 'post-merge', 'pre-push', 'post-rewrite'],
]
/** What git reads from the directory that worktrees share, besides its config. */
const SHARED = ['objects', 'refs', 'packed-refs', 'reftable', 'logs', 'info', 'hooks', 'shallow', 'worktrees', 'lfs']
/** No harness runs these by itself, so a person has allowed them. */
const LET_OUT = 'add|commit|push|pull|fetch|merge|rebase|checkout|switch|tag|stash|reset|submodule'
/** These change files first, and the index or a ref only then. */
const CHANGES_FILES = [
  ...['checkout', 'switch', 'restore', 'reset', 'merge', 'pull', 'rebase', 'cherry-pick', 'revert', 'am', 'rm', 'mv'],
  ...['read-tree', 'bisect', 'sparse-checkout', 'stash pop', 'stash apply', 'stash branch'],
]
const SHOWS_FILES = /^diff\.(external|.+\.(textconv|command))$/

/** Writes `bin/git`, which comes first on a harness's PATH, and the hooks that it gives git. */
export async function writeGitShims(sandbox: Sandbox): Promise<void> {
  const { directory, launcher, options, gitSettings: settings, safePath: path } = sandbox
  const program = which.sync('git', { path, nothrow: true })
  // A check never runs git outside, and in a checkout needs ours inside only for a hidden config.
  if (!program || (options.isCheck && !settings.local && !options.workspace.git?.private)) return
  const hook = directory.write('hooks/any', hookText(program, launcher, options.workspace), 0o700)
  for (const name of HOOKS) symlinkSync('any', join(dirname(hook), name))

  const { root, git } = options.workspace
  const script = `#!/bin/sh
git=${shellWord(program)} top=${shellWord(root)} at=. before= word=
for word; do
  case $before in
    -C) case $word in /*) at=$word ;; *) at=$at/$word ;; esac ;;
    -c) ;;
    *) case $word in -*) ;; *) break ;; esac ;;
  esac
  before=$word
done
${settings.local ? 'unset GIT_COMMON_DIR' : ''}
case $word in init | clone) exec "$git" "$@" ;; esac
at=$(cd -P "$at" 2>/dev/null && pwd)
case $at/ in "$top"/*) ;; *) exec "$git" "$@" ;; esac
until [ -e "$at/.git" ] || [ "$at" = "$top" ]; do at=\${at%/*}; done
if [ -n "$BULLPEN_SANDBOX" ]; then
  ${git?.private ? lockedFilesGuard(sandbox) : hiddenConfigDetour(sandbox)}
  exec "$git" "$@"
fi
${await outsideText(sandbox)}
`
  directory.write('bin/git', script, 0o700)
}

/**
 * Git fails on a config that it cannot read, so it is given the rest of that directory with a harmless copy. Claude Code
 * puts a scratch directory in its place, where git could take its locks and fail only with the files half changed.
 */
function hiddenConfigDetour({ directory, options, gitSettings: { local } }: Sandbox): string {
  if (!local) return ''
  const copy = dirname(directory.write('common/config', configText(local)))
  for (const name of SHARED) symlinkSync(join(options.workspace.git?.common ?? '', name), join(copy, name))
  return `[ "$at" = "$top" ] && export GIT_COMMON_DIR=${shellWord(copy)} && words="$* " &&
  case $("$git" config "alias.$word" 2>/dev/null || echo "$word")" \${words#*"$word" }" in ${CHANGES_FILES.map((words) => `'${words} '*`).join('|')})
    echo "Nothing was done: the sandbox locks $top/.git. Ask to run this command outside it." >&2
    exit 1
  esac`
}

/** Git would stop at a file that it cannot write, with the others half changed. */
function lockedFilesGuard({ policy: { root, locked, links } }: Sandbox): string {
  const names = [...locked, ...links]
    .filter((path) => isWithin(root, path))
    .map((path) => shellWord(`:/${relative(root, path)}`))
  return `case "$word: $* " in *' -- '* | *' --onto'*) since= ;; merge:* | rebase:*) since=... ;; checkout:* | switch:* | reset:*' --hard '*) since=.. ;; *) since= ;; esac
  [ -n "$since" ] && [ "$at" = "$top" ] && for other; do
    case $other in -* | "$word") continue ;; esac
    changed=$("$git" -C "$top" diff --name-only "HEAD$since$other" -- ${names.join(' ')} 2>/dev/null) && [ -n "$changed" ] || continue
    echo "Nothing was done: $other changes" $changed "which the sandbox locks. Ask to run this command outside it." >&2
    exit 1
  done`
}

async function outsideText({ directory, launcher, options, gitSettings: { all } }: Sandbox): Promise<string> {
  const { root, git } = options.workspace
  const inSandbox = (command: string) => [launcher, '/bin/sh', '-c', command].map(shellWord).join(' ')
  const drivers = await confinedDrivers(all, root, async (command) => inSandbox(command))
  const viewers = all.filter(({ key, value }) => SHOWS_FILES.test(key) && value)
  const settings = [
    `core.hooksPath=${join(directory.path, 'hooks')}`,
    `core.excludesFile=${join(directory.path, 'excludes')}`,
    'core.fsmonitor=false',
    'diff.ignoreSubmodules=dirty',
    ...drivers.config,
    ...viewers.map(({ key, value }) => `${key}=${inSandbox(`${value} "$@"`)} sh`),
  ]
  return `if ${git ? '[ "$at" != "$top" ]' : '[ -e "$at/.git" ]'}; then
  case $word in ${LET_OUT}) ;; *) exec ${shellWord(launcher)} "$git" "$@" ;; esac
fi
${git?.private ? `[ "$at" = "$top" ] && export GIT_DIR=${shellWord(git.admin)} GIT_WORK_TREE="$top"` : ''}
exec "$git" ${settings.map((setting) => `-c ${shellWord(setting)}`).join(' ')} "$@"`
}

/** The stock hook of Git LFS needs the person's credentials, and nothing of the workspace. */
function hookText(program: string, launcher: string, { git }: Workspace): string {
  return `#!/bin/sh
name=\${0##*/}
hook=$(GIT_CONFIG_PARAMETERS= ${shellWord(program)} rev-parse --path-format=absolute --git-path hooks)/$name
[ -x "$hook" ] || exit 0
[ -n "$BULLPEN_SANDBOX" ] && exec "$hook" "$@"
[ "$(grep -v -e '^#' -e '^command -v git-lfs ' "$hook")" = "git lfs $name \\"\\$@\\"" ] && exec git lfs "$name" "$@"
${git?.private ? 'unset GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE' : ''}
exec ${shellWord(launcher)} --hook "$hook" "$@"
`
}

const DIRECTORIES = ['hooks', 'info', 'modules', 'objects/info', 'objects/pack', 'refs/tags', 'refs/remotes']

/** A hook stages files and stashes, so it may write the git directory, less whatever makes git run a program. */
export function hookLimits({ common, admin }: NonNullable<Workspace['git']>): HookLimits {
  const worktrees = join(common, 'worktrees')
  const others = admin === common ? [worktrees] : entriesIn(worktrees).filter((other) => other !== admin)
  return {
    writable: common,
    directories: [...others, ...under(common, DIRECTORIES)],
    files: [
      ...under(common, ['config', 'config.worktree', 'packed-refs']),
      ...(admin === common ? [] : under(admin, ['commondir', 'gitdir', 'config.worktree'])),
    ],
    forbidden: join(common, 'commondir'),
  }
}
