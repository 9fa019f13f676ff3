import { realpathSync } from 'node:fs'
import { join } from 'node:path'
import { terminalsDirectory } from '../../config/home.ts'
import { aborted } from '../../lib/signals.ts'
import { BullpenError, explain } from '../../protocol/core/errors.ts'
import { followChannels } from '../../terminal/channel-feed.ts'
import { ClaudeTerminal } from '../../terminal/claude/terminal.ts'
import type { CodexTerminal } from '../../terminal/codex/terminal.ts'
import { prepareTerminalsDirectory } from '../../terminal/directory.ts'
import { JOIN_TOOL, Membership } from '../../terminal/joining.ts'
import { callLink, serveLink } from '../../terminal/link.ts'
import { serveOnStdio } from '../../terminal/mcp-server.ts'
import { SETUP_SERVER } from '../../terminal/setup/places.ts'
import type { ToolResult } from '../../terminal/team-tools.ts'
import { codexHome } from '../../workspace/paths.ts'
import { projectAt } from '../projects/project.ts'
import { interruption } from '../shell/input.ts'
import { Shell, UsageError } from '../shell/shell.ts'
import { connectFrom } from './hub-connection.ts'
import { teamTools } from './team-tools.ts'

export interface McpFlags {
  harness?: 'claude' | 'codex'
  link?: string
  channelNotifications?: boolean
}

/** `bullpen mcp`. It serves until its client goes. */
export async function serveMcp(shell: Shell, flags: McpFlags): Promise<void> {
  if (shell.json) throw new UsageError('`bullpen mcp` speaks MCP on stdout, and has no --json.')
  const { link } = flags
  if (link) {
    const call = async ({ name, input }: { name: string; input: unknown }) =>
      (await callLink(link, { kind: 'tool', name, input })) as ToolResult
    return (await serveOnStdio({ ...teamTools, call })).closed
  }
  if (shell.env.BULLPEN_SESSION && !shell.env.BULLPEN_TOKEN) {
    // Either the session has the team's tools already, or it was started from an agent's shell and must not get them.
    const refusal = new BullpenError('unauthorized', "A program started by an agent's session cannot join the team.")
    return (await serveOnStdio({ instructions: '', tools: [], call: () => Promise.reject(refusal) })).closed
  }
  return serveOwnSession(shell, flags)
}

async function serveOwnSession(shell: Shell, { harness, ...flags }: McpFlags): Promise<void> {
  const cwd = realpathSync(shell.cwd)
  const { project, settings } = projectAt(shell, cwd)
  const channelNotifications = flags.channelNotifications ?? settings.channelNotifications
  // The notifications take the place of waking: with both, the model would be told everything twice.
  const wakes = channelNotifications ? undefined : harness
  const claude = wakes === 'claude' ? await listenToHooks(shell, settings.stopGraceSeconds) : undefined
  let codex: CodexTerminal | undefined

  const membership = new Membership({
    cwd,
    project,
    // A new shell each time: one remembers having found no hub.
    connection: () => connectFrom(new Shell(shell.env, true, []), cwd),
    async terminal(threadId) {
      if (claude && !claude.terminal.sessionId) throw new Error('its hooks are not running; run `bullpen setup claude`')
      if (wakes !== 'codex') return claude?.terminal
      codex?.close()
      codex = await sharedCodex(shell, threadId)
      return codex
    },
    onJoined(identity, left) {
      if (!channelNotifications) return
      server.ready
        .then(() => followChannels(identity, server.notify, left))
        .catch((error: unknown) => left.aborted || shell.note(`Channel notifications have stopped: ${explain(error)}`))
    },
  })

  // A client that was given an agent's credential is that agent from the start. A person's session joins when asked.
  const isNamed = !harness && Boolean(shell.env.BULLPEN_TOKEN)
  const joinAsItself = () => membership.join({}).catch((error: unknown) => membership.identity ?? Promise.reject(error))
  const server = await serveOnStdio({
    instructions: teamTools.instructions,
    tools: [...teamTools.tools, JOIN_TOOL],
    channelNotifications,
    async call({ name, input, threadId }) {
      if (name === JOIN_TOOL.name) return { text: await membership.join(input, threadId), failed: false }
      if (isNamed && !membership.identity) await joinAsItself()
      return teamTools.call(membership.identity, { name, input })
    },
  })
  // If the hub is away now, the first tool call tries again and reports it.
  if (isNamed) joinAsItself().catch(() => undefined)
  await Promise.race([server.closed, aborted(interruption())])
  await membership.leave()
  claude?.close()
  codex?.close()
  process.stdin.destroy()
}

/** The hooks of the Claude Code that started us find this socket by its process id, which is their parent's too. */
async function listenToHooks(shell: Shell, graceSeconds: number) {
  const terminal = new ClaudeTerminal(SETUP_SERVER)
  const path = join(
    await prepareTerminalsDirectory(terminalsDirectory(shell.home), graceSeconds),
    `${process.ppid}.sock`,
  )
  const close = await serveLink(
    path,
    async (request, hungUp) => request.kind === 'hook' && terminal.onHook(request, hungUp),
  )
  return { terminal, close }
}

async function sharedCodex({ env }: Shell, threadId: string | undefined): Promise<CodexTerminal> {
  const { CodexTerminal } = await import('../../terminal/codex/terminal.ts')
  const path = join(codexHome(env), 'app-server-control', 'app-server-control.sock')
  try {
    if (!threadId) throw new Error('Codex did not say which thread is calling')
    return await CodexTerminal.open(path, threadId)
  } catch (error) {
    throw new Error(`this session is not on Codex's shared app server: ${explain(error)}`)
  }
}
