import { posix } from 'node:path'
import { tryJson } from '../../lib/json.ts'
import type { FileChange } from '../../protocol/features/runs/evidence.ts'
import { gitWith } from '../git/git.ts'

/** The scripts of one package.json, before and after a change. */
export interface Scripts {
  path: string
  before: Record<string, unknown>
  after: Record<string, unknown>
}

const MANIFEST = 'package.json'
const MOST = { manifests: 100, bytes: 1024 * 1024 }

/** Those of every package that holds a changed file, and of the one in which the checks run. */
export async function scriptsAround(
  root: string,
  { from, to }: { from: string; to: string },
  files: FileChange[],
  directory: string,
): Promise<Scripts[]> {
  const changed = new Set(files.flatMap(({ path, from = path }) => [path, from]))
  const directories = new Set(['.', directory])
  for (const path of changed) {
    for (let at = posix.dirname(path); !directories.has(at); at = posix.dirname(at)) directories.add(at)
  }
  const candidates = [...directories].map((at) => posix.join(at, MANIFEST)).filter((path) => !/[\n\r]/.test(path))
  const input = candidates.map((path) => `${from}:${path}\n`).join('')
  const types = (await gitWith(root, ['cat-file', '--batch-check=%(objecttype)'], { input })).stdout.split('\n')
  // A new package further down has no scripts that a check could have relied on.
  const found = candidates.filter((path, at) => types[at] === 'blob' || (path === MANIFEST && changed.has(path)))
  const scripts: Scripts[] = []
  for (const path of found.sort((a, b) => Number(changed.has(b)) - Number(changed.has(a))).slice(0, MOST.manifests)) {
    const before = await scriptsIn(root, from, path)
    scripts.push({ path, before, after: changed.has(path) ? await scriptsIn(root, to, path) : before })
  }
  return scripts
}

async function scriptsIn(root: string, tree: string, path: string): Promise<Scripts['before']> {
  const { stdout } = await gitWith(root, ['cat-file', 'blob', `${tree}:${path}`], {
    allow: [128],
    maxBytes: MOST.bytes,
  })
  return { ...(tryJson(stdout) as { scripts?: object } | undefined)?.scripts }
}
