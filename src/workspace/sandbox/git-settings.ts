import { join, relative } from 'node:path'
import type { Env } from '../exec.ts'
import { fieldsOf, gitWith } from '../git.ts'
import { homeOf, isWithin, withHome } from '../paths.ts'
import { PROJECT_FILES } from './registries.ts'
import { holdsCredential } from './secrets.ts'
import { textOf } from './text-file.ts'
import type { Workspace } from './workspace.ts'

/** The user's global git settings, as a sandbox gets them. */
export interface GitSettings {
  entries: [key: string, value: string][]
  /** What their own excludes file holds. */
  excludes: string
}

const LEFT_OUT = /^(credential|include|includeif|sendemail|github)\.|\.(extraheader|proxy|cookiefile)$|token|password/i

export async function gitSettingsFor({ root }: Workspace, env: Env): Promise<GitSettings> {
  const { stdout } = await gitWith(root, ['config', '--global', '--includes', '--list', '-z'], {
    inherited: env,
    allow: [128],
  })
  const all = fieldsOf(stdout).map((field): [string, string] => {
    const [key = '', ...value] = field.split('\n')
    return [key, value.length > 0 ? value.join('\n') : 'true']
  })
  const home = homeOf(env)
  const named = all.findLast(([key]) => key === 'core.excludesfile')?.[1]
  return {
    entries: all.filter(
      ([key, value]) => !LEFT_OUT.test(key) && !holdsCredential(`${key} ${value}`) && !/:\/\/[^/]+@/.test(key),
    ),
    excludes: textOf(named ? withHome(named, home) : join(env.XDG_CONFIG_HOME || join(home, '.config'), 'git/ignore')),
  }
}

export function gitConfigText({ entries }: GitSettings, excludesFile: string): string {
  const ours = {
    'core.excludesfile': excludesFile,
    // The keys are hidden, and a daemon would need a socket.
    'commit.gpgsign': 'false',
    'tag.gpgsign': 'false',
    'core.fsmonitor': 'false',
    'http.proxyauthmethod': 'basic',
  }
  const quoted = (text: string) => `"${text.replace(/["\\]/g, '\\$&').replaceAll('\n', '\\n')}"`
  const lines = [...entries, ...Object.entries(ours)].map(([key, value]) => {
    const [, section, subsection, name] = /^([^.]*)(?:\.(.*))?\.([^.]*)$/.exec(key) ?? []
    return `[${section}${subsection === undefined ? '' : ` ${quoted(subsection)}`}]\n\t${name} = ${quoted(value)}\n`
  })
  return lines.join('')
}

/** `git clean` and `git stash -u` would fail on a stand-in, which they cannot remove. */
export function excludesText({ excludes }: GitSettings, root: string, standIns: string[]): string {
  const inside = standIns.filter((path) => isWithin(root, path))
  return [excludes, ...inside.map((path) => `/${relative(root, path).replace(/[*?[\\]/g, '\\$&')}`), ''].join('\n')
}

/** The package managers' settings as the person's checkout has them committed, which no agent can change. */
export async function committedSettings(project: string): Promise<Record<string, string>> {
  const args = [
    'grep',
    '--null',
    '--no-color',
    '--no-line-number',
    '--no-column',
    '-e',
    '',
    'HEAD',
    '--',
    ...PROJECT_FILES,
  ]
  const { stdout } = await gitWith(project, args, { allow: [1, 128] })
  const files: Record<string, string> = {}
  for (const [, name = '', line] of stdout.matchAll(/^HEAD:([^\0\n]+)\0(.*)$/gm))
    files[name] = `${files[name] ?? ''}${line}\n`
  return files
}
