import { join } from 'node:path'
import { isDeepStrictEqual } from 'node:util'
import { getNodeValue, type JSONPath } from 'jsonc-parser'
import { claudeHome } from '../../workspace/sandbox/secrets.ts'
import { claudeHooks, HOOK_FILE } from '../claude/hooks.ts'
import type { Edit, ServerCommand } from './edit.ts'
import { nodeAt, parseObject, prepend, remove } from './json.ts'
import { SETUP_SERVER, serversFile } from './places.ts'

const BLANK = '{\n}\n'

/** Adds the MCP server and the hooks to the user's Claude Code or, with no server, takes them out. */
export function claudeEdits(env: Record<string, string | undefined>, place: string, server?: ServerCommand): Edit[] {
  const hooks = claudeHooks(place, SETUP_SERVER, { launcher: server?.command })
  return [
    jsonEdit(serversFile('claude', env), (text) => {
      const path = ['mcpServers', SETUP_SERVER]
      const entry = server && { type: 'stdio', ...server, alwaysLoad: true }
      if (holds(text, path, entry)) return text
      return entry ? prepend(remove(text, path), ['mcpServers'], SETUP_SERVER, entry) : remove(text, path)
    }),
    jsonEdit(join(claudeHome(env), 'settings.json'), (text) =>
      Object.entries(hooks).reduce((changed, [event, [group]]) => withHooks(changed, event, server && group), text),
    ),
  ]
}

function jsonEdit(path: string, change: (text: string) => string): Edit {
  return {
    path,
    change(before) {
      const text = before.trim() === '' ? BLANK : before
      parseObject(text)
      const after = change(text)
      parseObject(after)
      if (after === text) return before
      return after === BLANK ? '' : after
    },
  }
}

function holds(text: string, path: JSONPath, value: unknown): boolean {
  const node = nodeAt(text, path)
  return node !== undefined && isDeepStrictEqual(JSON.parse(JSON.stringify(getNodeValue(node))), value)
}

/** Leaves `group` as the only hooks of ours for that event. The user's hooks stay, even inside a group of ours. */
function withHooks(text: string, event: string, group: object | undefined): string {
  const path = ['hooks', event]
  const groups = nodeAt(text, path)?.children ?? []
  if (groups.some((_, index) => holds(text, [...path, index], group))) return text

  const isOurs = (node: { offset: number; length: number }) =>
    text.slice(node.offset, node.offset + node.length).includes(HOOK_FILE)
  const stale = groups.flatMap((_, index) => {
    const hooks = nodeAt(text, [...path, index, 'hooks'])?.children ?? []
    if (hooks.length > 0 && hooks.every(isOurs)) return [[...path, index]]
    return hooks.flatMap((hook, at) => (isOurs(hook) ? [[...path, index, 'hooks', at]] : []))
  })
  const cleared = stale.reduceRight((rest, at) => remove(rest, at), text)
  return group ? prepend(cleared, path, undefined, group) : cleared
}
