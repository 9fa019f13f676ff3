import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs'
import { isAbsolute, join } from 'node:path'
import { credentialIn } from '../../protocol/secrets.ts'
import type { Env } from '../exec.ts'
import { homeOf } from '../paths.ts'

// What the sandbox keeps from agents: where programs store credentials, and which variables hold them.

const words = (text: string) => text.trim().split(/\s+/)

const IN_HOME = words(`
  .ssh .gnupg .password-store .pki .netrc .git-credentials .pgpass .pg_service.conf .my.cnf .mylogin.cnf .vault-token
  .aws .azure .kube .docker .oci .boto .s3cfg .gsutil .terraform.d/credentials.tfrc.json .terraformrc .pulumi/credentials.json
  .fly .netlify .wrangler .railway .supabase/access-token .databrickscfg .kaggle .sentryclirc .op .1password
  .npmrc .yarnrc .yarnrc.yml .bunfig.toml .pypirc .pip .condarc .cargo/credentials .cargo/credentials.toml
  .gem/credentials .bundle/config .m2/settings.xml .m2/settings-security.xml .gradle/gradle.properties
  .composer/auth.json .nuget/NuGet .cache/huggingface/token .cache/huggingface/stored_tokens
  .mozilla .thunderbird snap/firefox snap/chromium .var/app
  .bash_history .zsh_history .zhistory .python_history .node_repl_history .psql_history .mysql_history
  Library/Keychains Library/Cookies Library/Safari
`)

const IN_CONFIG = words(`
  gh hub glab-cli tea git/credentials github-copilot gcloud doctl hcloud rclone sops op stripe heroku netlify .wrangler
  configstore containers/auth.json helm/registry pip pypoetry/auth.toml uv/uv.toml pnpm/rc composer/auth.json
  google-chrome chromium BraveSoftware microsoft-edge vivaldi opera mozilla Code/User/globalStorage Slack 1Password Bitwarden
`)

const IN_DATA = words('keyrings kwalletd uv/credentials com.vercel.cli fish/fish_history')
const IN_APPLICATION_SUPPORT = words('Google/Chrome Chromium Firefox BraveSoftware Arc pip pypoetry/auth.toml Slack')

const IN_CLAUDE = words('.credentials.json .claude.json settings.json projects sessions history.jsonl ide backups')
const IN_CODEX = words('auth.json .credentials.json config.toml .env sessions history.jsonl')
const IN_COPILOT = words('config.json mcp-config.json session-state')
const IN_GEMINI = words('oauth_creds.json gemini-credentials.json mcp-oauth-tokens.json settings.json .env')

/** Variables that name a file or directory of credentials. */
const POINTERS = words(`
  AWS_SHARED_CREDENTIALS_FILE AWS_CONFIG_FILE AWS_WEB_IDENTITY_TOKEN_FILE GOOGLE_APPLICATION_CREDENTIALS CLOUDSDK_CONFIG
  AZURE_CONFIG_DIR KUBECONFIG DOCKER_CONFIG GNUPGHOME GH_CONFIG_DIR NETRC PGPASSFILE PASSWORD_STORE_DIR SOPS_AGE_KEY_FILE
  NPM_CONFIG_USERCONFIG npm_config_userconfig PIP_CONFIG_FILE XAUTHORITY
`)

const SECRET_WORD =
  /(TOKEN|SECRET|PASSWORD|PASSWD|PASSPHRASE|APIKEY|CREDENTIALS?)(_|$)|(^|_)(SECRETS|PASS|KEY|AUTH|PAT|DSN|COOKIE)(_|$)|._PWD$/i
const NOT_SECRET = /^GIT_CONFIG_KEY_\d+$|(^|_)PUBLI(C|SHABLE)_/
/** Whoever reaches these acts with the user's keys. */
const KEY_AGENTS = /^(GPG_AGENT_INFO|DBUS_SESSION_BUS_ADDRESS|(GIT|SSH)_ASKPASS|OP_SESSION_\w+|BW_SESSION)$/

