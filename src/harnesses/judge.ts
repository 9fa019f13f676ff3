import { isAbsolute, relative, resolve } from 'node:path'
import type { Rights } from '../protocol/core/fields.ts'
import { isWithin, isWithinAny, leadsAstray, realPath } from '../workspace/paths.ts'
import { isGranted } from '../workspace/sandbox/prefixes.ts'
import { READ_ONLY_OUTSIDE } from '../workspace/sandbox/prelude.ts'
import { READ_ONLY_REASON, type SessionOptions, type Verdict } from './harness.ts'
import { NOT_A_PLAIN_READER, onlyReads } from './plain-readers.ts'
import { aboutLink, linkedSecretOnTheWay } from './project/linked-secrets.ts'

/** What a tool call would do, in words that fit every harness. */
export type Action =
  | { kind: 'team' }
  /** With `leaves`, the model asks to run it outside the sandbox. `directory` is where, if it names one. */
  | { kind: 'shell'; command: string; leaves?: boolean | undefined; directory?: string | undefined }
  /** `other` is anything that may write for all we know, such as another MCP server's tool. A read that `searches` takes in all that lies under its paths. */
  | { kind: 'read' | 'edit' | 'fetch' | 'other'; paths: string[]; searches?: boolean | undefined }

export type Rules = Pick<
  SessionOptions,
  'cwd' | 'env' | 'permissions' | 'sandbox' | 'unsandboxed' | 'secretPaths' | 'lockedPaths' | 'skillsRoot' | 'toolless'
>

const TOOLLESS_REASON = 'You have no tools here. Answer from what you were given.'
const CLOSED_REASON = 'That path is closed to agents: it holds credentials, or settings that programs act on.'
const TOO_WIDE_REASON = 'That directory holds files that are closed to agents. Search a narrower one.'

/** Files in a workspace that make git or a harness run commands, so that an edit there is more than an edit. */
const IS_CONFIGURATION =
  /(^|\/)(\.(git|bullpen|claude|codex|copilot|gemini|opencode|mcp\.json|github\/(hooks|extensions|copilot|mcp\.json))|opencode\.jsonc?)(\/|$)/i
const ALLOW: Verdict = { allow: true }

/** `permissions` and a turn's rights, for harnesses that leave each decision to us. Undefined means: ask someone. */
export function judge(action: Action, rights: Rights, rules: Rules): Verdict | undefined {
  if (rules.toolless) return refuse(TOOLLESS_REASON)
  if (action.kind === 'team') return ALLOW
  const isSandboxed = action.kind === 'shell' && rules.sandbox?.covers(rights)
  if (isSandboxed && rights === 'read') return action.leaves ? refuse(READ_ONLY_OUTSIDE) : ALLOW
  if (isSandboxed && isGranted(rules.sandbox?.policy.commands ?? [], action.command)) return ALLOW
  if (isSandboxed && action.leaves) return undefined
  if (isSandboxed && rules.permissions !== 'ask') return ALLOW

  const named = action.kind === 'shell' ? wordsOf(action.command) : action.paths
  const cwd = resolve(rules.cwd, (action.kind === 'shell' && action.directory) || '')
  const meanings = named.flatMap((path) => meaningsOf(path, { ...rules, cwd }))
  if (action.kind !== 'shell' && meanings.some(leadsAstray)) return refuse(CLOSED_REASON)
  const paths = meanings.map(realPath)
  const closed = [...rules.secretPaths, ...(action.kind === 'edit' ? rules.lockedPaths : [])].map(realPath)
  if (paths.some((path) => isWithinAny(closed, path))) return refuse(CLOSED_REASON)
  if (action.kind === 'read' && action.searches && closed.some((one) => isWithinAny(paths, one)))
    return refuse(TOO_WIDE_REASON)
  const reads = action.kind === 'read' && !action.searches ? action.paths : []
  const [link] = reads.flatMap((path) => linkedSecretOnTheWay(resolve(rules.cwd, path), rules) ?? [])
  if (link) return refuse(aboutLink(link))
  if (rights === 'read' && action.kind === 'edit') return refuse(READ_ONLY_REASON)
  if (rights === 'read' && action.kind === 'shell' && !onlyReads(action.command)) return refuse(NOT_A_PLAIN_READER)
  if (rules.permissions === 'full') return rights === 'read' && action.kind === 'other' ? undefined : ALLOW
  return isRoutine(action, paths, rules) ? ALLOW : undefined
}

function isRoutine(action: Action, paths: string[], rules: Rules): boolean {
  const { cwd, permissions, sandbox, unsandboxed, skillsRoot, secretPaths } = rules
  const workspace = realPath(cwd)
  const areAll = (test: (path: string) => boolean) => paths.length > 0 && paths.every(test)
  const staysInside = areAll((path) => isWithinAny([workspace, realPath(skillsRoot ?? cwd)], path))
  if (permissions === 'ask' && action.kind === 'edit') return false
  switch (action.kind) {
    case 'read':
      // A command could read the same. A search of a directory that holds a secret would read that too.
      if (sandbox && permissions !== 'ask' && areAll((path) => !secretPaths.some((one) => isWithin(path, one))))
        return true
      return staysInside
    case 'edit': {
      const writable = sandbox?.writable('write') ?? [workspace]
      return areAll((path) => isWithinAny(writable, path) && !IS_CONFIGURATION.test(relative(workspace, path)))
    }
    case 'shell':
      if (!isWithin(workspace, realPath(resolve(cwd, action.directory ?? '')))) return false
      if (permissions !== 'ask' && unsandboxed?.checks.some((check) => isRunOf(check, action.command.trim())))
        return true
      return onlyReads(action.command) && staysInside && !HIDES_A_PATH.test(action.command.replace(/['"]/g, ''))
    default:
      return false
  }
}

/** A home directory, a pattern that can match `..`, a path stuck to an option, and any `cd`, which moves the rest. */
const HIDES_A_PATH = /(^|[\s=:])~|(^|[\s/])\.[*?]|\s-\w+[./]*\/|(^|[\s;&|])cd\b/

/** The check itself, or the check with plain arguments. */
function isRunOf(check: string, command: string): boolean {
  return command.startsWith(check) && /^( [\w ./:=,@+-]*)?( 2>&1)?$/.test(command.slice(check.length))
}

function wordsOf(command: string): string[] {
  const bare = command.replace(/['"]| 2>\/dev\/null/g, '')
  return bare.split(/[\s;&|<>=]+/).filter(Boolean)
}

function refuse(reason: string): Verdict {
  return { allow: false, reason }
}

/** A tool may take `link/..` away as text, where the system goes up from the link's target. */
function meaningsOf(path: string, { cwd, env }: Rules): string[] {
  const expanded = path.replace(/^(~|\$HOME|\$\{HOME\})(?=\/|$)/, (home) => env.HOME ?? home)
  const absolute = isAbsolute(expanded) ? expanded : `${cwd}/${expanded}`
  return [absolute, resolve(absolute)]
}
