import type { McpServer } from '../../protocol/agent.ts'
import type { Permissions, Rights } from '../../protocol/fields.ts'
import type { SessionOptions } from '../harness.ts'
import type { UserConfig } from './wire.ts'

export const OWN_MODES = ['untrusted', 'on-request', 'never']

const APPROVAL_POLICIES: Record<Permissions, string> = {
  ask: 'untrusted',
  edits: 'on-request',
  auto: 'on-request',
  full: 'never',
}

/** Sent whole on every resume too: Codex forgets most of it with its process. */
export function threadSettings(options: SessionOptions, user: UserConfig, mark: string): object {
  const { name, url, token } = options.teamServer
  const servers = Object.entries(options.mcpServers ?? {}).map(([key, server]) => [
    `mcp_servers.${key}`,
    inCodexWords(server),
  ])
  return {
    cwd: options.cwd,
    model: options.model,
    developerInstructions: [user.developer_instructions, options.instructions].filter(Boolean).join('\n\n'),
    // Each turn sets its own sandbox. Opening a writable thread would mark the project trusted in the user's config.toml.
    sandbox: 'read-only',
    config: {
      ...Object.fromEntries(servers),
      [`mcp_servers.${name}`]: {
        url,
        http_headers: { Authorization: `Bearer ${token}` },
        required: true,
        default_tools_approval_mode: 'approve',
        // In code mode the tools' names and descriptions are otherwise left out of the prompt.
        omit_tools_from: ['deferred'],
      },
      'shell_environment_policy.set.BULLPEN_SESSION': mark,
    },
  }
}

function inCodexWords({ type: _, headers, ...server }: McpServer): object {
  return { required: true, ...server, ...(headers && { http_headers: headers }) }
}

/** A read-only turn rests on the sandbox, and may not ask its way out of it. Plan mode enforces nothing. */
export function turnSettings(options: SessionOptions, user: UserConfig, rights: Rights): object {
  const { permissions, permissionMode, effort } = options
  if (rights === 'read') return { effort, approvalPolicy: 'never', sandboxPolicy: { type: 'readOnly' } }
  const own = user.sandbox_workspace_write
  const workspace = {
    type: 'workspaceWrite',
    writableRoots: own?.writable_roots,
    networkAccess: own?.network_access,
    excludeTmpdirEnvVar: own?.exclude_tmpdir_env_var,
    excludeSlashTmp: own?.exclude_slash_tmp,
  }
  return {
    effort,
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
