import { existsSync } from 'node:fs'
import { join } from 'node:path'

// What a sandboxed command finds in its environment, besides the user's own variables.

/** Packages that are kept between commands. A read-only turn can still read them. */
const STORES = {
  COREPACK_HOME: 'corepack',
  PNPM_HOME: 'pnpm',
  YARN_GLOBAL_FOLDER: 'yarn',
  BUN_INSTALL_CACHE_DIR: 'bun',
  UV_PYTHON_INSTALL_DIR: 'uv-python',
  GOMODCACHE: 'go',
  CARGO_HOME: 'cargo',
  GRADLE_USER_HOME: 'gradle',
}
/** What tools write on every run, and fail without. */
const SCRATCH = {
  XDG_CACHE_HOME: 'xdg',
  npm_config_cache: 'npm',
  PIP_CACHE_DIR: 'pip',
  UV_CACHE_DIR: 'uv',
  GOCACHE: 'go-build',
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

/** No cache is shared with the user's own commands, which would run whatever an agent had put there. */
export function cacheVariables(stores: string, scratch: string, env: Variables, home: string): Variables {
  const browsers = under(env.XDG_CACHE_HOME || join(home, '.cache'), BROWSERS)
  const downloaded = browsers.filter(([name, path]) => !env[name] && existsSync(path))
  // Go's modules are otherwise read-only, and could not be deleted with the home.
  const removable = ['GOFLAGS', `${env.GOFLAGS ?? ''} -modcacherw`.trim()]
  return Object.fromEntries([removable, ...under(stores, STORES), ...under(scratch, SCRATCH), ...downloaded])
}

export function proxyVariables(url: string): Variables {
  const lowerCase = PROXIES.map((name) => name.toLowerCase())
  return {
    ...all([...PROXIES, ...lowerCase, ...OTHER_PROXIES], url),
    ...all(['NO_PROXY', 'no_proxy', 'npm_config_noproxy'], 'localhost,127.0.0.1,::1'),
    NODE_USE_ENV_PROXY: '1',
  }
}

export function authorityVariables(bundle: string): Variables {
  return all([...AUTHORITIES, ...OTHER_AUTHORITIES], bundle)
}
