import { randomUUID } from 'node:crypto'
import { existsSync, mkdirSync, renameSync } from 'node:fs'
import * as fs from 'node:fs/promises'
import { dirname, isAbsolute, join, relative, resolve } from 'node:path'
import { z } from 'zod'
import { tryJson } from '../../lib/json.ts'
import { execute, failureOf } from '../exec/exec.ts'
import { fieldsOf } from '../git/git.ts'
import { recordOf } from '../git/private/places.ts'
import { entriesIn, isWithin, isWithinAny, realPath } from '../paths.ts'
import { statsOf } from '../stamps.ts'
import { textOf } from '../text-file.ts'

// What an install made, kept where no sandbox can write. Each worktree gets a copy, never a link.

const Kept = z.object({
  /** The checkout that it was made in. */
  root: z.string(),
  paths: z.array(z.string()),
  /** The text files that name that checkout, as pnpm's launchers do. */
  naming: z.array(z.string()),
})

const PATHS_AT_ONCE = 500
const MOST_KEPT = 4
const UNUSED_MS = 14 * 86_400_000
const COPY = process.platform === 'darwin' ? ['-cRpP'] : ['-RpP', '--reflink=auto']

async function run(program: string, args: string[], cwd: string, signal: AbortSignal, allow = 0): Promise<string> {
  const env = { PATH: '/usr/bin:/bin', LC_ALL: 'C' }
  const outcome = await execute(program, args, { cwd, env, timeoutSeconds: 900, signal })
  if (outcome.stopped || (outcome.code !== 0 && outcome.code !== allow)) throw new Error(failureOf(outcome))
  return outcome.stdout
}

async function copy(from: string, to: string, paths: string[], signal: AbortSignal): Promise<void> {
  for (const directory of new Set(paths.map((path) => dirname(path)))) {
    const parent = join(to, directory)
    await fs.mkdir(parent, { recursive: true })
    const sources = paths.filter((path) => dirname(path) === directory).map((path) => join(from, path))
    while (sources.length > 0) await run('cp', [...COPY, ...sources.splice(0, PATHS_AT_ONCE), parent], to, signal)
  }
}

/** Keeps these paths of a checkout at `place`, unless something in them would still lead to `root` or to `others`. */
export async function keepInstall(place: string, root: string, paths: string[], others: string[], signal: AbortSignal) {
  const draft = `${place}.${randomUUID()}`
  const files = join(draft, 'files')
  await fs.mkdir(files, { recursive: true })
  try {
    await copy(root, files, paths, signal)
    for (const link of fieldsOf(await run('find', ['.', '-type', 'l', '-print0'], files, signal))) {
      const text = await fs.readlink(join(files, link))
      const target = resolve(root, dirname(link), text)
      if (!isWithin(root, target) && (!isAbsolute(text) || isWithinAny(others, target))) return
      if (!isAbsolute(text) || !isWithin(root, target)) continue
      await fs.rm(join(files, link))
      await fs.symlink(relative(join(root, dirname(link)), target) || '.', join(files, link))
    }
    const naming = fieldsOf(await run('grep', ['-rlF', '--null', '-D', 'skip', '-e', root, '.'], files, signal, 1))
    for (const path of naming) if ((await fs.readFile(join(files, path))).includes(0)) return
    await fs.writeFile(join(draft, 'kept.json'), JSON.stringify({ root, paths, naming } satisfies z.infer<typeof Kept>))
    await fs.rename(draft, place)
  } finally {
    await fs.rm(draft, { recursive: true, force: true })
  }
  await expireInstalls(dirname(place), Date.now())
}

/** Copies a kept install into a checkout that has none. False if there is none, or it could not be copied whole. */
export async function reuseInstall(place: string, root: string, signal: AbortSignal): Promise<boolean> {
  const kept = Kept.safeParse(tryJson(textOf(join(place, 'kept.json')))).data
  if (!kept || kept.paths.some((path) => existsSync(join(root, path)))) return false
  // Each path arrives whole: after a crash, a package manager would take half a package for an installed one.
  const draft = recordOf(root, 'incoming')
  const parents = kept.paths.map((path) => dirname(join(root, path)))
  if (parents.some((parent) => realPath(parent) !== parent)) return false
  try {
    await fs.utimes(place, new Date(), new Date())
    await run('cp', [...COPY, join(place, 'files'), draft], root, signal)
    const [before, now] = [kept.root, root].map((path) => Buffer.from(path).toString('latin1')) as [string, string]
    for (const path of kept.naming) {
      const text = await fs.readFile(join(draft, path), 'latin1')
      await fs.writeFile(join(draft, path), text.split(before).join(now), 'latin1')
    }
    // It may have expired meanwhile.
    await fs.access(place)
    for (const path of kept.paths) {
      mkdirSync(dirname(join(root, path)), { recursive: true })
      renameSync(join(draft, path), join(root, path))
    }
    return true
  } catch {
    signal.throwIfAborted()
    return false
  } finally {
    await fs.rm(draft, { recursive: true, force: true })
  }
}

/** Deletes all but a project's most recently used installs, and those too in time. */
export async function expireInstalls(directory: string, nowMs: number): Promise<void> {
  const all = entriesIn(directory).map((path) => ({ path, usedAtMs: Number(statsOf(path)?.mtimeMs ?? 0) }))
  const whole = all.filter(({ path }) => !/\.[\w-]+$/.test(path)).sort((a, b) => b.usedAtMs - a.usedAtMs)
  const old = all.filter(({ usedAtMs }) => usedAtMs < nowMs - UNUSED_MS)
  for (const { path } of new Set([...whole.slice(MOST_KEPT), ...old])) {
    // It goes all at once, so that nobody copies a part of it.
    await fs.rename(path, `${path}.expired`).catch(() => undefined)
    await fs.rm(`${path}.expired`, { recursive: true, force: true })
  }
}
