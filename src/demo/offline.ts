import { mkdirSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'

/**
 * Builds, from nothing, an environment in which every harness talks only to the scripted model:
 * a fresh HOME under `directory`, dummy keys and every offline switch. Nothing is inherited but `path`.
 */
export function offlineEnvironment(directory: string, modelUrl: string, path: string): Record<string, string> {
  const home = join(directory, 'home')
  const runtime = join(directory, 'run')
  mkdirSync(runtime, { recursive: true, mode: 0o700 })
  const write = (path: string, text: string) => {
    mkdirSync(dirname(join(home, path)), { recursive: true })
    writeFileSync(join(home, path), text)
  }
  write('.codex/config.toml', codexConfig(modelUrl))
  write('.config/opencode/opencode.json', JSON.stringify(opencodeConfig(modelUrl)))
  write('.gemini/settings.json', JSON.stringify(GEMINI_SETTINGS))
  write('.gemini/trustedFolders.json', JSON.stringify({ [dirname(home)]: 'TRUST_FOLDER' }))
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
    // Cloud libraries otherwise look for credentials at a metadata address.
    AWS_EC2_METADATA_DISABLED: 'true',
    METADATA_SERVER_DETECTION: 'none',
    OPENCODE_DISABLE_AUTOUPDATE: '1',
    OPENCODE_DISABLE_MODELS_FETCH: '1',
    OPENCODE_DISABLE_DEFAULT_PLUGINS: '1',
    OPENCODE_DISABLE_LSP_DOWNLOAD: '1',
    OPENCODE_DISABLE_CLAUDE_CODE: '1',
    OPENCODE_PURE: '1',
    // OpenCode installs a package in the background as it starts.
    npm_config_registry: modelUrl,
    GEMINI_API_KEY: 'dummy',
    GEMINI_MODEL: 'gemini-2.5-pro',
    GOOGLE_GEMINI_BASE_URL: modelUrl,
    COPILOT_OFFLINE: 'true',
    COPILOT_AUTO_UPDATE: 'false',
    COPILOT_PROVIDER_BASE_URL: `${modelUrl}/copilot`,
    COPILOT_PROVIDER_API_KEY: 'dummy',
    COPILOT_MODEL: 'scripted',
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

const GEMINI_SETTINGS = {
  general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
  privacy: { usageStatisticsEnabled: false },
  telemetry: { enabled: false },
  tools: { useRipgrep: false },
  security: { auth: { selectedType: 'gemini-api-key' } },
}

function opencodeConfig(modelUrl: string): object {
  const model = {
    modalities: { input: ['text', 'image'], output: ['text'] },
    limit: { context: 128_000, output: 4096 },
  }
  return {
    model: 'scripted/first',
    enabled_providers: ['scripted'],
    share: 'disabled',
    autoupdate: false,
    permission: { webfetch: 'deny', websearch: 'deny' },
    // Titling a conversation is a model call that no script expects.
    agent: { title: { disable: true } },
    provider: {
      scripted: {
        npm: '@ai-sdk/openai-compatible',
        options: { baseURL: `${modelUrl}/opencode`, apiKey: 'dummy' },
        models: { first: model, second: model },
      },
    },
  }
}
