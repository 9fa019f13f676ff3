import { BullpenError } from '../../protocol/core/errors.ts'
import type { HarnessName } from '../../protocol/core/fields.ts'

/** The providers that each harness knows without any set-up of its own. Codex also takes those in its config.toml. */
export const PROVIDERS: Partial<Record<HarnessName, readonly string[]>> = {
  claude: ['bedrock', 'vertex', 'foundry'],
  codex: ['openai', 'ollama', 'lmstudio'],
}

/** How a harness is told of the `provider` setting. The others have the provider in the model's name, or only one. */
export function viaProvider(harness: HarnessName, provider: string | undefined) {
  const env: Record<string, string> = {}
  const args: string[] = []
  if (provider && harness === 'codex') args.push('-c', `model_provider=${JSON.stringify(provider)}`)
  if (provider && harness === 'claude') {
    if (!PROVIDERS.claude?.includes(provider)) {
      const hint = `Set \`provider\` to one of ${PROVIDERS.claude?.join(', ')}, or remove it.`
      throw new BullpenError('invalid_settings', `Claude Code has no provider "${provider}".`, hint)
    }
    env[`CLAUDE_CODE_USE_${provider.toUpperCase()}`] = '1'
  }
  return { env, args }
}
