import type { Launch, SessionOptions } from '../harness.ts'
import { judge } from '../judge.ts'
import type { Referee } from '../referee.ts'
import { skillsDirectory } from '../skills.ts'
import { builtInAction, questionOf, requestOf } from './requests.ts'
import { Permission } from './wire.ts'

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
export function sessionConfig(options: SessionOptions, referee: Referee): object {
  const { name, url, token } = options.teamServer
  const own = Object.entries(options.mcpServers ?? {}).map(([key, server]) => [
    key,
    { type: 'url' in server ? 'http' : 'stdio', tools: ['*'], ...server },
  ])
  const team = { type: 'http', url, headers: { Authorization: `Bearer ${token}` }, tools: ['*'], deferTools: 'never' }
  return {
    clientName: 'bullpen',
    model: options.model ?? options.env.COPILOT_MODEL,
    reasoningEffort: options.effort,
    provider: providerOf(options),
    workingDirectory: options.cwd,
    streaming: true,
    enableConfigDiscovery: true,
    systemMessage: { mode: 'append', content: options.instructions },
    ...(options.toolless ? { availableTools: [] } : { mcpServers: { ...Object.fromEntries(own), [name]: team } }),
    skillDirectories: options.skillsRoot && [skillsDirectory(options.skillsRoot)],

    async onPermissionRequest(request: unknown) {
      const verdict = await referee.decide(requestOf(Permission.parse(request), name))
      return verdict.allow ? { kind: 'approve-once' } : { kind: 'reject', feedback: verdict.reason }
    },
    async onUserInputRequest({ question, choices = [] }: { question: string; choices?: string[] }) {
      const verdict = await referee.ask(questionOf(question, choices))
      const answer = verdict.allow ? (verdict.answers?.[0] ?? []).join(', ') : verdict.reason
      return { answer, wasFreeform: !choices.includes(answer) }
    },
    hooks: {
      onPreToolUse({ toolName, toolArgs }: { toolName: string; toolArgs: unknown }) {
        const action = builtInAction(toolName, toolArgs)
        const verdict = action && judge(action, referee.rights, options)
        return verdict?.allow === false ? { permissionDecision: 'deny', permissionDecisionReason: verdict.reason } : {}
      },
    },
  }
}
