import { join } from 'node:path'
import { sha256 } from '../../../lib/sha256.ts'
import { oneLine } from '../../../lib/text.ts'
import { BullpenError } from '../../../protocol/core/errors.ts'
import { isCredentialVariable } from '../../credentials.ts'
import { type Env, failureOf } from '../../exec/exec.ts'
import { entriesIn, listing } from '../../paths.ts'
import { stampOf } from '../../stamps.ts'
import { type GitSetting, gitSettings } from '../config.ts'
import { withoutFilters } from '../drivers.ts'
import { executeGit, OF_A_HOOK } from '../process.ts'
import type { Place } from './places.ts'
import type { Head, Refs } from './refs.ts'

// The user's side: their repository, which no sandboxed command can write.

export interface Outside {
  head: Head
  refs: Refs
  /** Refs that stand for another, as `origin/HEAD` does. */
  aliases: Refs
  /** Branches that another checkout has. */
  elsewhere: Set<string>
}

interface Options {
  input?: string | Buffer
  env?: Env
  /** Exit codes besides 0 that are answers. */
  allow?: number[]
}

const SHARED = ['refs/heads', 'refs/tags', 'refs/remotes']
const WRITES_INDEX = new Set(['read-tree', 'write-tree', 'sparse-checkout'])

function environmentOf({ root, admin }: Place): Env {
  const harmless = Object.fromEntries(Object.entries(process.env).filter(([name]) => !isCredentialVariable(name)))
  return { ...harmless, ...OF_A_HOOK, GIT_DIR: admin, GIT_WORK_TREE: root, GIT_NO_LAZY_FETCH: '1' }
}

export function settingsOutside(place: Place): Promise<GitSetting[]> {
  return gitSettings(place.admin, place.root, { env: environmentOf(place) })
}

/** Git in the user's repository, with no filter at all. */
export async function gitOutside(place: Place, args: string[], { input, env, allow = [] }: Options = {}) {
  const config = WRITES_INDEX.has(args[0] ?? '') ? withoutFilters(await settingsOutside(place)) : []
  const outcome = await executeGit(place.admin, args, { input, config, env: { ...environmentOf(place), ...env } })
  const { code, stopped, stdout } = outcome
  if (!stopped && code !== null && (code === 0 || allow.includes(code))) return stdout.trimEnd()
  const words = oneLine(failureOf(outcome).slice(-2000), 400)
  throw new BullpenError('conflict', `\`git ${args[0]}\` failed for ${place.root}: ${words}`)
}

export async function readOutside(place: Place): Promise<Outside> {
  const format = '--format=%(refname)%00%(objectname)%00%(symref)%00%(HEAD)%00%(if)%(worktreepath)%(then)*%(end)%00'
  const listing = await gitOutside(place, ['for-each-ref', format, ...SHARED])
  const [refs, aliases, elsewhere] = [new Map<string, string>(), new Map<string, string>(), new Set<string>()]
  let head: Head | undefined
  for (const line of listing.split('\n').filter(Boolean)) {
    const [ref = '', id = '', target, isHead, isCheckedOut] = line.split('\0')
    if (target) aliases.set(ref, target)
    else refs.set(ref, id)
    if (isHead === '*') head = { ref, commit: id }
    else if (isCheckedOut) elsewhere.add(ref)
  }
  return { head: head ?? (await headOnNoBranch(place)), refs, aliases, elsewhere }
}

async function headOnNoBranch(place: Place): Promise<Head> {
  const commit = await gitOutside(place, ['rev-parse', '--verify', '--quiet', 'HEAD'], { allow: [1] })
  return commit ? { ref: null, commit } : { ref: await gitOutside(place, ['symbolic-ref', 'HEAD']), commit: null }
}

/** Changes whenever `readOutside` would give something else, and starts no process. */
export function refsStamp({ common }: Place): string {
  const checkouts = [common, ...entriesIn(join(common, 'worktrees'))]
  const files = [
    join(common, 'packed-refs'),
    ...checkouts.flatMap((directory) => [join(directory, 'HEAD'), join(directory, 'reftable', 'tables.list')]),
    ...SHARED.flatMap((name) => filesUnder(join(common, name))),
  ]
  return sha256(files.map((path) => `${path} ${stampOf(path)}`).join('\n'))
}

function filesUnder(directory: string): string[] {
  return listing(directory).flatMap((entry) => {
    const path = join(directory, entry.name)
    return entry.isDirectory() ? filesUnder(path) : path
  })
}
