import { existsSync, mkdirSync, readdirSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { writingMode } from '../../harnesses/claude/arguments.ts'
import { READING_TOOLS } from '../../harnesses/claude/describe.ts'
import { inProject } from '../../harnesses/claude/project.ts'
import { GUARDED_TOOLS } from '../../harnesses/claude/read-only.ts'
import { agentSettings, typedServers } from '../../harnesses/claude/settings.ts'
import { BullpenError } from '../../protocol/core/errors.ts'
import { HUB_NAME } from '../../protocol/core/names.ts'
import { claudeHome } from '../../workspace/sandbox/secrets.ts'
import type { Plan, Prepared } from '../program.ts'
import { AgentGate } from './agent-gate.ts'
import { claudeHooks } from './hooks.ts'
import { ClaudeTerminal } from './terminal.ts'

/** The hooks come as a plugin for this session only, which leaves `--settings` to the person. */
export async function prepareClaude(plan: Plan): Promise<Prepared> {
  const { directory, spec, agent } = plan
  if (agent && plan.args.some((arg) => /^--settings(=|$)/.test(arg))) {
    const hint = "It would replace the agent's limits. Put those settings in Claude Code's own files instead."
    throw new BullpenError('invalid_input', "An agent's terminal cannot be given --settings.", hint)
  }
  const gate = agent?.sandbox && new AgentGate(agent, agent.sandbox, addedDirectories(plan.args))
  const write = (name: string, value: object) => {
    const path = join(directory, name)
    mkdirSync(dirname(path), { recursive: true })
    writeFileSync(path, JSON.stringify(value), { mode: 0o600 })
    return path
  }
  write('plugin/.claude-plugin/plugin.json', { name: HUB_NAME })
  const tools = gate && [GUARDED_TOOLS, ...READING_TOOLS].join('|')
  write('plugin/hooks/hooks.json', { hooks: claudeHooks(plan.link, HUB_NAME, { tools }) })

  const mcpServers = { ...typedServers(spec.mcpServers), [HUB_NAME]: { ...plan.teamServer, alwaysLoad: true } }

  // Commands cannot read our own directory, and may need a skill's files.
  const files = join(gate?.sandbox.directory.path ?? directory, 'project')
  const project = agent && inProject(agent, { ...agentSettings(agent), sandbox: gate?.settings }, files)

  const flags = {
    'plugin-dir': join(directory, 'plugin'),
    'mcp-config': write('mcp.json', { mcpServers }),
    'permission-mode': agent ? writingMode(agent).replace(/^default$/, 'manual') : spec.permissionMode,
    model: spec.model,
    effort: spec.effort,
    resume: plan.resume && hasTranscript(plan, plan.resume) ? plan.resume : undefined,
  }
  const args = Object.entries(flags).flatMap(([name, value]) => (value ? `--${name}=${value}` : []))
  const terminal = new ClaudeTerminal(HUB_NAME, gate)
  const command = {
    program: plan.program,
    args: [...(project?.args ?? []), ...args, ...plan.args],
    env: { ...project?.env, ...gate?.environment },
  }
  return {
    terminal,
    ...(gate?.sandbox.withLinksLocked(command) ?? command),
    instructions: project?.instructions,
    onHook: (request, hungUp) => terminal.onHook(request, hungUp),
  }
}

/** `--add-dir` takes every word up to the next option. */
function addedDirectories(args: string[]): string[] {
  const words = args.flatMap((arg) =>
    arg.startsWith('--add-dir=') ? ['--add-dir', arg.replace('--add-dir=', '')] : arg,
  )
  const optionOf = (at: number) => words.slice(0, at).findLast((word) => word.startsWith('-'))
  return words.filter((word, at) => !word.startsWith('-') && optionOf(at) === '--add-dir')
}

/** Claude Code exits when asked to resume a session that never had a turn. */
function hasTranscript({ env }: Plan, sessionId: string): boolean {
  const projects = join(claudeHome(env), 'projects')
  if (!existsSync(projects)) return false
  return readdirSync(projects).some((project) => existsSync(join(projects, project, `${sessionId}.jsonl`)))
}
