import { join } from 'node:path'
import { JsonLines } from '../../harnesses/json-lines.ts'
import { BullpenError, explain } from '../../protocol/errors.ts'
import type { Permissions } from '../../protocol/fields.ts'
import { HUB_NAME } from '../../protocol/names.ts'
import { pause } from '../../protocol/signals.ts'
import type { Plan, Prepared } from '../program.ts'
import { CodexTerminal } from './terminal.ts'

const POLL_MS = 50
const START_PATIENCE_MS = 30_000

/**
 * Runs a command until its stdin closes, as that does when we are killed. A listening app server ignores its stdin, and
 * left behind it would hold the thread against the next session.
 */
const WHILE_WE_LIVE = 'exec 3<&0; (read -r _ <&3; kill $$) >/dev/null 2>&1 & exec "$@" 3<&-'

const POLICIES: Record<Permissions, { approval_policy: string; sandbox_mode: string; approvals_reviewer?: string }> = {
  ask: { approval_policy: 'on-request', sandbox_mode: 'read-only' },
  edits: { approval_policy: 'on-request', sandbox_mode: 'workspace-write' },
  auto: { approval_policy: 'on-request', sandbox_mode: 'workspace-write', approvals_reviewer: 'auto_review' },
  full: { approval_policy: 'never', sandbox_mode: 'danger-full-access' },
}

/** The terminal gets an app server of its own, which has the team's tools and which we connect to as well. */
export async function prepareCodex(plan: Plan): Promise<Prepared> {
  const { spec, permissions, resume, env } = plan
  if (spec.mcpServers) {
    const hint = "Their credentials would be on a command line. Put them in Codex's config.toml instead."
    throw new BullpenError('invalid_input', 'A Codex terminal cannot be given extra MCP servers.', hint)
  }
  const path = join(plan.directory, 'codex.sock')
  const server = `mcp_servers.${HUB_NAME}`
  const shared = overrides({
    ...(permissions && POLICIES[permissions]),
    ...(spec.permissionMode && { approval_policy: spec.permissionMode }),
    model: spec.model,
    model_reasoning_effort: spec.effort,
  })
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
  const lines = await JsonLines.start('Codex', plan.processes, { program: '/bin/sh', args, cwd: spec.cwd, env })
  lines.child.stdout.resume()

  const terminal = await whenListening(path, lines)
  const policy = POLICIES[permissions ?? 'edits']
  const settings = {
    approvalPolicy: spec.permissionMode ?? policy.approval_policy,
    approvalsReviewer: policy.approvals_reviewer ?? 'user',
    sandboxPolicy: { type: policy.sandbox_mode.replace(/-(.)/g, (_, letter: string) => letter.toUpperCase()) },
    model: spec.model,
    effort: spec.effort,
  }
  // A new terminal overrides its server's settings, so it is given them too. One that resumes refuses them.
  const session = resume && (await terminal.expect(resume, settings)) ? ['resume', resume] : shared
  return {
    terminal,
    args: ['--remote', `unix://${path}`, ...session, ...plan.args],
    close() {
      terminal.close()
      return lines.child.end()
    },
  }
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