export function claudeHome(env: Env): string {
  return env.CLAUDE_CONFIG_DIR ?? join(homeOf(env), '.claude')
}

export function codexHome(env: Env): string {
  return env.CODEX_HOME ?? join(homeOf(env), '.codex')
}

/** Whether a variable is named or shaped like a credential. */
export function isSecretVariable(name: string, value: string): boolean {
  return (SECRET_WORD.test(name) && !NOT_SECRET.test(name)) || KEY_AGENTS.test(name) || holdsCredential(value)
}

/** The user's files of credentials, and the variables that a shell would take from them. */
export function secretsOf(env: Env, home: string): { paths: string[]; variables: string[] } {
  const config = env.XDG_CONFIG_HOME || join(home, '.config')
  const data = env.XDG_DATA_HOME || join(home, '.local/share')
  const under = (directory: string, names: string[]) => names.map((name) => join(directory, name))
  const stores = [
    ...under(home, IN_HOME),
    ...under(config, IN_CONFIG),
    ...under(data, IN_DATA),
    ...under(join(home, 'Library/Application Support'), IN_APPLICATION_SUPPORT),
    ...POINTERS.flatMap((name) => env[name]?.split(':') ?? []).filter((path) => isAbsolute(path)),
  ]
  // A harness makes these as it runs, so they are listed before they exist.
  const ofHarnesses = [
    join(home, '.claude.json'),
    ...under(claudeHome(env), IN_CLAUDE),
    ...under(codexHome(env), IN_CODEX),
    ...under(env.COPILOT_HOME ?? join(home, '.copilot'), IN_COPILOT),
    ...under(join(home, '.gemini'), IN_GEMINI),
    ...under(config, ['anthropic', 'opencode/opencode.json', 'opencode/opencode.jsonc']),
    ...under(data, [
      'opencode/auth.json',
      'opencode/mcp-auth.json',
      'opencode/opencode.db',
      'opencode/opencode.db-wal',
    ]),
  ]
  const known = [...stores.filter((path) => existsSync(path)), ...ofHarnesses]
  const others = [...dotfilesIn(home), ...under(config, ['git/config', 'fish/config.fish'])]
  const found = others.filter((path) => !known.includes(path)).flatMap((path) => scan(path) ?? [])
  return { paths: [...known, ...found.map(({ path }) => path)], variables: found.flatMap(({ variables }) => variables) }
}

function dotfilesIn(home: string): string[] {
  const names = existsSync(home) ? readdirSync(home) : []
  return names.filter((name) => name.startsWith('.')).map((name) => join(home, name))
}

interface Finding {
  path: string
  variables: string[]
}

const SCANNED_BYTES = 256 * 1024
const ASSIGNMENT = /^\s*(?:export\s+)?([A-Za-z_]\w*)=(\S.*)$/gm
const scanned = new Map<string, { stamp: string; finding: Finding | undefined }>()

/** People keep keys in shell profiles and in files of their own naming, which only their content gives away. */
export function scan(path: string): Finding | undefined {
  try {
    const stats = statSync(path, { throwIfNoEntry: false })
    if (!stats?.isFile() || stats.size > SCANNED_BYTES) return undefined
    const stamp = `${stats.mtimeMs} ${stats.size}`
    if (scanned.get(path)?.stamp !== stamp) scanned.set(path, { stamp, finding: findingIn(path) })
    return scanned.get(path)?.finding
  } catch {
    // What we cannot read, an agent cannot read either.
    return undefined
  }
}

function findingIn(path: string): Finding | undefined {
  const text = readFileSync(path, 'utf8')
  const assigned = [...text.matchAll(ASSIGNMENT)]
  const variables = assigned.flatMap(([, name = '', value = '']) => (isSecretVariable(name, value) ? name : []))
  return variables.length > 0 || holdsCredential(text) ? { path, variables } : undefined
}

export function holdsCredential(text: string): boolean {
  return credentialIn(text) !== undefined
}
