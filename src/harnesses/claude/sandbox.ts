import { join } from 'node:path'
import { z } from 'zod'
import { shellWord } from '../../lib/text.ts'
import type { Rights } from '../../protocol/core/fields.ts'
import { restartUnder, writeLandlock } from '../../workspace/sandbox/landlock.ts'
import { listingsFor } from '../../workspace/sandbox/listings.ts'
import { lockedWithin } from '../../workspace/sandbox/policy.ts'
import type { Sandbox } from '../../workspace/sandbox/sandbox.ts'
import { claudeHome } from '../../workspace/sandbox/secrets.ts'
import { gitDirectoryRules } from './git-directory.ts'
import type { ToolInput } from './wire.ts'

// Our policy in the words of Claude Code's own sandbox. It adds these lists to the user's.

const List = z.array(z.string()).catch([])

/** The parts of Claude Code's settings that bear on what its sandbox lets through. */
export const OwnSettings = z.object({
  sandbox: z
    .object({
      enabled: z.boolean().optional(),
      allowUnsandboxedCommands: z.boolean().optional(),
      excludedCommands: List,
      filesystem: z.object({ allowWrite: List }).optional(),
      network: z.object({ allowedDomains: List, deniedDomains: List }).optional(),
    })
    .optional(),
  permissions: z.object({ allow: List, ask: List, deny: List, additionalDirectories: List }).optional(),
})
export type OwnSettings = z.infer<typeof OwnSettings>

export interface Extras {
  /** What the user's settings make writable, which a read-only turn must not write either. */
  alsoWritable?: string[]
  /** What commands must not write, whatever the rights. */
  alsoClosed?: string[]
  /** Commands may read the outputs that this session has saved for being too long, though those lie among transcripts. */
  sessionId?: string | undefined
}

export function sandboxSettings(
  sandbox: Sandbox,
  rights: Rights,
  { alsoWritable = [], alsoClosed = [], sessionId }: Extras = {},
): object {
  const { policy, proxy, options } = sandbox
  const folder = options.workspace.cwd.replace(/[^a-zA-Z\d]/g, '-')
  // It would open the person's repository to a linked worktree, and its working directory in any turn.
  const theirs = options.workspace.git ? [options.workspace.git.common] : []
  const closed = rights === 'read' ? [policy.root, ...alsoWritable] : lockedWithin(policy)
  const git = gitDirectoryRules(sandbox)
  const outputs = sessionId ? [join(claudeHome(options.env), 'projects', folder, sessionId)] : []
  return {
    enabled: true,
    failIfUnavailable: true,
    // Our hook says which commands need no approval.
    autoAllowBashIfSandboxed: false,
    filesystem: {
      denyRead: [...policy.hidden, ...git.hidden],
      allowRead: [...outputs, ...git.shown],
      allowWrite: sandbox.writable(rights),
      denyWrite: [...closed, ...theirs, ...alsoClosed],
    },
    credentials: { envVars: policy.withheld.map((name) => ({ name, mode: 'deny' })) },
    network: { httpProxyPort: proxy.port, socksProxyPort: proxy.port, allowLocalBinding: true },
  }
}

/** Readies a sandbox for a Claude Code that is about to start, and gives the variables that it needs. */
export function sandboxEnvironment(sandbox: Sandbox, start = commandStart(sandbox)): Record<string, string> {
  const { project, root, cwd } = sandbox.options.workspace
  sandbox.directory.keepStandIns([project, root, cwd].map((directory) => join(directory, '.claude')))
  return {
    PATH: sandbox.outerPath,
    // Claude Code puts this file's text ahead of every command.
    CLAUDE_ENV_FILE: sandbox.directory.write('claude.sh', start),
    // Commands can write there, and by default every session of the user's shares it.
    CLAUDE_CODE_TMPDIR: sandbox.directory.temporary,
  }
}

/** What a command's shell does first. Claude Code's bubblewrap takes no mounts of ours, so Landlock holds every listing. */
export function commandStart({ directory, policy, prelude, safePath }: Sandbox): string {
  const { mounted, others } = listingsFor(policy)
  const directories = [...mounted, ...others]
  const landlock = writeLandlock(directory, 'claude-landlock', { directories, hidden: policy.hidden, path: safePath })
  return `${landlock ? restartUnder(landlock, directory) : ''}. ${shellWord(prelude)}\n`
}

export function leavesSandbox(tool: string, input: ToolInput): boolean {
  return tool === 'Bash' && Boolean(input.dangerouslyDisableSandbox) && input.dangerouslyDisableSandbox !== 'false'
}

/** Whether Claude Code will surely run a command in its sandbox. An organisation's settings outrank ours. */
export function staysInside({ sandbox }: OwnSettings, command: string): boolean {
  const bare = command.replace(/['"\\]/g, '')
  const programs = sandbox?.excludedCommands.map((pattern) => pattern.trim().split(/[\s:*]/)[0] ?? '') ?? []
  return sandbox?.enabled === true && !programs.some((program) => bare.includes(program))
}

/** Our proxy takes the place of Claude Code's, so it has to know the user's rules about hosts. */
export function domainsIn({ sandbox, permissions }: OwnSettings): Sandbox['ownDomains'] {
  const fetched = (rules: string[] = []) => rules.flatMap((rule) => /^WebFetch\(domain:(.+)\)$/.exec(rule)?.[1] ?? [])
  return {
    allowed: [...(sandbox?.network?.allowedDomains ?? []), ...fetched(permissions?.allow)],
    denied: [...(sandbox?.network?.deniedDomains ?? []), ...fetched(permissions?.deny)],
  }
}

/** The paths that the user's settings let commands write. */
export function writableIn({ sandbox, permissions }: OwnSettings): string[] {
  const edited = permissions?.allow.flatMap(
    (rule) => /^Edit\((?:\/(?=\/))?([~/][^*]*?)(\/\*\*)?\)$/.exec(rule)?.[1] ?? [],
  )
  return [...(sandbox?.filesystem?.allowWrite ?? []), ...(permissions?.additionalDirectories ?? []), ...(edited ?? [])]
}
