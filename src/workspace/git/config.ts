import { dirname, join, resolve } from 'node:path'
import { oneLine } from '../../lib/text.ts'
import { BullpenError } from '../../protocol/core/errors.ts'
import { type Env, failureOf } from '../exec/exec.ts'
import { stampOf, statsOf } from '../stamps.ts'
import { executeGit, type GitRun, SETTINGS } from './process.ts'

export interface GitSetting {
  /** Its section and name are in lower case. */
  key: string
  /** Null for a name that stands alone, which means true. */
  value: string | null
  /** Where it is set: `system`, `global`, `local`, `worktree` or `command`. */
  scope?: string
}

interface Known {
  settings: GitSetting[]
  files: string[]
  stamp: string
}

const PLACES_REMEMBERED = 256
/** A file's times come from a clock that lags by up to this much. */
const CLOCK_LAG_MS = 20
const known = new Map<string, Known>()

/** Git's settings in a directory of the checkout at `top`, weakest first. Git is asked again only once a file changes. */
export async function gitSettings(cwd: string, top: string, run: GitRun): Promise<GitSetting[]> {
  const { env, signal, detached } = run
  const choosers = Object.entries(env).filter(([name]) => /^(HOME|XDG_CONFIG_HOME|GIT_DIR|GIT_CONFIG.*)$/.test(name))
  const name = JSON.stringify([cwd, choosers])
  const before = known.get(name)
  if (before && before.stamp === before.files.map(stampOf).join()) return before.settings

  const startedAt = Date.now() - CLOCK_LAG_MS
  const outcome = await executeGit(cwd, ['config', '--list', '-z', '--show-scope', '--show-origin'], {
    env,
    signal,
    detached,
  })
  if (outcome.code !== 0 || outcome.stopped) {
    throw new BullpenError('conflict', `Git cannot read its settings in ${cwd}: ${oneLine(failureOf(outcome), 400)}`)
  }
  const listed = [...outcome.stdout.matchAll(/(\w+)\0([^\0]*)\0([^\0\n]*)(?:\n([^\0]*))?\0/g)].map(
    ([, scope = '', origin = '', key = '', value = null]) => ({ scope, origin, key, value }),
  )
  // The settings that we give every command are listed too.
  const theirs = listed.filter(({ origin, key, value }) => origin.startsWith('file:') || !isOurs(`${key}=${value}`))
  const settings = theirs.map(({ scope, key, value }) => ({ scope, key, value }))
  const files = [...new Set([...usualFiles(top, env), ...listed.flatMap((one) => filesBehind(one, [cwd, top], env))])]
  const stamp = files.map(stampOf).join()
  const isSettled = files.every((file) => (statsOf(file)?.ctimeMs ?? 0) < startedAt)
  const dependsOnBranch = settings.some(({ key }) => key.startsWith('includeif.onbranch:'))
  if (known.size >= PLACES_REMEMBERED) known.clear()
  if (isSettled && !dependsOnBranch) known.set(name, { settings, files, stamp })
  return settings
}

/** Settings as git reads them from a file. */
export function configText(settings: GitSetting[]): string {
  const quoted = (text: string) => `"${text.replace(/["\\]/g, '\\$&').replaceAll('\n', '\\n')}"`
  return settings
    .map(({ key, value }) => {
      const [first, last] = [key.indexOf('.'), key.lastIndexOf('.')]
      const subsection = first === last ? '' : ` ${quoted(key.slice(first + 1, last))}`
      return `[${key.slice(0, first)}${subsection}]\n\t${key.slice(last + 1)}${value === null ? '' : ` = ${quoted(value)}`}\n`
    })
    .join('')
}

function isOurs(setting: string): boolean {
  return SETTINGS.some((ours) => ours.toLowerCase() === setting)
}

/** Those that git would read if they appeared. */
function usualFiles(top: string, { HOME = '/', XDG_CONFIG_HOME, GIT_CONFIG_GLOBAL, GIT_CONFIG_SYSTEM, GIT_DIR }: Env) {
  const own = GIT_DIR ?? join(top, '.git')
  return [
    GIT_CONFIG_SYSTEM ?? '/etc/gitconfig',
    GIT_CONFIG_GLOBAL ?? join(HOME, '.gitconfig'),
    join(XDG_CONFIG_HOME || join(HOME, '.config'), 'git', 'config'),
    join(own, 'config'),
    join(own, 'config.worktree'),
    ...(statsOf(own)?.isFile() ? [own] : []),
  ]
}

/** The file that a setting is in, and one that it includes, which may be empty or missing. */
function filesBehind({ origin, key, value }: GitSetting & { origin: string }, bases: string[], env: Env): string[] {
  if (!origin.startsWith('file:')) return []
  const files = bases.map((base) => resolve(base, origin.slice('file:'.length)))
  if (value === null || !/^include(if\..*)?\.path$/.test(key)) return files
  const included = value.replace(/^~(?=\/)/, env.HOME ?? '')
  return [...files, ...files.map((file) => resolve(dirname(file), included))]
}
