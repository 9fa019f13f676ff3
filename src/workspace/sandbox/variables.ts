import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { homeOf } from '../paths.ts'

// What a sandboxed command finds in its environment, besides the user's own variables.

/** Packages that are kept between commands. What set-up has installed from these, an agent goes on with. */
const SHARED = {
  PNPM_HOME: 'pnpm',
  YARN_GLOBAL_FOLDER: 'yarn',
  BUN_INSTALL_CACHE_DIR: 'bun',
  UV_PYTHON_INSTALL_DIR: 'uv-python',
}
/** These also hold settings and programs, with which an agent could make a check pass. */
const UNSHARED = { COREPACK_HOME: 'corepack', GOMODCACHE: 'go', CARGO_HOME: 'cargo', GRADLE_USER_HOME: 'gradle' }
/** What tools write on every run, and fail without. */
const SCRATCH = {
  XDG_CACHE_HOME: 'xdg',
  npm_config_cache: 'npm',
  PIP_CACHE_DIR: 'pip',
  UV_CACHE_DIR: 'uv',
}
/** Browsers that the user has already downloaded are run from where they are. */
const BROWSERS = { PLAYWRIGHT_BROWSERS_PATH: 'ms-playwright', CYPRESS_CACHE_FOLDER: 'Cypress' }

const PROXIES = ['HTTP_PROXY', 'HTTPS_PROXY', 'ALL_PROXY', 'GRPC_PROXY', 'npm_config_proxy', 'npm_config_https_proxy']
const OTHER_PROXIES = ['YARN_HTTP_PROXY', 'YARN_HTTPS_PROXY', 'PIP_PROXY', 'BUNDLE_HTTP_PROXY', 'BUNDLE_HTTPS_PROXY']
const AUTHORITIES = ['NODE_EXTRA_CA_CERTS', 'SSL_CERT_FILE', 'CURL_CA_BUNDLE', 'REQUESTS_CA_BUNDLE', 'PIP_CERT']
const OTHER_AUTHORITIES = ['GIT_SSL_CAINFO', 'CARGO_HTTP_CAINFO', 'npm_config_cafile']

/** Each of these would be a question to a person about a host that no work needs. */
export const QUIET = {
  DO_NOT_TRACK: '1',
  NEXT_TELEMETRY_DISABLED: '1',
  CHECKPOINT_DISABLE: '1',
  npm_config_update_notifier: 'false',
  PIP_DISABLE_PIP_VERSION_CHECK: '1',
}

type Variables = Record<string, string>

const all = (names: string[], value: string): Variables => Object.fromEntries(names.map((name) => [name, value]))
const under = (directory: string, names: Variables): [string, string][] =>
  Object.entries(names).map(([name, path]) => [name, join(directory, path)])

/** A project's caches: those of all its sandboxes, and those of only its agents or only its checks. */
export interface Caches {
  shared: string
  own: string
}

/**
 * No cache is shared with the user's own commands, which would run whatever an agent had put there. A read-only turn
 * can read the packages, and has `scratch` for the rest.
 */
export function cacheVariables({ shared, own }: Caches, scratch: string | undefined, env: Variables): Variables {
  const browsers = under(env.XDG_CACHE_HOME || join(homeOf(env), '.cache'), BROWSERS)
  return Object.fromEntries([
    ...under(shared, SHARED),
    ...under(own, UNSHARED),
    ...under(scratch ?? shared, SCRATCH),
    ...under(scratch ?? own, { GOCACHE: 'go-build' }),
    ...browsers.filter(([name, path]) => !env[name] && existsSync(path)),
    // Go's modules are otherwise read-only, and could not be deleted with the home.
    ['GOFLAGS', `${env.GOFLAGS ?? ''} -modcacherw`.trim()],
  ])
}

export function proxyVariables(url: string): Variables {
  const lowerCase = PROXIES.map((name) => name.toLowerCase())
  return {
    ...all([...PROXIES, ...lowerCase, ...OTHER_PROXIES], url),
    ...all(['NO_PROXY', 'no_proxy', 'npm_config_noproxy'], 'localhost,.localhost,127.0.0.1,0.0.0.0,::1'),
    NODE_USE_ENV_PROXY: '1',
  }
}

/** The files of certificates that the user's variables name, and the system's own. */
export function authorityFiles(env: Variables): string[] {
  const named = [...AUTHORITIES, ...OTHER_AUTHORITIES].flatMap((name) => env[name] ?? [])
  return [...new Set([...named, '/etc/ssl/certs/ca-certificates.crt', '/etc/pki/tls/certs/ca-bundle.crt'])]
}

export function authorityVariables(bundle: string, more: string[]): Variables {
  return all([...AUTHORITIES, ...OTHER_AUTHORITIES, ...more], bundle)
}
