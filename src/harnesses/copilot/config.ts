import type { Launch, SessionOptions } from '../harness.ts'
import type { PermissionBroker } from '../permission-broker.ts'
import { skillsDirectory } from '../skills.ts'
import { undiscovered } from './discovery.ts'
import { gateFor } from './gate.ts'
import { questionOf } from './requests.ts'

/** The user's own model provider, from the variables that Copilot's command line reads. It needs no GitHub sign-in. */
export function providerOf({ env }: Launch): object | undefined {
  if (!env.COPILOT_PROVIDER_BASE_URL) return undefined
  return {
    baseUrl: env.COPILOT_PROVIDER_BASE_URL,
    type: env.COPILOT_PROVIDER_TYPE,
    apiKey: env.COPILOT_PROVIDER_API_KEY,
    bearerToken: env.COPILOT_PROVIDER_BEARER_TOKEN,
    wireApi: env.COPILOT_PROVIDER_WIRE_API,
  }
}

/** Sent whole on every resume too. */
export function sessionConfig(options: SessionOptions, broker: PermissionBroker): object {
  const { name, url, token } = options.teamServer
  const own = Object.entries(options.mcpServers ?? {}).map(([key, server]) => [
    key,
    { type: 'url' in server ? 'http' : 'stdio', tools: ['*'], ...server },
  ])
  const team = { type: 'http', url, headers: { Authorization: `Bearer ${token}` }, tools: ['*'], deferTools: 'never' }
  const { skills, servers } = undiscovered(options)
  return {
    clientName: 'bullpen',
    model: options.model ?? options.env.COPILOT_MODEL,
    reasoningEffort: options.effort,
    provider: providerOf(options),
    workingDirectory: options.cwd,
    streaming: true,
    enableConfigDiscovery: options.trusted,
    ...(!options.trusted && { enableFileHooks: false }),
    // A language server runs outside the sandbox, and loads the project's packages and settings.
    ...((options.permissions !== 'full' || !options.trusted) && { excludedTools: ['lsp'] }),
    systemMessage: { mode: 'append', content: options.instructions },
    ...(options.toolless
      ? { availableTools: [] }
      : { mcpServers: { ...servers, ...Object.fromEntries(own), [name]: team } }),
    skillDirectories: [...skills, ...(options.skillsRoot ? [skillsDirectory(options.skillsRoot)] : [])],

    ...gateFor(broker, options),
    async onUserInputRequest({ question, choices = [] }: { question: string; choices?: string[] }) {
      const verdict = await broker.ask(questionOf(question, choices))
      const answer = verdict.allow ? (verdict.answers?.[0] ?? []).join(', ') : verdict.reason
      return { answer, wasFreeform: !choices.includes(answer) }
    },
  }
}
