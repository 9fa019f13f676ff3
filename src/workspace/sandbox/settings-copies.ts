import { rootCertificates } from 'node:tls'
import { textOf } from '../text-file.ts'
import { type Authority, authority } from './authority.ts'
import type { SandboxDirectory } from './directory.ts'
import { committedSettings, type GitSettings, gitSettingsFor, globalConfigText } from './git-settings.ts'
import { needsAuthority } from './network.ts'
import type { Site } from './policy.ts'
import { type Registries, registriesOf } from './registries.ts'
import { authorityFiles, authorityVariables } from './variables.ts'

// The user's settings for git and package managers can hold credentials, so commands get copies that hold none.

export interface UserSettings {
  git: GitSettings
  registries: Registries
  /** The certificates that the user's settings add to the usual ones. */
  authorities(): string[]
  /** Set if the proxy has to answer for a registry that speaks TLS. */
  signer: Authority | undefined
}

export async function readUserSettings({ workspace, env }: Site, trusted: boolean): Promise<UserSettings> {
  const [git, committed] = await Promise.all([
    gitSettingsFor(workspace, env),
    trusted ? committedSettings(workspace.project) : {},
  ])
  const registries = registriesOf(env, committed)
  const files = [...registries.authorities, ...authorityFiles(env)]
  const signer = needsAuthority(registries) ? await authority() : undefined
  return { git, registries, authorities: () => files.map((file) => textOf(file)).filter(Boolean), signer }
}

/** Gives the variables that lead programs to the copies. */
export function writeCopies(
  directory: SandboxDirectory,
  { git, registries, authorities, signer }: UserSettings,
): Record<string, string> {
  const bundle = () => [signer?.certificate ?? '', ...authorities(), ...rootCertificates].join('\n')
  const needsBundle = signer !== undefined || registries.authorities.length > 0
  const npmrc = directory.write('npmrc', registries.npmrc)
  return {
    ...registries.variables,
    ...(needsBundle && authorityVariables(directory.write('authorities.pem', bundle()))),
    npm_config_userconfig: npmrc,
    NPM_CONFIG_USERCONFIG: npmrc,
    ...(registries.uvToml !== undefined && { UV_CONFIG_FILE: directory.write('uv.toml', registries.uvToml) }),
    PIP_CONFIG_FILE: directory.write('pip.conf', registries.pipConf),
    GIT_CONFIG_GLOBAL: directory.write('gitconfig', globalConfigText(git, directory.write('excludes', git.excludes))),
  }
}
