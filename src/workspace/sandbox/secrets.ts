import { existsSync, readFileSync, statSync } from 'node:fs'
import { isAbsolute, join } from 'node:path'
import { credentialIn } from '../../protocol/core/secrets.ts'
import type { Env } from '../exec/exec.ts'
import { codexHome, entriesIn, homeOf, isWithin, realPath, under } from '../paths.ts'
import { textOf } from '../text-file.ts'

// What the sandbox keeps from agents: where programs store credentials, and which variables hold them.

const words = (text: string) => text.trim().split(/\s+/)

const IN_HOME = words(`
  .ssh .gnupg .password-store .pki .netrc .git-credentials .pgpass .pg_service.conf .my.cnf .mylogin.cnf .vault-token
  .aws .azure .kube .docker .oci .boto .s3cfg .gsutil .terraform.d/credentials.tfrc.json .terraformrc .pulumi/credentials.json
  .fly .netlify .wrangler .railway .supabase/access-token .databrickscfg .kaggle .sentryclirc .op .1password
  .pypirc .pip .cargo/credentials .cargo/credentials.toml .gem/credentials .m2/settings-security.xml
  .composer/auth.json .nuget/NuGet .cache/huggingface/token .cache/huggingface/stored_tokens
  .mozilla .thunderbird snap/firefox snap/chromium .var/app
  .bash_history .zsh_history .zhistory .python_history .node_repl_history .psql_history .mysql_history
  Library/Keychains Library/Cookies Library/Safari
`)

const IN_CONFIG = words(`
  gh hub glab-cli tea git/credentials github-copilot gcloud doctl hcloud rclone sops op stripe heroku netlify .wrangler
  configstore containers/auth.json helm/registry pip pypoetry/auth.toml composer/auth.json
  google-chrome chromium BraveSoftware microsoft-edge vivaldi opera mozilla Code/User/globalStorage Slack 1Password Bitwarden
`)

const IN_DATA = words('keyrings kwalletd uv/credentials com.vercel.cli fish/fish_history')
const IN_APPLICATION_SUPPORT = words('Google/Chrome Chromium Firefox BraveSoftware Arc pip pypoetry/auth.toml Slack')

/** Package managers fail on settings that they cannot read, so these are hidden only if they may hold a credential. */
const SETTINGS_IN_HOME = words(
  '.npmrc .yarnrc .yarnrc.yml .bunfig.toml .condarc .bundle/config .m2/settings.xml .gradle/gradle.properties',
)
const SETTINGS_IN_CONFIG = words('uv/uv.toml pnpm/rc')
const MAY_SIGN_IN =
  /(?<!always-)auth(?!or|enticate)|token|passw|secret|key(?!ring)|:\/\/[^/\s]+@|^BUNDLE_\w+__\w+: "?\S+:/im

const IN_CLAUDE = words('.credentials.json .claude.json settings.json ide backups')
const IN_CODEX = words('auth.json .credentials.json config.toml .env')
const IN_COPILOT = words('config.json mcp-config.json')
const IN_GEMINI = words('oauth_creds.json gemini-credentials.json mcp-oauth-tokens.json settings.json .env')
const CLAUDE_RECORDS = words('projects sessions history.jsonl file-history session-env debug')
const CODEX_RECORDS = words('sessions archived_sessions history.jsonl shell_snapshots log')

/** Variables that name a file or directory of credentials. */
const POINTERS = words(`
  AWS_SHARED_CREDENTIALS_FILE AWS_CONFIG_FILE AWS_WEB_IDENTITY_TOKEN_FILE GOOGLE_APPLICATION_CREDENTIALS CLOUDSDK_CONFIG
  AZURE_CONFIG_DIR KUBECONFIG DOCKER_CONFIG GNUPGHOME GH_CONFIG_DIR NETRC PGPASSFILE PASSWORD_STORE_DIR SOPS_AGE_KEY_FILE
  NPM_CONFIG_USERCONFIG npm_config_userconfig PIP_CONFIG_FILE XAUTHORITY
`)

