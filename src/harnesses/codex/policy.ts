import type { McpServer } from '../../protocol/core/agent.ts'
import type { Permissions, Rights } from '../../protocol/core/fields.ts'
import type { SessionOptions } from '../harness.ts'
import { allowedBy } from './managed.ts'
import { PROFILES, profileConfig } from './profiles.ts'
import type { CodexProject } from './project.ts'
import type { CodexShell } from './shell.ts'
import type { Requirements, ThreadOpened, UserConfig } from './wire.ts'

export interface Thread {
  id: string
  resumed: boolean
  opened: ThreadOpened
  shell: CodexShell | undefined
  /** Whether not even Codex's own sandbox works here. */
  isBare: boolean
  requirements: Requirements
  signIn: string
}

interface Access {
  approvalPolicy: string
  approvalsReviewer: string
  permissions?: string
  sandboxPolicy?: object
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
export function threadSettings(
  options: SessionOptions,
  project: CodexProject,
  mark: string,
  shell?: CodexShell,
): object {
  const { user } = project
  return {
    cwd: options.cwd,
    model: options.model,
    developerInstructions: [
      user.developer_instructions,
      options.instructions,
      options.sandboxGuide?.inside,
      project.instructions,
    ]
      .filter(Boolean)
      .join('\n\n'),
    // Each turn sets its own profile. Opening a writable thread would mark the project trusted in the user's config.toml.
    permissions: PROFILES.read,
    config: {
      ...project.config,
      ...profileConfig(options, user),
      ...shell?.config(user),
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

export function turnSettings(
  options: SessionOptions,
  { opened, isBare, requirements }: Thread,
  rights: Rights,
): object {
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
    ...allowedBy(requirements, (isBare ? bareAccess : accessFor)(options, rights)),
  }
}

type Rules = Pick<SessionOptions, 'permissions' | 'permissionMode' | 'sandbox' | 'unsandboxed'>

/** Which of our profiles a turn runs under, and what Codex asks about. */
export function accessFor({ permissions, permissionMode, sandbox, unsandboxed }: Rules, rights: Rights): Access {
  // With no sandbox of ours and no consent, nothing that an agent wrote may run unasked.
  const asksAll = !sandbox && !unsandboxed && permissions !== 'full'
  // Under `never`, Codex refuses a command that it finds dangerous, such as removing a temporary directory.
  if (rights === 'read') {
    const approvalPolicy = asksAll ? 'untrusted' : sandbox ? 'on-request' : 'never'
    return { approvalPolicy, approvalsReviewer: 'user', permissions: PROFILES.read }
  }
  return {
    approvalPolicy: asksAll ? 'untrusted' : (permissionMode ?? APPROVAL_POLICIES[permissions]),
    approvalsReviewer: permissions === 'auto' && !asksAll ? 'auto_review' : 'user',
    ...(permissions === 'full' ? { sandboxPolicy: { type: 'dangerFullAccess' } } : { permissions: PROFILES.write }),
  }
}

/** Nothing holds a command back, so Codex asks us about each one, and about each edit. */
export function bareAccess({ permissions }: Rules, rights: Rights): Access {
  const approvalPolicy = permissions === 'full' && rights === 'write' ? 'never' : 'untrusted'
  return { approvalPolicy, approvalsReviewer: 'user', sandboxPolicy: { type: 'dangerFullAccess' } }
}

/** Whether the person wants to be asked about commands in the sandbox too. */
export function asksAlways({ permissions, permissionMode }: Rules): boolean {
  return permissionMode ? permissionMode === 'untrusted' : permissions === 'ask'
}

/** Codex's plan mode enforces nothing by itself. */
export function rightsUnder(
  { permissionMode, toolless }: Pick<SessionOptions, 'permissionMode' | 'toolless'>,
  rights: Rights,
): Rights {
  return permissionMode === 'plan' || toolless ? 'read' : rights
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
