import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { requirementsOf } from '../../harnesses/codex/managed.ts'
import { lacksSandbox } from '../../harnesses/codex/own-sandbox.ts'
import { inProject } from '../../harnesses/codex/project.ts'
import { CodexShell } from '../../harnesses/codex/shell.ts'
import { UserConfig } from '../../harnesses/codex/wire.ts'
import { JsonLines } from '../../harnesses/json-lines.ts'
import { pause } from '../../lib/signals.ts'
import { BullpenError, explain } from '../../protocol/core/errors.ts'
import { HUB_NAME } from '../../protocol/core/names.ts'
import { codexHome } from '../../workspace/paths.ts'
import type { Plan, Prepared } from '../program.ts'
import type { Access } from './access.ts'
import { AgentAccess } from './agent-access.ts'
import { ownProfile } from './own-profile.ts'
import { type Filter, serveRelay } from './relay.ts'
import { CodexTerminal } from './terminal.ts'

const POLL_MS = 50
const START_PATIENCE_MS = 30_000

/**
 * Runs a command until its stdin closes, as that does when we are killed. A listening app server ignores its stdin, and
 * left behind it would hold the thread against the next session.
 */
const WHILE_WE_LIVE = 'exec 3<&0; (read -r _ <&3; kill $$) >/dev/null 2>&1 & exec "$@" 3<&-'

/** The terminal gets an app server of its own, which has the team's tools and which we connect to as well. */
export async function prepareCodex(plan: Plan): Promise<Prepared> {
  const { spec, agent, resume } = plan
  if (spec.mcpServers) {
    const hint = "Their credentials would be on a command line. Put them in Codex's config.toml instead."
    throw new BullpenError('invalid_input', 'A Codex terminal cannot be given extra MCP servers.', hint)
  }
  const path = join(plan.directory, 'codex.sock')
  const server = `mcp_servers.${HUB_NAME}`
  const shared = overrides({ model: spec.model, model_reasoning_effort: spec.effort })
  const team = overrides({
    [`${server}.command`]: plan.teamServer.command,
    [`${server}.args`]: plan.teamServer.args,
    [`${server}.default_tools_approval_mode`]: 'approve',
    [`${server}.omit_tools_from`]: ['deferred'],
    // Otherwise the thread opens before the tools are there, and a first wake has nothing to answer with.
    [`${server}.required`]: true,
    [`${server}.startup_timeout_sec`]: START_PATIENCE_MS / 1000,
  })
  const args = ['-c', WHILE_WE_LIVE, 'sh', plan.program, 'app-server', '--listen', `unix://${path}`, ...shared, ...team]
  const shell = agent?.sandbox && new CodexShell(agent.sandbox)
  // The terminal makes this file with the first prompt, too late to hide it.
  if (shell) writeFileSync(join(codexHome(plan.env), 'history.jsonl'), '', { flag: 'a', mode: 0o600 })
  const env = { ...plan.env, ...shell?.environment }
  const lines = await JsonLines.start('Codex', plan.processes, { program: '/bin/sh', args, cwd: spec.cwd, env })
  lines.child.stdout.resume()
  if (shell) shell.mark = lines.child.mark

  const terminal = await whenListening(path, lines)
  const end = () => {
    terminal.close()
    return lines.child.end()
  }
  try {
    const relay = join(plan.directory, 'relay.sock')
    const { access, filter, instructions } = await termsOf(plan, terminal, shell)
    terminal.access = access
    const closeRelay = await serveRelay(relay, path, filter)
    // Codex does not have a thread that never had a turn.
    const isKnown = resume && (await terminal.send('thread/read', { threadId: resume }).catch(() => undefined))
    // A new terminal overrides its server's settings, so it is given them too. One that resumes refuses them.
    const session = resume && isKnown ? ['resume', resume] : shared
    return {
      terminal,
      args: ['--remote', `unix://${relay}`, ...session, ...plan.args],
      // The terminal runs git in the workspace too.
      env: agent?.sandbox && { PATH: agent.sandbox.outerPath },
      instructions,
      close() {
        closeRelay()
        return end()
      },
    }
  } catch (error) {
    await end()
    throw error
  }
}

/** What the terminal's turns may do, and the filter that sees to it. */
async function termsOf(
  { agent, spec: { cwd }, args }: Plan,
  terminal: CodexTerminal,
  shell: CodexShell | undefined,
): Promise<{ access: Access; filter: Filter; instructions?: string }> {
  if (!agent) return ownProfile(cwd, (await terminal.ask('config/read', { cwd }, UserConfig)).config, args)
  // Its arguments are the terminal's, which no server takes.
  const project = await inProject(terminal, { ...agent, args: [] })
  const isBare = await lacksSandbox(terminal, agent, project.user)
  const access = new AgentAccess(agent, terminal, {
    project,
    shell,
    isBare,
    requirements: await requirementsOf(terminal),
  })
  return { access, filter: access, instructions: project.instructions }
}

/** These JSON values are also TOML. */
function overrides(config: Record<string, string | string[] | number | true | undefined>): string[] {
  return Object.entries(config).flatMap(([key, value]) => (value ? ['-c', `${key}=${JSON.stringify(value)}`] : []))
}

async function whenListening(path: string, server: JsonLines): Promise<CodexTerminal> {
  const deadline = Date.now() + START_PATIENCE_MS
  for (;;) {
    try {
      return await CodexTerminal.open(path)
    } catch (error) {
      const ended = await Promise.race([server.ended, pause(POLL_MS)])
      if (ended === true && Date.now() < deadline) continue
      await server.child.end()
      const reason = typeof ended === 'string' ? ended : `Codex's app server did not start: ${explain(error)}`
      throw new BullpenError('harness_unavailable', reason)
    }
  }
}
