import { existsSync, readdirSync } from 'node:fs'
import { join, relative } from 'node:path'
import { parse } from 'jsonc-parser'
import { isTrusted } from '../../harnesses/claude/project.ts'
import { SETTINGS_FILES } from '../../harnesses/claude/project-settings.ts'
import { OwnSettings } from '../../harnesses/claude/sandbox.ts'
import type { Launch } from '../../harnesses/harness.ts'
import { placesOf } from '../../harnesses/project/files.ts'
import { claudeHome } from '../../workspace/sandbox/secrets.ts'
import { textOf } from '../../workspace/text-file.ts'

// A Claude Code in a terminal cannot be asked for its settings, so we read the files that it reads.

const MANAGED = process.platform === 'darwin' ? '/Library/Application Support/ClaudeCode' : '/etc/claude-code'

export interface SettingsFiles {
  /** The lists of every file, joined. The sandbox counts as enabled unless an organisation's settings switch it off. */
  merged: OwnSettings
  /** Whether the user has rules of their own about when commands are sandboxed. */
  hasOwnSandbox: boolean
}

export function readSettings(site: Pick<Launch, 'cwd' | 'env' | 'project' | 'trusted'>): SettingsFiles {
  const { root, project } = placesOf(site)
  const home = claudeHome(site.env)
  const parts = join(MANAGED, 'managed-settings.d')
  const managed = read([
    join(MANAGED, 'managed-settings.json'),
    ...(existsSync(parts) ? readdirSync(parts).map((name) => join(parts, name)) : []),
    join(home, 'remote-settings.json'),
  ])
  // A worktree is given the settings of the person's checkout, not its own copy.
  const places = [...new Set([project, join(project, relative(root, site.cwd))])]
  const ofProject = read(places.flatMap((place) => SETTINGS_FILES.map((name) => join(place, name))))
  const own = [...managed, ...read([join(home, 'settings.json')])]
  const all = [...own, ...(isTrusted(site) ? ofProject : [])]
  const limits = (list: (one: OwnSettings) => string[] | undefined) =>
    [...own, ...ofProject].flatMap((one) => list(one) ?? [])
  const joined = (list: (one: OwnSettings) => string[] | undefined) => all.flatMap((one) => list(one) ?? [])
  return {
    hasOwnSandbox: all.some(({ sandbox }) => sandbox?.enabled || sandbox?.allowUnsandboxedCommands === false),
    merged: {
      sandbox: {
        enabled: !managed.some(({ sandbox }) => sandbox?.enabled === false),
        excludedCommands: joined(({ sandbox }) => sandbox?.excludedCommands),
        filesystem: { allowWrite: joined(({ sandbox }) => sandbox?.filesystem?.allowWrite) },
        network: {
          allowedDomains: joined(({ sandbox }) => sandbox?.network?.allowedDomains),
          deniedDomains: limits(({ sandbox }) => sandbox?.network?.deniedDomains),
        },
      },
      permissions: {
        allow: joined(({ permissions }) => permissions?.allow),
        ask: limits(({ permissions }) => permissions?.ask),
        deny: limits(({ permissions }) => permissions?.deny),
        additionalDirectories: joined(({ permissions }) => permissions?.additionalDirectories),
      },
    },
  }
}

function read(paths: string[]): OwnSettings[] {
  return paths.flatMap((path) => OwnSettings.safeParse(parse(textOf(path))).data ?? [])
}
