import { mkdirSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'

/** Writes the settings of OpenCode, Gemini CLI and Copilot under `home`, and gives their offline switches. */
export function otherHarnessesOffline(home: string, modelUrl: string): Record<string, string> {
  writeJson(join(home, '.config', 'opencode', 'opencode.json'), opencodeConfig(modelUrl))
  writeJson(join(home, '.gemini', 'settings.json'), GEMINI_SETTINGS)
  writeJson(join(home, '.gemini', 'trustedFolders.json'), { [dirname(home)]: 'TRUST_FOLDER' })
  return {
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
  }
}

function writeJson(file: string, value: object): void {
  mkdirSync(dirname(file), { recursive: true })
  writeFileSync(file, JSON.stringify(value))
}

const GEMINI_SETTINGS = {
  general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
  privacy: { usageStatisticsEnabled: false },
  telemetry: { enabled: false },
  tools: { useRipgrep: false },
  security: { auth: { selectedType: 'gemini-api-key' } },
}

function opencodeConfig(modelUrl: string): object {
  const model = { limit: { context: 128_000, output: 4096 } }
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
