import { about, summarise } from '../describe.ts'
import type { PermissionRequest } from '../harness.ts'
import type { Action } from '../judge.ts'
import type { Request } from '../permission-broker.ts'
import { type Permission, ToolInput } from './wire.ts'

/** Our hook's reason for making Copilot ask, by which we know the request. */
export const LEAVES = 'This command is to run outside the sandbox.'

export function requestOf(permission: Permission, teamServer: string): Request {
  const request = describe(permission, teamServer)
  // What an organisation's policy or the user's sandbox leaves to a person is not for our rules to allow.
  const needsPerson = permission.managedApprovalRequired || permission.requestSandboxBypass
  return { ...request, needsPerson }
}

function describe(permission: Permission, teamServer: string): Request {
  const {
    kind,
    fullCommandText = '',
    fileName = '',
    diff = '',
    path = '',
    url = '',
    serverName,
    args = {},
  } = permission
  if (kind === 'hook' && permission.hookMessage === LEAVES) {
    const { command = '' } = ToolInput.parse(permission.toolArgs)
    return { ...about('shell', command), action: { kind: 'shell', command } }
  }
  switch (kind) {
    case 'shell':
      return { ...about('shell', fullCommandText), action: { kind: 'shell', command: fullCommandText } }
    case 'write':
      return { ...about('edit', fileName), detail: diff, action: { kind: 'edit', paths: [fileName] } }
    case 'read':
      return { ...about('read', path), action: { kind: 'read', paths: [path] } }
    case 'url':
      return { ...about('fetch', url), action: { kind: 'fetch', paths: [] } }
    case 'mcp':
      return {
        ...about(permission.toolName ?? 'mcp', args),
        action: serverName === teamServer ? { kind: 'team' } : OTHER,
      }
    default:
      return { ...about(kind, permission), action: OTHER }
  }
}

const OTHER: Action = { kind: 'other', paths: [] }

export function questionOf(question: string, choices: string[]): Omit<PermissionRequest, 'requestId'> {
  const questions = [{ question, options: choices.map((label) => ({ label })), multiSelect: false }]
  return { tool: 'question', summary: summarise('question', question), detail: question, questions }
}

/** What one of Copilot's own tools would do, as its hook sees it: before any rule of the user's can allow it. */
export function builtInAction(tool: string, args: unknown): Action | undefined {
  const { command = '', path, paths: searched = [] } = ToolInput.parse(args)
  const paths = tool === 'apply_patch' ? patchedPaths(args) : path ? [path] : []
  if (tool === 'bash' || tool === 'write_bash') return { kind: 'shell', command }
  if (['grep', 'rg', 'glob'].includes(tool)) {
    const all = [paths, searched].flat().filter(Boolean)
    return { kind: 'read', paths: all.length > 0 ? all : ['.'], searches: true }
  }
  if (tool === 'view' || (tool === 'str_replace_editor' && command === 'view')) return { kind: 'read', paths }
  return ['create', 'edit', 'apply_patch', 'str_replace_editor'].includes(tool) ? { kind: 'edit', paths } : undefined
}

function patchedPaths(args: unknown): string[] {
  const patch = typeof args === 'string' ? args : Object.values(args ?? {}).join('\n')
  return [...patch.matchAll(/^\*\*\* (?:\w+ File|Move to): (.+)$/gm)].map(([, path = '']) => path)
}
