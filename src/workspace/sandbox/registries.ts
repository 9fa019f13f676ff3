import { join, resolve } from 'node:path'
import { unescape as unescaped } from 'node:querystring'
import { parse, stringify } from 'ini'
import { parse as parseYaml } from 'yaml'
import { z } from 'zod'
import { homeOf, withHome } from '../paths.ts'
import { textOf } from '../text-file.ts'
import { type OwnTls, tlsIn } from './registry-tls.ts'
import { holdsCredential } from './secrets.ts'

/** The package registries that the user's settings name, with the credentials taken out of those settings. */
export interface Registries {
  /** Their addresses. */
  urls: URL[]
  /** What the proxy adds to a download. A prefix is an address less its scheme, as npm writes them. */
  credentials: { prefix: string; authorization: string }[]
  /** Files of the authorities that sign those registries' certificates. */
  authorities: string[]
  /** The variables that override those settings' own authorities, so that the proxy's certificate is accepted. */
  authorityVariables: string[]
  /** What the user's settings say of meeting a registry. Undefined if they say nothing. */
  tlsFor?(host: string): OwnTls | undefined
  /** The user's settings as a sandbox gets them. */
  npmrc: string
  pipConf: string
  /** Only if it holds a credential, since uv reads no other settings once it is given these. */
  uvToml?: string
  /** The proxy that those settings name. */
  proxy?: string
  variables: Record<string, string>
}

export const PROJECT_FILES = ['.npmrc', '.yarnrc.yml', 'pyproject.toml', 'uv.toml', 'requirements.txt']

type Env = Record<string, string>
type Ini = Record<string, unknown>

const ADDRESS_VARIABLE =
  /^(npm_config_(@.+:)?registry|(YARN|BUN_CONFIG|COREPACK_NPM)_REGISTRY|YARN_NPM_REGISTRY_SERVER|(PIP|UV)_(EXTRA_)?INDEX(_URL)?|UV_DEFAULT_INDEX|GOPROXY|CARGO_REGISTRIES_\w+_INDEX)$/i
const NPM_SECRET = /(^|:)(_authToken|_auth|_password|username|key|keyfile)$/i
const PYTHON_INDEX =
  /(?:index-url[\s="']+|^-i\s+|^\[\[(?:tool\.)?(?:uv\.index|index|poetry\.source|pdm\.source)\]\][^[]*?^url\s*=\s*["'])(https?:[^\s"']+)/gm
/** Yarn 4 has renamed the setting, and each version fails on a variable that it does not know. */
const YARN_AUTHORITIES = { httpsCaFilePath: 'YARN_HTTPS_CA_FILE_PATH', caFilePath: 'YARN_CA_FILE_PATH' }
const URL_IN_TEXT = /https?:\/\/[^\s,|"']+/g
const REFERENCE = /\$\{(\w+)[^}]*\}/g

const Yarn = z.looseObject({ npmRegistryServer: z.string().optional(), npmAuthToken: z.string().optional() })
const YarnFile = Yarn.extend({
  npmScopes: z.record(z.string(), Yarn).default({}),
  npmRegistries: z.record(z.string(), Yarn).default({}),
  networkSettings: z.record(z.string(), z.looseObject({})).catch({}),
})
const yarnFileOf = (text: string) => YarnFile.safeParse(parseYaml(text, { logLevel: 'silent' })).data

