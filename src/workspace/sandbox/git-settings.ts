import { dirname, join, relative } from 'node:path'
import type { Env } from '../exec/exec.ts'
import type { GitSetting } from '../git/config.ts'
import { configText } from '../git/config.ts'
import { gitWith } from '../git/git.ts'
import { settingsAt } from '../git/run.ts'
import { homeOf, isWithin, withHome } from '../paths.ts'
import { textOf } from '../text-file.ts'
import { gitConfigsWithCredentials } from './git-credentials.ts'
import { PROJECT_FILES } from './registries.ts'
import { holdsCredential } from './secrets.ts'
import type { Workspace } from './workspace.ts'

/** The user's git settings, as a sandbox gets them. */
export interface GitSettings {
  /** As they are, for git outside the sandbox. */
  all: GitSetting[]
  global: GitSetting[]
  /** The repository's, if its own file holds a credential and so is hidden. */
  local: GitSetting[] | undefined
  /** Whether a submodule's config is hidden too, so that git cannot look into that submodule. */
  hidesSubmodule: boolean
  /** What their own excludes file holds. */
  excludes: string
}

const LEFT_OUT = /^(credential|include|includeif|sendemail|github)\.|\.(extraheader|proxy|cookiefile)$|token|password/i
const USER_IN_URL = /(?<=https?:\/\/)[^/\s]+@/g

export async function gitSettingsFor(workspace: Workspace, env: Env): Promise<GitSettings> {
  const { root, git } = workspace
  const all = await settingsAt(root, env)
  const harmless = (wanted: string) =>
    all
      .filter(({ scope }) => scope === wanted)
      .map(({ key, value }) => ({
        key: key.replace(USER_IN_URL, ''),
        value: (value ?? 'true').replace(USER_IN_URL, ''),
      }))
      .filter(({ key, value }) => !LEFT_OUT.test(key) && !holdsCredential(`${key} ${value}`))
  const home = homeOf(env)
  const named = all.findLast(({ key }) => key === 'core.excludesfile')?.value
  const hidden = gitConfigsWithCredentials(workspace)
  const isOwn = (path: string) => dirname(path) === git?.common
  return {
    all,
    global: harmless('global'),
    local: hidden.some(isOwn) ? harmless('local') : undefined,
    hidesSubmodule: !git?.private && !hidden.every(isOwn),
    excludes: textOf(named ? withHome(named, home) : join(env.XDG_CONFIG_HOME || join(home, '.config'), 'git/ignore')),
  }
}

export function globalConfigText({ global, hidesSubmodule }: GitSettings, excludesFile: string): string {
  const ours = {
    'core.excludesfile': excludesFile,
    // The keys are hidden, and a daemon would need a socket.
    'commit.gpgsign': 'false',
    'tag.gpgsign': 'false',
    'core.fsmonitor': 'false',
    'http.proxyauthmethod': 'basic',
    ...(hidesSubmodule && { 'diff.ignoresubmodules': 'dirty' }),
  }
  return configText([...global, ...Object.entries(ours).map(([key, value]) => ({ key, value }))])
}

/** `git clean` and `git stash -u` would fail on a stand-in, which they cannot remove. */
export function excludesText({ excludes }: GitSettings, root: string, standIns: string[]): string {
  const inside = standIns.filter((path) => isWithin(root, path))
  return [excludes, ...inside.map((path) => `/${relative(root, path).replace(/[*?[\\]/g, '\\$&')}`), ''].join('\n')
}

/** The package managers' settings as the person's checkout has them committed, which no agent can change. */
export async function committedSettings(project: string): Promise<Record<string, string>> {
  const everyLine = ['grep', '--null', '--no-color', '--no-line-number', '--no-column', '-e', '']
  const args = [...everyLine, 'HEAD', '--', ...PROJECT_FILES]
  const { stdout } = await gitWith(project, args, { allow: [1, 128] })
  const files: Record<string, string> = {}
  for (const [, name = '', line] of stdout.matchAll(/^HEAD:([^\0\n]+)\0(.*)$/gm))
    files[name] = `${files[name] ?? ''}${line}\n`
  return files
}
