import { distinct, type Grant } from '../protocol/core/grant.ts'
import { flagName } from '../protocol/core/names.ts'
import { NOT_TRUSTED } from '../protocol/core/permissions.ts'
import { isPerProject, type SettingName, Settings } from '../protocol/settings.ts'
import { presentPath } from '../workspace/worktree/moves.ts'
import { type Env, type Home, projectFiles, projectRoot } from './home.ts'
import { Roles } from './roles.ts'
import { readSettingsFile } from './settings-file.ts'
import { fileKey, SETTING_NAMES, variableName } from './spellings.ts'
import { needsTrust, trustedRoots } from './trust.ts'
import { checkedValue } from './values.ts'

export type Flags = Partial<Record<SettingName, unknown>>

export interface ProjectSettings {
  root: string
  settings: Settings
  /** The file or variable that each setting without its default came from. */
  sources: Partial<Record<SettingName, string>>
  /** Grants add up, so each has a source of its own. */
  grantSources: { grant: Grant; source: string }[]
  roles: Roles
  trusted: boolean
  /** Where its agents' own checkouts go. */
  worktrees: string
  /** What the project's files asked for and did not get. */
  warnings: string[]
}

/** The settings that were given anywhere, without defaults: the home's file, then the environment, then flags. */
export function givenSettings(home: Home, env: Env, flags: Flags = {}): Partial<Settings> {
  const [file, stronger] = [readSettingsFile(home.settings), overrides(env, flags)]
  const grants = distinct([...(file.grants ?? []), ...(stronger.grants ?? [])])
  return { ...file, ...stronger, ...(grants.length > 0 && { grants }) }
}

/** The settings for work in a directory. The project's files come between the home's and the environment. */
export function loadProjectSettings(home: Home, env: Env, directory: string): ProjectSettings {
  const root = projectRoot(presentPath(home.worktrees, directory))
  const trusted = trustedRoots(home).includes(root)
  const sources: ProjectSettings['sources'] = {}
  const grantSources: ProjectSettings['grantSources'] = []
  const from = (given: Partial<Settings>, source: (name: SettingName) => string) => {
    for (const name of SETTING_NAMES) if (name in given) sources[name] = source(name)
    for (const grant of given.grants ?? []) grantSources.push({ grant, source: source('grants') })
    return given
  }
  const merged = Settings.parse(from(readSettingsFile(home.settings), () => home.settings))
  const usualPermissions = merged.permissions
  const warnings: string[] = []

  for (const file of projectFiles(home, root)) {
    const given = readSettingsFile(file)
    const names = SETTING_NAMES.filter((name) => name in given)
    const hubWide = names.filter((name) => !isPerProject(name))
    const untrusted = names.filter(
      (name) => isPerProject(name) && !trusted && needsTrust(name, given, usualPermissions),
    )
    const ignore = (ignored: SettingName[], why: string) => {
      for (const name of ignored) delete given[name]
      if (ignored.length > 0) warnings.push(`Ignored ${ignored.map(fileKey).join(', ')} in ${file}: ${why}.`)
    }
    ignore(hubWide, `settings of the whole hub belong in ${home.settings}`)
    ignore(untrusted, NOT_TRUSTED)
    Object.assign(
      merged,
      from(given, () => file),
      { env: { ...merged.env, ...given.env } },
    )
  }
  const settings = { ...merged, ...from(overrides(env, {}), variableName) }
  settings.grants = distinct(grantSources.map(({ grant }) => grant))
  if (grantSources.length > 0) sources.grants = [...new Set(grantSources.map(({ source }) => source))].join(', ')
  const roles = new Roles(home, { root, trusted, permissions: settings.permissions })
  return { root, settings, sources, grantSources, roles, trusted, worktrees: home.worktrees, warnings }
}

function overrides(env: Env, flags: Flags): Partial<Settings> {
  const settings: Partial<Settings> = {}
  for (const name of SETTING_NAMES) {
    const variable = variableName(name)
    const flag = `--${flagName(name)}`
    if (flags[name] !== undefined) Object.assign(settings, checkedValue(name, flags[name], flag))
    else if (env[variable]) Object.assign(settings, checkedValue(name, env[variable], variable))
  }
  return settings
}
