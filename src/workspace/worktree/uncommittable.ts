import { readdir } from 'node:fs/promises'
import { join } from 'node:path'
import { oneLine, shellWord } from '../../lib/text.ts'
import { askGit, currentBranch, fieldsOf } from '../git/git.ts'
import { listing } from '../paths.ts'
import { baseOf } from './base.ts'
import { ignoredIn } from './copies.ts'
import {
  gitDirectoryOf,
  missingFromTheirs,
  type Parent,
  refsOf,
  type Submodule,
  submodulesOf,
  topOf,
  withStandIn,
} from './submodule.ts'

/** Work in a repository inside a checkout. `path` is from the checkout's top. */
export type NestedWork =
  | { kind: 'files'; path: string; files: string[] }
  | { kind: 'commit'; path: string; commit: string }
  | { kind: 'repository'; path: string }
  /** What is no part of the change, such as a stash or an ignored repository. */
  | { kind: 'aside'; path: string }

/** What the checks can see in a checkout that a commit of it cannot hold, as sentences with a next step. */
export async function uncommittable(root: string): Promise<string[]> {
  return (await nestedWork(root)).flatMap((work) => (work.kind === 'aside' ? [] : describe(work)))
}

export async function nestedWork(root: string, top = topOf(root)): Promise<NestedWork[]> {
  const [submodules, untracked] = await Promise.all([submodulesOf(top), untrackedIn(top)])
  const found = untracked.flatMap((path) => (path.endsWith('/') ? repositoryAt(root, path.slice(0, -1)) : []))
  if (submodules.length === 0) return found
  const branch = await currentBranch(root)
  const since = (branch && (await baseOf(root, branch))?.since) || 'HEAD'
  for (const submodule of submodules) {
    const given = await askGit(root, 'rev-parse', '--verify', '--quiet', `${since}:${submodule.path}`)
    const isOwn = !submodule.isDeclared && given !== submodule.commit
    found.push(...(isOwn ? [{ kind: 'repository', path: submodule.path } as const] : await workIn(submodule, given)))
  }
  return found
}

/** Tools keep repositories of their own in these. */
const OF_TOOLS = /^(node_modules|\.?venv|site-packages|target|_?build|dist|\.?tmp|\.?cache|\.terraform)$/

async function* repositoriesUnder(root: string, paths: string[]): AsyncGenerator<string> {
  for (const path of paths.filter((one) => !one.split('/').some((name) => OF_TOOLS.test(name)))) {
    const entries = await readdir(join(root, path), { withFileTypes: true }).catch(() => [])
    if (entries.some(({ name }) => name === '.git') && gitDirectoryOf(join(root, path))) yield path
    else
      yield* repositoriesUnder(
        root,
        entries.flatMap((entry) => (entry.isDirectory() ? join(path, entry.name) : [])),
      )
  }
}

/** Work in the repositories that git ignores here. A clone that is as it was fetched has none. */
export async function ignoredWork(root: string): Promise<NestedWork[]> {
  const directories = (await ignoredIn(root)).flatMap((path) => (path.endsWith('/') ? path.slice(0, -1) : []))
  const found: NestedWork[] = []
  for await (const path of repositoriesUnder(root, directories)) {
    const [directory, theirs] = [join(root, path), join(topOf(root).theirs, path)]
    const commit = refsOf(directory).head
    const work = commit
      ? await workIn({ path, directory, theirs, commit, isDeclared: false }, null)
      : repositoryAt(root, path)
    if (work.length > 0) found.push({ kind: 'aside', path })
  }
  return found
}

function repositoryAt(root: string, path: string): NestedWork[] {
  if (listing(join(root, path)).some(({ name }) => name !== '.git')) return [{ kind: 'repository', path }]
  const { head, own } = refsOf(join(root, path))
  return head || own.length > 0 ? [{ kind: 'aside', path }] : []
}

async function untrackedIn({ git }: Parent): Promise<string[]> {
  return fieldsOf(await git(['ls-files', '-z', '--others', '--exclude-standard']))
}

/** `given` is the commit that it was at before the work began. */
export async function workIn(submodule: Submodule, given: string | null): Promise<NestedWork[]> {
  const { path, directory, commit: named } = submodule
  const { head, fetched, own } = refsOf(directory)
  const commit = head ?? named
  return withStandIn(submodule, head, async (standIn) => {
    const isOnlyHere = async (commits: string[]) => {
      const unknown = await missingFromTheirs(
        submodule,
        [...new Set(commits)].filter((one) => one !== given),
      )
      if (unknown.length === 0) return false
      const input = [...unknown, ...fetched.map((id) => `^${id}`), ''].join('\n')
      return (await standIn.git(['rev-list', '-1', '--ignore-missing', '--stdin'], input)) !== ''
    }
    const edited = head ? await standIn.git(['diff', '--name-only', '-z', '--ignore-submodules=dirty']) : ''
    const files = [...fieldsOf(edited), ...(await untrackedIn(standIn))]
    const found: NestedWork[] = files.length > 0 ? [{ kind: 'files', path, files }] : []
    if (await isOnlyHere([commit])) found.push({ kind: 'commit', path, commit })
    else if (await isOnlyHere(own)) found.push({ kind: 'aside', path })
    for (const inner of await submodulesOf(standIn)) {
      found.push(...(await workIn({ ...inner, path: `${path}/${inner.path}` }, inner.commit)))
    }
    return found
  })
}

export function describe(work: NestedWork): string {
  const { path } = work
  switch (work.kind) {
    case 'files':
      return (
        `${path} is a submodule, and a commit here cannot hold the files that were changed in it: ` +
        `${oneLine(work.files.join(', '), 300)}. Make the change outside it and undo it there, or have a person ` +
        "commit it in the submodule's own repository first."
      )
    case 'commit':
      return (
        `The submodule ${path} is at ${work.commit.slice(0, 12)}, a commit that only this worktree has. Check out ` +
        'its former commit, or have a person fetch this one into their copy of it and push it from there.'
      )
    case 'repository':
      return (
        `${path} is a git repository of its own, so a commit here cannot hold its files. To include them, move ` +
        `${path}/.git away and run \`git rm -f --cached --ignore-unmatch ${shellWord(path)}\`. If they are no part of ` +
        'the work, move the folder away or add it to .gitignore.'
      )
    case 'aside':
      return `${path} has work that no other repository has. Take what you want of it, and delete that folder.`
  }
}
