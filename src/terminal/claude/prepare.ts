import { existsSync, mkdirSync, readdirSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { agentSettings, typedServers } from '../../harnesses/claude/settings.ts'
import type { Permissions } from '../../protocol/fields.ts'
import { HUB_NAME } from '../../protocol/names.ts'
import { claudeHome } from '../../workspace/sandbox/secrets.ts'
import type { Plan, Prepared } from '../program.ts'
import { claudeHooks } from './hooks.ts'
import { ClaudeTerminal } from './terminal.ts'

/** Under `full` the host allows each request, so that the user's deny rules and read-only turns still hold. */
const MODES: Record<Permissions, string> = { ask: 'manual', edits: 'acceptEdits', auto: 'auto', full: 'acceptEdits' }

/** The hooks come as a plugin for this session only, which leaves `--settings` to the person. */
export async function prepareClaude(plan: Plan): Promise<Prepared> {
  const { directory, spec, permissions } = plan
  const write = (name: string, value: object) => {
    const path = join(directory, name)
    mkdirSync(dirname(path), { recursive: true })
    writeFileSync(path, JSON.stringify(value), { mode: 0o600 })
    return path
  }
  write('plugin/.claude-plugin/plugin.json', { name: HUB_NAME })
  write('plugin/hooks/hooks.json', { hooks: claudeHooks(plan.link, HUB_NAME) })

  const mcpServers = { ...typedServers(spec.mcpServers), [HUB_NAME]: { ...plan.teamServer, alwaysLoad: true } }

  const flags = {
    'plugin-dir': join(directory, 'plugin'),
    'mcp-config': write('mcp.json', { mcpServers }),
    settings: permissions && write('settings.json', agentSettings({ ...plan, cacheTtl: spec.cacheTtl })),
    'permission-mode': spec.permissionMode ?? (permissions && MODES[permissions]),
    model: spec.model,
    effort: spec.effort,
    resume: plan.resume && hasTranscript(plan, plan.resume) ? plan.resume : undefined,
  }
  const args = Object.entries(flags).flatMap(([name, value]) => (value ? `--${name}=${value}` : []))
  const terminal = new ClaudeTerminal(HUB_NAME)
  return { terminal, args: [...args, ...plan.args], onHook: (request, hungUp) => terminal.onHook(request, hungUp) }
}

/** Claude Code exits when asked to resume a session that never had a turn. */
function hasTranscript({ env }: Plan, sessionId: string): boolean {
  const projects = join(claudeHome(env), 'projects')
  if (!existsSync(projects)) return false
  return readdirSync(projects).some((project) => existsSync(join(projects, project, `${sessionId}.jsonl`)))
}
