import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { sha256 } from '../../../lib/sha256.ts'
import { listing } from '../../paths.ts'
import { stampOf, statsOf } from '../../stamps.ts'
import type { GitSetting } from '../config.ts'
import { configText } from '../config.ts'
import type { HostileDirectory } from './hostile.ts'
import { settingsOutside } from './outside.ts'
import type { Place } from './places.ts'
import type { State } from './state.ts'

// What makes git in the private directory behave as it does in the user's repository.

/** Only what is known to hold no credential. Of the rest, git still reads the user's global settings by itself. */
const INHERITED = [
  /^(user|author|committer)\.(name|email)$/,
  /^core\.(hookspath|sparsecheckout(cone)?|autocrlf|eol|safecrlf|filemode|ignorecase|symlinks|precomposeunicode)$/,
  /^core\.(excludesfile|attributesfile|whitespace|commentchar|quotepath)$/,
  /^remote\..+\.(url|fetch|promisor|partialclonefilter)$/,
  /^branch\..+\.(remote|merge|rebase)$/,
  /^(filter|merge|diff|pull|rebase|rerere|apply|blame|i18n)\./,
  /^submodule\.(.+\.)?(url|active)$/,
  /^(index\.sparse|commit\.(template|cleanup))$/,
]
const FIXED: GitSetting[] = [
  // No key is within reach.
  { key: 'commit.gpgsign', value: 'false' },
  { key: 'tag.gpgsign', value: 'false' },
  { key: 'tag.forcesignannotated', value: 'false' },
  // These leave a process behind.
  { key: 'gc.auto', value: '0' },
  { key: 'maintenance.auto', value: 'false' },
  { key: 'core.fsmonitor', value: 'false' },
  // Only an index in one file can be taken back.
  { key: 'core.splitindex', value: 'false' },
]
const INHERITED_FILE = 'config.inherited'

/** Brings the private directory up to date. What the user has not changed stays as the agent left it. */
export async function giveSurroundings(place: Place, inside: HostileDirectory, { given }: State): Promise<void> {
  const settings = await settingsOutside(place)
  const give = (name: string, stamp: string, content: () => string | Buffer, mode?: number) => {
    if ((given[name] ?? '') === stamp) return
    if (stamp === '') inside.remove(name)
    else inside.write(name, content(), mode ? { mode } : {})
    given[name] = stamp
  }
  const copy = (from: string, name: string) =>
    give(name, stampOf(join(from, name)), () => readFileSync(join(from, name)))

  for (const name of ['info/exclude', 'info/attributes', 'shallow']) copy(place.common, name)
  copy(place.admin, 'info/sparse-checkout')
  // Without its keys, git-crypt fails every command that looks at an encrypted file.
  const keys = listing(join(place.admin, 'git-crypt/keys')).map(({ name }) => `git-crypt/keys/${name}`)
  for (const name of new Set([...keys, ...Object.keys(given).filter((name) => name.startsWith('git-crypt/'))])) {
    give(name, stampOf(join(place.admin, name)), () => readFileSync(join(place.admin, name)), 0o600)
  }

  // A hook may look for files beside itself, so it runs where it is. An installer can still replace these.
  const hooks = hooksIn(join(place.common, 'hooks'))
  for (const name of new Set([...hooks, ...Object.keys(given).filter((name) => name.startsWith('hooks/'))])) {
    const path = join(place.common, name)
    const script = () => `#!/bin/sh\nexec '${path.replaceAll("'", "'\\''")}' "$@"\n`
    give(name, hooks.includes(name) ? sha256(path) : '', script, 0o755)
  }
  inside.makeDirectory('hooks')

  restore(inside, INHERITED_FILE, configText(inheritedFrom(settings)))
  restore(inside, 'objects/info/alternates', `${join(place.common, 'objects')}\n`)
  // The person's prompt or editor would start an fsmonitor, so one that was set in a turn does not outlast it.
  const own = inside.text('config').replace(/^[ \t]*fsmonitor[ \t]*=.*\n/gim, '')
  restore(inside, 'config', own || firstConfig(settings))
  inside.remove('commondir')
  inside.makeDirectory('refs/heads')
}

/** The settings for a git directory that an agent can read and write. */
export function inheritedFrom(settings: GitSetting[]): GitSetting[] {
  return [...settings.filter(isInherited).map(withoutPassword), ...FIXED]
}

function restore(inside: HostileDirectory, name: string, text: string): void {
  if (inside.text(name) !== text) inside.write(name, text)
}

function hooksIn(directory: string): string[] {
  const isRunnable = (path: string) => statsOf(path)?.isFile() && (Number(statsOf(path)?.mode) & 0o111) !== 0
  return listing(directory).flatMap(({ name }) =>
    !name.includes('.') && isRunnable(join(directory, name)) ? `hooks/${name}` : [],
  )
}

/** The include comes first, so that whatever the agent sets wins. */
function firstConfig(settings: GitSetting[]): string {
  const format = settings.findLast(({ key }) => key === 'extensions.objectformat')
  return configText([
    { key: 'include.path', value: INHERITED_FILE },
    { key: 'core.repositoryformatversion', value: format ? '1' : '0' },
    { key: 'core.bare', value: 'false' },
    ...(format ? [format] : []),
  ])
}

function isInherited({ key }: GitSetting): boolean {
  // A URL can stand where a remote's name does.
  return INHERITED.some((pattern) => pattern.test(key)) && !key.includes('://')
}

/** Over HTTP a token is often given as the user's name, or in the query. */
function withoutPassword({ key, value }: GitSetting): GitSetting {
  const bare = value
    ?.replace(/(https?:\/\/)(?:[^/\s]*@)?([^?\s]*)(?:\?\S*)?/gi, '$1$2')
    .replace(/(:\/\/[^/:@\s]*):[^/\s]*@/g, '$1@')
  return { key, value: bare ?? null }
}
