import { z } from 'zod'
import { shellWord } from '../../lib/text.ts'
import { confinedCommand, decidesOnCalls, type Footing, runsUnconfined } from '../project/programs.ts'

const Hook = z.looseObject({ type: z.string(), command: z.string().optional(), args: z.array(z.string()).optional() })
export const Hooks = z.record(z.string(), z.array(z.looseObject({ hooks: z.array(Hook) })))
export type Hooks = z.infer<typeof Hooks>
type Hook = z.infer<typeof Hook>

const PROJECT_DIRECTORY = /\$\{CLAUDE_PROJECT_DIR\}/

/** A trusted project's hooks as they may run. */
export function confinedHooks(hooks: Hooks, footing: Footing): Hooks {
  if (runsUnconfined(footing)) return hooks
  const events = Object.entries(hooks).map(([event, groups]) => [
    event,
    groups.map((group) => ({ ...group, hooks: group.hooks.flatMap((hook) => confined(hook, event, footing) ?? []) })),
  ])
  return Object.fromEntries(events)
}

function confined({ args, ...hook }: Hook, event: string, footing: Footing): Hook | undefined {
  // Whatever else answers, such as a tool of the project's MCP server, could approve a call.
  if (hook.command === undefined) return decidesOnCalls(event) && hook.type === 'mcp_tool' ? undefined : hook
  const line = args ? [hook.command, ...args].map(inShellWords).join(' ') : hook.command
  const command = confinedCommand(line, footing, event)
  return command === undefined ? undefined : { ...hook, command }
}

/** With `args` a hook has no shell, and Claude Code fills in the project's directory itself. */
function inShellWords(word: string): string {
  return word.split(PROJECT_DIRECTORY).map(shellWord).join('"$CLAUDE_PROJECT_DIR"')
}
