import { basename, dirname, isAbsolute, join, relative, resolve } from 'node:path'
import { shellWord } from '../../lib/text.ts'
import { BullpenError } from '../../protocol/core/errors.ts'
import { askGit, fieldsOf, git } from '../git/git.ts'
import { settingsAt } from '../git/run.ts'
import { homeOf, isFile, withHome } from '../paths.ts'
import { statsOf } from '../stamps.ts'
import { textOf } from '../text-file.ts'

const NAMES = ['pre-commit', 'prepare-commit-msg', 'commit-msg']

export interface Hooks {
  directory: string
  /** In the order in which git runs them. */
  names: string[]
}

interface Places {
  root: string
  /** The user's own checkout. */
  checkout: string
  since: string
}

/** The commit hooks for a worktree, by the user's settings and repository. It throws if the worktree lacks one. */
export async function findHooks(root: string, since: string): Promise<Hooks> {
  const [settings, common] = await Promise.all([
    settingsAt(root, process.env),
    git(root, 'rev-parse', '--path-format=absolute', '--git-common-dir'),
  ])
  const named = settings.findLast(({ key }) => key === 'core.hookspath')?.value
  const checkout = dirname(common)
  const path = withHome(named || join(common, 'hooks'), homeOf(process.env))
  const within = relative(root, resolve(root, path))
  if (!isAbsolute(path) && !/^\.(\.|git)(\/|$)/.test(within))
    return inWorktree(within || '.', { root, checkout, since })
  const directory = resolve(checkout, path)
  return { directory, names: NAMES.filter((name) => isProgram(join(directory, name))) }
}

async function inWorktree(directory: string, places: Places): Promise<Hooks> {
  const { root, checkout, since } = places
  // Husky makes `_`, with a stub for every hook. Each runs the script of its name one level up, if there is one.
  const isHusky = basename(directory) === '_'
  const isThere = isHusky ? isFile : isProgram
  const scripts = NAMES.map((name) => join(isHusky ? dirname(directory) : directory, name))
  const [atBase, atCheckout] = await Promise.all([modesAt(root, since, scripts), modesAt(checkout, 'HEAD', scripts)])

  const names: string[] = []
  for (const script of scripts) {
    const mode = atBase.get(script)
    const isCommitted = mode !== undefined && (isHusky || mode !== '100644')
    // One that is committed there belongs to whichever branch the user is on.
    const isUsersOwn = !atCheckout.has(script) && isThere(join(checkout, script))
    if (!isThere(join(root, script))) {
      if (isCommitted) throw removed(script, places)
      if (isUsersOwn) throw missing(script, root, copying(script, places))
      continue
    }
    const name = basename(script)
    const needed = isHusky ? [join(directory, name)] : []
    // Up to version 8, each of husky's hooks reads this first.
    if (/^\s*\. .*\/_\/husky\.sh/m.test(textOf(join(root, script)))) needed.push(join(dirname(script), '_/husky.sh'))
    const absent = needed.find((file) => !(file.endsWith('.sh') ? isFile : isProgram)(join(root, file)))
    if (absent) {
      const install = `npx husky ${isHusky ? '' : 'install '}${shellWord(dirname(script))}`
      throw missing(absent, root, isFile(join(checkout, absent)) ? copying(dirname(absent), places) : install)
    }
    names.push(name)
  }
  return { directory: join(root, directory), names }
}

async function modesAt(cwd: string, commit: string, paths: string[]): Promise<Map<string, string>> {
  const listing = await askGit(cwd, 'ls-tree', '-z', '--full-tree', commit, '--', ...paths)
  return new Map(fieldsOf(listing ?? '').map((line) => [line.slice(line.indexOf('\t') + 1), line.slice(0, 6)]))
}

function copying(path: string, { checkout }: Places): string {
  const into = shellWord(dirname(path))
  return `mkdir -p ${into} && cp -R ${shellWord(join(checkout, path))} ${into}`
}

function missing(path: string, root: string, command: string): BullpenError {
  const message = `Git is set to run the project's commit hooks, but the worktree has no ${path}.`
  const hint = `Run \`${command}\` in ${root}. To have that done in every worktree, add it to the setting worktree_setup.`
  return new BullpenError('conflict', message, hint)
}

function removed(script: string, { root, since }: Places): BullpenError {
  const message = `The commit hook ${script} was deleted or made unrunnable in the worktree.`
  const restore = `git checkout ${since} -- ${shellWord(script)}`
  return new BullpenError('conflict', message, `Run \`${restore}\` in ${root}. Only the base branch can drop a hook.`)
}

function isProgram(path: string): boolean {
  return isFile(path) && (Number(statsOf(path)?.mode) & 0o111) !== 0
}
