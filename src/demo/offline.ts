import { mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { otherHarnessesOffline } from './offline-others.ts'

/**
 * Builds, from nothing, an environment in which every harness talks only to the scripted model:
 * a fresh HOME under `directory`, dummy keys and every offline switch. Nothing is inherited but `path`.
 */
export function offlineEnvironment(directory: string, modelUrl: string, path: string): Record<string, string> {
  const home = join(directory, 'home')
  const runtime = join(directory, 'run')
  mkdirSync(join(home, '.codex'), { recursive: true })
  mkdirSync(runtime, { recursive: true, mode: 0o700 })
  writeFileSync(join(home, '.codex', 'config.toml'), codexConfig(modelUrl))
  return {
    PATH: path,
    HOME: home,
    LANG: 'C.UTF-8',
    XDG_RUNTIME_DIR: runtime,
    CLAUDE_CODE_TMPDIR: runtime,
    ANTHROPIC_BASE_URL: modelUrl,
    ANTHROPIC_API_KEY: 'dummy',
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
    CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL: '1',
    CLAUDE_CODE_MAX_RETRIES: '0',
    DISABLE_TELEMETRY: '1',
    DISABLE_AUTOUPDATER: '1',
    DISABLE_ERROR_REPORTING: '1',
    SCRIPTED_API_KEY: 'dummy',
    ...otherHarnessesOffline(home, modelUrl),
    npm_config_offline: 'true',
    npm_config_update_notifier: 'false',
  }
}

function codexConfig(modelUrl: string): string {
  return `model = "scripted"
model_provider = "scripted"
check_for_update_on_startup = false
web_search = "disabled"
cli_auth_credentials_store = "file"

[analytics]
enabled = false

[feedback]
enabled = false

[otel]
exporter = "none"
metrics_exporter = "none"

[features]
plugins = false
apps = false
remote_plugin = false
in_app_updates = false
daemon_updates = false
daemon_auto_start = false
api_key_model_discovery = false
model_catalog_lookup = false

[model_providers.scripted]
name = "scripted"
base_url = "${modelUrl}/v1"
wire_api = "responses"
env_key = "SCRIPTED_API_KEY"
request_max_retries = 0
stream_max_retries = 0
`
}
