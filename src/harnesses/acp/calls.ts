import type { ToolCallUpdate } from '@agentclientprotocol/sdk'
import { z } from 'zod'
import { summarise } from '../describe.ts'
import type { Action } from '../judge.ts'
import type { Request } from '../permission-broker.ts'

/** All that has been said about one tool call. */
export type Call = ToolCallUpdate

const Input = z.looseObject({
  command: z.string().optional(),
  workdir: z.string().optional(),
  diff: z.string().optional(),
})

/** An update holds only what has changed. */
export function updated(call: Call | undefined, update: Call): Call {
  const given = Object.entries(update).filter(([, value]) => value !== null && value !== undefined)
  // OpenCode asks about a path outside the workspace as a call of no kind, under the id of the call that needs it.
  const kind = update.kind === 'other' ? (call?.kind ?? 'other') : (update.kind ?? call?.kind)
  // Its request for an MCP tool has an empty input.
  const latest = JSON.stringify(update.rawInput ?? {}) === '{}' ? call?.rawInput : update.rawInput
  // And that for a command leaves out the directory.
  const workdir = Input.safeParse(call?.rawInput).data?.workdir
  const rawInput = workdir ? { workdir, ...Object(latest) } : latest
  return { ...call, ...Object.fromEntries(given), kind, rawInput, toolCallId: update.toolCallId }
}

export function actionOf(call: Call, teamServer: string): Action {
  const diffs = (call.content ?? []).flatMap((part) => (part.type === 'diff' ? [part.path] : []))
  const paths = [...new Set([...(call.locations ?? []).map(({ path }) => path), ...diffs])]
  switch (call.kind) {
    case 'execute': {
      // A title is the model's own description, and never grounds for allowing a command.
      const { command = '', workdir } = Input.safeParse(call.rawInput).data ?? {}
      return { kind: 'shell', command, directory: workdir }
    }
    case 'edit':
    case 'delete':
    case 'move':
      return { kind: 'edit', paths }
    case 'read':
      return { kind: 'read', paths }
    case 'search':
      return { kind: 'read', paths, searches: true }
    case 'fetch':
      return { kind: 'fetch', paths }
    default:
      return namesToolOf(teamServer, call.title ?? '') && paths.length === 0
        ? { kind: 'team' }
        : { kind: 'other', paths }
  }
}

/**
 * The protocol does not say which server a tool is from. Agents put that into the title, each in its own way.
 * The team's tools have one-word names, which keeps `drop` of a server called `bullpen_db` from passing for one.
 */
function namesToolOf(server: string, title: string): boolean {
  return new RegExp(`^(Running: )?(mcp_+|@)?${server}(_+|[-/.:] ?)[a-z]+$`).test(title)
}

export function requestFor(call: Call, action: Action): Request {
  const title = call.title ?? call.kind ?? 'tool'
  const input = call.rawInput === undefined ? '' : JSON.stringify(call.rawInput, null, 2)
  if (action.kind === 'shell') {
    const detail = action.command || [title, input].filter(Boolean).join('\n')
    return { action, tool: 'shell', summary: summarise('shell', detail), detail }
  }
  if (action.kind === 'edit') {
    const change = Input.safeParse(call.rawInput).data?.diff ?? (contentOf(call) || input || title)
    // OpenCode's diff of a move names only where it starts.
    const detail = [...action.paths.filter((path) => !change.includes(path)), change].join('\n')
    return { action, tool: 'edit', summary: summarise('edit', action.paths.join(', ') || title), detail }
  }
  const detail = input || contentOf(call) || title
  return { action, tool: title, summary: summarise(title, call.rawInput ?? contentOf(call)), detail }
}

/** Gemini CLI sends no input, so there the title and the diff stand for it. */
export function inputOf(call: Call, action: Action): string {
  if (action.kind === 'shell' && action.command) return action.command
  if (call.rawInput !== undefined) return JSON.stringify(call.rawInput)
  return [call.title, ...(call.locations ?? []).map(({ path }) => path), contentOf(call)].filter(Boolean).join('\n')
}

export function contentOf({ content }: Call): string {
  const parts = (content ?? []).map((part) => {
    if (part.type === 'diff') return `${part.path}\n${changedLines(part.oldText ?? '', part.newText)}`
    return part.type === 'content' && part.content.type === 'text' ? part.content.text : ''
  })
  return parts.filter(Boolean).join('\n')
}

/** Everything from the first line that differs to the last, as one hunk. */
function changedLines(oldText: string, newText: string): string {
  const [before = [], after = []] = [oldText, newText].map((text) => (text === '' ? [] : text.split('\n')))
  const shorter = Math.min(before.length, after.length)
  let head = 0
  let tail = 0
  while (head < shorter && before[head] === after[head]) head++
  while (head + tail < shorter && before.at(-1 - tail) === after.at(-1 - tail)) tail++
  const marked = (sign: string, lines: string[]) => lines.slice(head, lines.length - tail).map((line) => sign + line)
  return [`@@ line ${head + 1} @@`, ...marked('-', before), ...marked('+', after)].join('\n')
}
