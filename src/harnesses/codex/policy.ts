import type { McpServer } from '../../protocol/agent.ts'
import type { Permissions, Rights } from '../../protocol/fields.ts'
import type { SessionOptions } from '../harness.ts'
import type { ThreadOpened, UserConfig } from './wire.ts'

export interface Thread {
  id: string
  resumed: boolean
  opened: ThreadOpened
  user: UserConfig
}

/** Its approval policies, and its collaboration mode `plan`. */
export const OWN_MODES = ['untrusted', 'on-request', 'never', 'plan']

const TOOL_FEATURES =
  'apps browser_use computer_use goals image_generation multi_agent plugins shell_tool sleep_tool tool_suggest view_image'

const APPROVAL_POLICIES: Record<Permissions, string> = {
  ask: 'untrusted',
  edits: 'on-request',
  auto: 'on-request',
  full: 'never',
}

/** Sent whole on every resume too: Codex forgets most of it with its process. */
export function threadSettings(options: SessionOptions, user: UserConfig, mark: string): object {
  return {
    cwd: options.cwd,
    model: options.model,
    developerInstructions: [user.developer_instructions, options.instructions].filter(Boolean).join('\n\n'),
    // Each turn sets its own sandbox. Opening a writable thread would mark the project trusted in the user's config.toml.
    sandbox: 'read-only',
    config: {
      ...(options.toolless ? noTools(user) : servers(options)),
      'shell_environment_policy.set.BULLPEN_SESSION': mark,
    },
  }
}

function servers({ teamServer: { name, url, token }, mcpServers = {} }: SessionOptions): object {
  const own = Object.entries(mcpServers).map(([key, server]) => [`mcp_servers.${key}`, inCodexWords(server)])
  return {
    ...Object.fromEntries(own),
    [`mcp_servers.${name}`]: {
      url,
      http_headers: { Authorization: `Bearer ${token}` },
      required: true,
      default_tools_approval_mode: 'approve',
      // In code mode the tools' names and descriptions are otherwise left out of the prompt.
      omit_tools_from: ['deferred'],
    },
  }
}

/** Codex has no one switch for this. The tools that these leave have no environment to act on. */
function noTools(user: UserConfig): object {
  const switches = [
    ...TOOL_FEATURES.split(' ').map((feature) => `features.${feature}`),
    ...Object.keys(user.mcp_servers ?? {}).map((name) => `mcp_servers.${name}.enabled`),
    'agents.enabled',
    'tools.experimental_request_user_input.enabled',
  ]
  return { ...Object.fromEntries(switches.map((key) => [key, false])), web_search: 'disabled' }
}

function inCodexWords({ type: _, headers, ...server }: McpServer): object {
  return { required: true, ...server, ...(headers && { http_headers: headers }) }
}

export function turnSettings(options: SessionOptions, { user, opened }: Thread, rights: Rights): object {
  const { permissionMode, effort, outputSchema, toolless } = options
  const plans = permissionMode === 'plan'
  // A thread stays in plan mode until it is told otherwise, even across a resume.
  const setsMode = plans || opened.collaborationMode?.mode === 'plan'
  const settings = {
    model: opened.model,
    reasoning_effort: effort ?? opened.reasoningEffort ?? null,
    developer_instructions: null,
  }
  return {
    effort,
    outputSchema,
    ...(toolless && { environments: [] }),
    ...(setsMode && { collaborationMode: { mode: plans ? 'plan' : 'default', settings } }),
    // Codex's plan mode enforces nothing by itself.
    ...(rights === 'read' || plans || toolless ? READ_ONLY : writing(options, user)),
  }
}

/** A read-only turn rests on the sandbox, and may not ask its way out of it. */
export const READ_ONLY = { approvalPolicy: 'never', sandboxPolicy: { type: 'readOnly' } }

function writing({ permissions, permissionMode }: SessionOptions, user: UserConfig): object {
  const own = user.sandbox_workspace_write
  const workspace = {
    type: 'workspaceWrite',
    writableRoots: own?.writable_roots,
    networkAccess: own?.network_access,
    excludeTmpdirEnvVar: own?.exclude_tmpdir_env_var,
    excludeSlashTmp: own?.exclude_slash_tmp,
  }
  return {
    approvalPolicy: permissionMode ?? APPROVAL_POLICIES[permissions],
    approvalsReviewer: permissions === 'auto' ? 'auto_review' : 'user',
    sandboxPolicy: permissions === 'full' ? { type: 'dangerFullAccess' } : workspace,
  }
}

/**
 * Codex reads `$name` and `[$name](path)` in a prompt as an order to load that skill's file, and has no switch to stop
 * it. An invisible word joiner after the sign does, and is put only where Codex would act.
 */
export function withoutSkillCalls(text: string, skills: ReadonlySet<string>): string {
  return text.replace(/\$([\w:-]+)(\]\s*\()?/g, (whole, name: string, link?: string) => {
    return link || skills.has(name) ? `$\u2060${whole.slice(1)}` : whole
  })
}