/** `project` has the text of its files by name. Only a trusted project's committed ones may name a registry. */
export function registriesOf(env: Env, project: Record<string, string>, root: string): Registries {
  const home = homeOf(env)
  const found: Registries = {
    urls: [],
    credentials: [],
    authorities: [],
    authorityVariables: [],
    npmrc: '',
    pipConf: '',
    variables: {},
  }
  const expand = (text: string) => text.replace(REFERENCE, (_, name: string) => env[name] ?? '')
  /** Notes each address in a setting, and gives the setting back without their passwords. */
  const take = (text: string) => expand(text).replace(URL_IN_TEXT, (address) => takeAddress(found, address))

  const npmrc = parse(textOf(env.npm_config_userconfig ?? env.NPM_CONFIG_USERCONFIG ?? join(home, '.npmrc')))
  const fromEnv = Object.entries(env).flatMap(([name, value]) =>
    /^npm_config_/i.test(name) ? [[name.slice(11), value]] : [],
  )
  for (const settings of [Object.fromEntries(fromEnv), parse(project['.npmrc'] ?? ''), npmrc] as Ini[]) {
    for (const [key, value] of Object.entries(settings)) {
      if (/(^|:)registry$/.test(key)) settings[key] = take(String(value))
      if (/^(https-)?proxy$/.test(key) && /^http/.test(String(value))) found.proxy ??= expand(String(value))
      if (key === 'cafile') found.authorities.push(withHome(expand(String(value)), home))
    }
    takeNpmCredentials(found, (key) => (key in settings ? expand(String(settings[key])) : ''), Object.keys(settings))
  }
  found.npmrc = stringify(harmless(npmrc))

  const yarnrcs = [project['.yarnrc.yml'] ?? '', textOf(join(home, '.yarnrc.yml'))] as const
  for (const text of yarnrcs) takeYarn(found, text, take, expand)
  takeYarnAuthorities(found, env, { [root]: yarnrcs[0], [home]: yarnrcs[1] }, expand)

  const yarnrc = textOf(join(home, '.yarnrc'))
  for (const [, address = ''] of yarnrc.matchAll(/^\S*registry"?\s+"?([^\s"]+)/gm)) take(address)

  const config = env.XDG_CONFIG_HOME || join(home, '.config')
  const pipFiles = [
    '/etc/pip.conf',
    join(home, '.pip/pip.conf'),
    join(config, 'pip/pip.conf'),
    env.PIP_CONFIG_FILE ?? '',
  ]
  // The last of them that exists is the user's own, which is hidden. Pip's values run over several lines.
  for (const text of pipFiles.map((file) => textOf(file)).filter(Boolean))
    found.pipConf = text.replace(/^[^#;\n].*$/gm, pipLine)
  function pipLine(line: string): string {
    const [, authority] = /^\s*cert\s*[=:]\s*(.+)/.exec(line) ?? []
    const [, proxy] = /^\s*proxy\s*[=:]\s*(\S+)/.exec(line) ?? []
    if (proxy) found.proxy ??= proxy
    if (authority) found.authorities.push(withHome(authority.trim(), home))
    return /^\s*(proxy|cache-dir|cert)\b/.test(line) ? '' : take(line)
  }
  const uvToml = textOf(join(config, 'uv/uv.toml'))
  if (holdsCredential(uvToml)) found.uvToml = take(uvToml)
  const python = [uvToml, ...PROJECT_FILES.slice(2).map((name) => project[name] ?? '')]
  for (const [, address = ''] of python.join('\n').matchAll(PYTHON_INDEX)) take(address)

  for (const [name, value] of Object.entries(env)) if (ADDRESS_VARIABLE.test(name)) found.variables[name] = take(value)
  const variables = (family: RegExp) =>
    Object.entries(env).flatMap(([name, value]) => (family.test(name) ? `${name}=${value}` : []))
  const ofNpm = [
    found.npmrc,
    project['.npmrc'] ?? '',
    ...yarnrcs,
    yarnrc,
    ...variables(/^(npm_config|YARN|NODE_TLS)_/i),
  ]
  const ofPython = [found.pipConf, ...python, ...variables(/^(PIP|UV|SSL)_/)]
  const tls = { npm: ofNpm.join('\n'), python: ofPython.join('\n'), yarnsOwn: yarnrcs.flatMap(hostsWithOwnTls) }
  found.tlsFor = (host) => tlsIn(tls, host)
  takeNetrc(found, textOf(env.NETRC ?? join(home, '.netrc')))
  return found
}

/** The hosts for which a `.yarnrc.yml` names a certificate or an authority of their own. */
function hostsWithOwnTls(text: string): string[] {
  const hosts = Object.entries(yarnFileOf(text)?.networkSettings ?? {})
  return hosts.flatMap(([host, own]) => (Object.keys(own).some((key) => key.endsWith('FilePath')) ? host : []))
}

function takeAddress({ urls, credentials }: Registries, address: string): string {
  if (!URL.canParse(address)) return address
  const url = new URL(address)
  const { username, password } = url
  Object.assign(url, { username: '', password: '' })
  urls.push(url)
  if (!username && !password) return address
  // An index keeps its files beside its pages, not under them.
  credentials.push({ prefix: `//${url.host}/`, authorization: basic(unescaped(username), unescaped(password)) })
  return url.href
}

function takeNpmCredentials({ credentials }: Registries, settingAt: (key: string) => string, keys: string[]): void {
  for (const prefix of new Set(keys.flatMap((key) => /^(\/\/.+):\w+$/.exec(key)?.[1] ?? []))) {
    const [token, pair, user, password] = ['_authToken', '_auth', 'username', '_password'].map((key) =>
      settingAt(`${prefix}:${key}`),
    )
    const authorization =
      (token && `Bearer ${token}`) ||
      (pair && `Basic ${pair}`) ||
      (user && password && basic(user, Buffer.from(password, 'base64').toString()))
    if (authorization) credentials.push({ prefix: prefix.replace(/\/?$/, '/'), authorization })
  }
}

function takeYarn(found: Registries, text: string, take: (text: string) => string, expand: (text: string) => string) {
  const file = yarnFileOf(text)
  if (!file) return
  const named = Object.entries(file.npmRegistries).map(([server, entry]) => ({ ...entry, npmRegistryServer: server }))
  for (const { npmRegistryServer, npmAuthToken } of [file, ...Object.values(file.npmScopes), ...named]) {
    if (!npmRegistryServer) continue
    const prefix = take(npmRegistryServer)
      .replace(/^https?:/, '')
      .replace(/\/?$/, '/')
    if (npmAuthToken) found.credentials.push({ prefix, authorization: `Bearer ${expand(npmAuthToken)}` })
  }
}

/** `yarnrcs` has the text of each file by its directory. */
function takeYarnAuthorities(found: Registries, env: Env, yarnrcs: Env, expand: (text: string) => string): void {
  for (const [key, variable] of Object.entries(YARN_AUTHORITIES)) {
    const named = Object.entries(yarnrcs).flatMap(([directory, text]) => {
      const path = yarnFileOf(text)?.[key]
      return typeof path === 'string' ? resolve(directory, expand(path)) : []
    })
    const files = [...named, ...(env[variable] ? [env[variable]] : [])]
    found.authorities.push(...files)
    if (files.length > 0) found.authorityVariables.push(variable)
  }
}

/** Only for hosts that are registries: the file also holds what signs in to forges. */
function takeNetrc({ urls, credentials }: Registries, text: string): void {
  for (const entry of text.split(/\bmachine\s+/).slice(1)) {
    const [user, password] = ['login', 'password'].map((field) => new RegExp(`\\s${field}\\s+(\\S+)`).exec(entry)?.[1])
    for (const { host } of urls.filter(({ hostname }) => hostname === entry.split(/\s/)[0])) {
      if (user && password) credentials.push({ prefix: `//${host}/`, authorization: basic(user, password) })
    }
  }
}

/** The sandbox has a proxy, a cache and authorities of its own. */
function harmless(npmrc: Ini): Ini {
  const isKept = ([key, value]: [string, unknown]) =>
    !NPM_SECRET.test(key) && !/^((https?-|no)?proxy|cache|cafile|ca)$/.test(key) && !holdsCredential(`${key}=${value}`)
  return Object.fromEntries(Object.entries(npmrc).filter(isKept))
}

function basic(user: string, password: string): string {
  return `Basic ${Buffer.from(`${user}:${password}`).toString('base64')}`
}

/** A package manager fails on a reference to a variable that is not set, so a withheld one gets a dummy value. */
export function dummiesFor(root: string, withheld: string[]): Record<string, string> {
  const text = ['.npmrc', '.yarnrc.yml'].map((name) => textOf(join(root, name))).join('\n')
  const names = [...text.matchAll(REFERENCE)].map(([, name = '']) => name)
  return Object.fromEntries(names.filter((name) => withheld.includes(name)).map((name) => [name, 'withheld']))
}
