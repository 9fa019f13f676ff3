import { rootCertificates } from 'node:tls'
import { textOf } from '../text-file.ts'
import { type Authority, authority } from './authority.ts'
import type { SandboxDirectory } from './directory.ts'
import { committedSettings, type GitSettings, gitSettingsFor, globalConfigText } from './git-settings.ts'
import type { Site } from './policy.ts'
import { type Registries, registriesOf } from './registries.ts'
import { authorityFiles, authorityVariables } from './variables.ts'

// The user's settings for git and package managers can hold credentials, so commands get copies that hold none.

export interface UserSettings {
  git: GitSettings
  registries: Registries
  /** The certificates that the user's settings add to the usual ones. */
  authorities(): string[]
  /** Those of them that Node is given. */
  nodeAuthorities: string[]
  /** For the proxy to answer for a registry that speaks TLS. */
  signer: Authority
}

export async function readUserSettings({ workspace, env }: Site, trusted: boolean): Promise<UserSettings> {
  const [git, committed, signer] = await Promise.all([
    gitSettingsFor(workspace, env),
    trusted ? committedSettings(workspace.project) : {},
    authority(),
  ])
  const registries = registriesOf(env, committed, workspace.project)
  const files = [...registries.authorities, ...authorityFiles(env)]
  const textsOf = (paths: string[]) => paths.map((path) => textOf(path)).filter(Boolean)
  const nodeAuthorities = textsOf([...registries.authorities, env.NODE_EXTRA_CA_CERTS ?? ''])
  return { git, registries, authorities: () => textsOf(files), nodeAuthorities, signer }
}

/** Gives the variables that lead programs to the copies. */
export function writeCopies(
  directory: SandboxDirectory,
  { git, registries, authorities, nodeAuthorities, signer }: UserSettings,
): Record<string, string> {
  const bundle = [signer.certificate, ...authorities(), ...rootCertificates].join('\n')
  const forNode = [signer.certificate, ...nodeAuthorities].join('\n')
  const npmrc = directory.write('npmrc', registries.npmrc)
  return {
    ...registries.variables,
    ...authorityVariables(directory.write('authorities.pem', bundle), registries.authorityVariables),
    // Node has the usual ones already, and would parse them again each time that it starts.
    NODE_EXTRA_CA_CERTS: directory.write('node-authorities.pem', forNode),
    npm_config_userconfig: npmrc,
    NPM_CONFIG_USERCONFIG: npmrc,
    ...(registries.uvToml !== undefined && { UV_CONFIG_FILE: directory.write('uv.toml', registries.uvToml) }),
    PIP_CONFIG_FILE: directory.write('pip.conf', registries.pipConf),
    GIT_CONFIG_GLOBAL: directory.write('gitconfig', globalConfigText(git, directory.write('excludes', git.excludes))),
  }
}
