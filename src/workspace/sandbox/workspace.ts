import { existsSync, statSync } from 'node:fs'
import { basename, dirname, join, resolve } from 'node:path'
import { checkoutAround } from '../../lib/checkout.ts'
import type { Env } from '../exec/exec.ts'
import { gitWith } from '../git/git.ts'
import { trustedGitDirectories } from '../git/private/index.ts'
import { claimWorktree, privateGitDirectory } from '../git/private/places.ts'
import { settingsAt } from '../git/run.ts'
import { entriesIn, homeOf, isWithin, realPath, withHome } from '../paths.ts'
import { textOf } from '../text-file.ts'

/** Where sandboxed work is done. */
export interface Workspace {
  /** The top of the person's checkout, whose settings and grants apply. */
  project: string
  /** The top of the checkout or worktree that is worked in. */
  root: string
  cwd: string
  /** The `.git` of each submodule, and of each repository just under the top. */
  nested: string[]
  git?: {
    /** The person's git directory. */
    common: string
    /** This checkout's part of it. */
    admin: string
    /** In a worktree of Bullpen's, the git directory that commands use instead. */
    private?: string | undefined
    /** The tree that `core.hooksPath` names, if it is set. */
    hooks: string[]
  }
}

export async function workspaceAt(directory: string, project: string, env: Env): Promise<Workspace> {
  const cwd = realPath(directory)
  const root = topOf(cwd, realPath(homeOf(env)))
  if (!root) return { project, root: cwd, cwd, nested: nestedIn(cwd) }
  const own = await trustedGitDirectories(root)
  if (own) {
    claimWorktree(root)
    return { project, root, cwd, nested: [], git: { ...own, private: privateGitDirectory(root), hooks: [] } }
  }
  const git = { ...(await gitDirectories(root)), hooks: await hookTrees(root, env) }
  return { project, root, cwd, nested: nestedIn(root), git }
}

async function gitDirectories(root: string): Promise<{ admin: string; common: string }> {
  const dotGit = join(root, '.git')
  const args = ['rev-parse', '--path-format=absolute', '--git-dir', '--git-common-dir']
  const named = statSync(dotGit).isDirectory() ? '' : (await gitWith(root, args, { allow: [128] })).stdout
  const [admin, common] = named.split('\n')
  return { admin: realPath(admin || dotGit), common: realPath(common || dotGit) }
}

export function nestedIn(root: string): string[] {
  const submodules = [...textOf(join(root, '.gitmodules')).matchAll(/^\s*path\s*=\s*(.+?)\s*$/gm)]
  const directories = [
    ...entriesIn(root, (entry) => entry.isDirectory()),
    ...submodules.map(([, path = '']) => join(root, path)),
  ]
  return directories.map((directory) => join(directory, '.git')).filter((path) => existsSync(path))
}

/** A repository of dotfiles does not make the whole home directory a workspace. */
function topOf(cwd: string, home: string): string | undefined {
  const top = checkoutAround(cwd)
  return top === cwd || (top && !isWithin(top, home)) ? top : undefined
}

async function hookTrees(root: string, env: Env): Promise<string[]> {
  const named = (await settingsAt(root, env)).filter(({ key }) => key === 'core.hookspath')
  const paths = named.flatMap(({ value }) => (value ? resolve(root, withHome(value, homeOf(env))) : []))
  // Husky points git at `_`, whose scripts run those of the directory above.
  return paths.map((path) => (basename(path) === '_' ? dirname(path) : path))
}
