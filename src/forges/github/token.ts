import { BullpenError } from '../../protocol/core/errors.ts'
import type { Env } from '../../workspace/exec/exec.ts'
import { execute } from '../../workspace/exec/exec.ts'

const GH_PATIENCE_SECONDS = 10

/** Where the repositories of an API are: `api.` is left off for github.com and ghe.com, and a server is its own host. */
export function webOrigin(apiUrl: string): string {
  const url = new URL(apiUrl)
  if (url.pathname === '/') url.hostname = url.hostname.replace(/^api\./, '')
  return url.origin
}

/** The token from the environment, or else that of `gh` for the same host. */
export async function findToken(env: Env, apiUrl: string): Promise<string> {
  const { host } = new URL(webOrigin(apiUrl))
  const enterprise = host === 'github.com' ? undefined : env.GH_ENTERPRISE_TOKEN || env.GITHUB_ENTERPRISE_TOKEN
  const token = (enterprise || env.GH_TOKEN || env.GITHUB_TOKEN || (await tokenOfGh(env, host))).trim()
  if (/^[!-~]+$/.test(token)) return token
  const hint =
    'Run `gh auth login`, or set GH_TOKEN where the hub is started. To work without GitHub, set `forge: local`.'
  throw new BullpenError(
    'invalid_settings',
    `There is no ${token ? 'well-formed ' : ''}GitHub token for ${host}.`,
    hint,
  )
}

async function tokenOfGh(env: Env, host: string): Promise<string> {
  const asking = execute('gh', ['auth', 'token', '--hostname', host], { env, timeoutSeconds: GH_PATIENCE_SECONDS })
  return asking.then(
    ({ code, stdout }) => (code === 0 ? stdout : ''),
    () => '',
  )
}