export const SECRET_WORD =
  /(TOKEN|SECRET|PASSWORD|PASSWD|PASSPHRASE|APIKEY|CREDENTIALS?)(_|$)|(^|_)(SECRETS|PASS|KEY|AUTH|PAT|DSN|COOKIE)(_|$)|._PWD$/i
const NOT_SECRET = /^GIT_CONFIG_KEY_\d+$|(^|_)PUBLI(C|SHABLE)_/
/** Whoever reaches these acts with the user's keys. */
const KEY_AGENTS = /^(GPG_AGENT_INFO|DBUS_SESSION_BUS_ADDRESS|(GIT|SSH)_ASKPASS|OP_SESSION_\w+|BW_SESSION)$/

export function claudeHome(env: Env): string {
  return env.CLAUDE_CONFIG_DIR ?? join(homeOf(env), '.claude')
}

/** Whether a variable is named or shaped like a credential. */
export function isSecretVariable(name: string, value: string): boolean {
  return (SECRET_WORD.test(name) && !NOT_SECRET.test(name)) || KEY_AGENTS.test(name) || holdsCredential(value)
}

export interface Secrets {
  paths: string[]
  /** Harnesses' transcripts and logs, which hold whatever was said to them. They come and go as harnesses run. */
  records: string[]
  /** The variables that a shell would take from those files. */
  variables: string[]
}

export function secretsOf(env: Env, home: string): Secrets {
  const config = env.XDG_CONFIG_HOME || join(home, '.config')
  const data = env.XDG_DATA_HOME || join(home, '.local/share')
  const copilot = env.COPILOT_HOME ?? join(home, '.copilot')
  const stores = [
    ...under(home, IN_HOME),
    ...under(config, IN_CONFIG),
    ...under(data, IN_DATA),
    ...under(join(home, 'Library/Application Support'), IN_APPLICATION_SUPPORT),
    ...POINTERS.flatMap((name) => env[name]?.split(':') ?? []).filter((path) => isAbsolute(path)),
  ].filter((path) => existsSync(path))
  const settings = [...under(home, SETTINGS_IN_HOME), ...under(config, SETTINGS_IN_CONFIG)]
  // A harness makes these as it runs, so they are listed before they exist.
  const ofHarnesses = [
    join(home, '.claude.json'),
    ...under(claudeHome(env), IN_CLAUDE),
    ...under(codexHome(env), IN_CODEX),
    ...under(copilot, IN_COPILOT),
    ...under(join(home, '.gemini'), IN_GEMINI),
    ...under(config, ['anthropic', 'opencode/opencode.json', 'opencode/opencode.jsonc']),
    ...under(data, ['opencode/auth.json', 'opencode/mcp-auth.json']),
  ]
  const records = [
    ...under(claudeHome(env), CLAUDE_RECORDS),
    ...under(codexHome(env), CODEX_RECORDS),
    ...entriesIn(codexHome(env), ({ name }) => name.includes('.sqlite')),
    ...entriesIn(join(data, 'opencode'), ({ name }) => name.includes('.db')),
    join(copilot, 'session-state'),
  ]
  // A manager of dot files keeps a directory's files elsewhere, and links to them.
  const links = stores.flatMap((store) => entriesIn(store, (entry) => entry.isSymbolicLink()))
  const linked = links.filter((link) => existsSync(link) && statSync(link).isFile() && isWithin(home, realPath(link)))
  const known = [...stores, ...linked, ...settings.filter((path) => MAY_SIGN_IN.test(textOf(path))), ...ofHarnesses]
  const others = [
    ...entriesIn(home, ({ name }) => name.startsWith('.')),
    ...under(config, ['git/config', 'fish/config.fish']),
  ]
  const found = others.filter((path) => !known.includes(path)).flatMap((path) => scan(path) ?? [])
  return {
    paths: [...known, ...found.map(({ path }) => path)],
    records,
    variables: found.flatMap(({ variables }) => variables),
  }
}

/** What Bullpen must not read on behalf of the project at `root`, wherever a link there leads. `own` are its own secrets. */
export function closedToAgents(root: string, env: Env, own: string[]): string[] {
  const { paths, records } = secretsOf(env, realPath(homeOf(env)))
  return [...paths, ...records, ...own, join(root, '.git')].map(realPath).filter((path) => !isWithin(path, root))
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
