import { existsSync, realpathSync } from 'node:fs'
import { isAbsolute, relative, resolve } from 'node:path'
import { askGit } from './git.ts'

const MAX_NAMES = 50

interface Rename {
  from: string
  to: string
}

/** Every name that a file has had in this checkout, from its top, whether `path` is the present name or a former one. */
export async function namesOf(cwd: string, path: string): Promise<string[]> {
  const root = await askGit(cwd, 'rev-parse', '--show-toplevel')
  if (!root) return []
  const names = new Set<string>()
  const file = path.replace(/:\d+([:-]\d+)?$/, '')
  // People write a path from where they are, and quote one from the top.
  const [here, fromTop] = [resolve(realpathSync(cwd), file), resolve(root, file)]
  const name = relative(root, !existsSync(here) && existsSync(fromTop) ? fromTop : here)
  if (name === '' || name.startsWith('../') || isAbsolute(name)) return []
  names.add(name)

  const staged = await renames(root, 'diff', 'HEAD')
  for (const known of names) {
    if (names.size >= MAX_NAMES) break
    const linked = [...staged.filter(({ from, to }) => from === known || to === known), ...(await movedOn(root, known))]
    const earlier = await renames(root, 'log', '--follow', '--format=', '--', known)
    for (const { from, to } of [...linked, ...earlier]) names.add(from).add(to)
  }
  return [...names].slice(0, MAX_NAMES)
}

/** `--follow` only looks back. What a file became is in the commit that took its name away. */
async function movedOn(root: string, name: string): Promise<Rename[]> {
  if (existsSync(resolve(root, name))) return []
  const commit = await askGit(root, '--literal-pathspecs', 'log', '-1', '--format=%H', '--diff-filter=D', '--', name)
  return commit ? (await renames(root, 'show', '--format=', commit)).filter(({ from }) => from === name) : []
}

async function renames(root: string, command: string, ...args: string[]): Promise<Rename[]> {
  const options = ['--find-renames', '--diff-filter=R', '--name-status', '-z']
  const output = (await askGit(root, '--literal-pathspecs', command, ...options, ...args)) ?? ''
  return [...output.matchAll(/R\d+\0([^\0]+)\0([^\0]+)\0/g)].map(([, from = '', to = '']) => ({ from, to }))
}
