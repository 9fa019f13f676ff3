import { readlinkSync, realpathSync } from 'node:fs'
import { basename, dirname, isAbsolute, join, relative, resolve } from 'node:path'
import type { Rights } from '../protocol/fields.ts'
import { onlyReads } from './claude/read-only.ts'
import { READ_ONLY_REASON, type SessionOptions, type Verdict } from './harness.ts'

/** What a tool call would do, in words that fit every harness. */
export type Action =
  | { kind: 'team' }
  | { kind: 'shell'; command: string }
  /** `other` is anything that may write for all we know, such as another MCP server's tool. */
  | { kind: 'read' | 'edit' | 'fetch' | 'other'; paths: string[] }

export type Rules = Pick<
  SessionOptions,
  'cwd' | 'env' | 'permissions' | 'checks' | 'secretPaths' | 'lockedPaths' | 'skillsRoot' | 'toolless'
>

const TOOLLESS_REASON = 'You have no tools here. Answer from what you were given.'
const OWN_FILES_REASON = "That is one of Bullpen's own files, which are closed to agents."

/** Files in a workspace that make git or a harness run commands, so that an edit there is more than an edit. */
const IS_CONFIGURATION =
  /(^|\/)(\.(git|bullpen|claude|codex|copilot|gemini|opencode|mcp\.json|github\/(hooks|extensions|copilot|mcp\.json))|opencode\.jsonc?)(\/|$)/i
const ALLOW: Verdict = { allow: true }

/** `permissions` and a turn's rights, for harnesses that leave each decision to us. Undefined means: ask someone. */
export function judge(action: Action, rights: Rights, rules: Rules): Verdict | undefined {
  if (rules.toolless) return refuse(TOOLLESS_REASON)
  if (action.kind === 'team') return ALLOW
  const named = action.kind === 'shell' ? wordsOf(action.command) : action.paths
  const paths = named.flatMap((path) => meaningsOf(path, rules))
  const closed = [...rules.secretPaths, ...(action.kind === 'edit' ? rules.lockedPaths : [])].map((path) =>
    realPath(path),
  )
  if (paths.some((path) => closed.some((root) => isWithin(root, path)))) return refuse(OWN_FILES_REASON)
  if (rights === 'read' && writes(action)) return refuse(READ_ONLY_REASON)
  if (rules.permissions === 'full') return rights === 'read' && action.kind === 'other' ? undefined : ALLOW
  return isRoutine(action, paths, rules) ? ALLOW : undefined
}

function writes(action: Action): boolean {
  return action.kind === 'edit' || (action.kind === 'shell' && !onlyReads('Bash', { command: action.command }))
}

function isRoutine(action: Action, paths: string[], { cwd, permissions, checks, skillsRoot }: Rules): boolean {
  const workspace = realPath(cwd)
  const roots = skillsRoot && action.kind !== 'edit' ? [workspace, realPath(skillsRoot)] : [workspace]
  const staysInside = paths.length > 0 && paths.every((path) => roots.some((root) => isWithin(root, path)))
  switch (action.kind) {
    case 'read':
      return staysInside
    case 'edit':
      return (
        permissions !== 'ask' && staysInside && !paths.some((path) => IS_CONFIGURATION.test(relative(workspace, path)))
      )
    case 'shell':
      if (permissions !== 'ask' && checks.some((check) => isRunOf(check, action.command.trim()))) return true
      return !writes(action) && staysInside && !HIDES_A_PATH.test(action.command.replace(/['"]/g, ''))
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

function isWithin(root: string, path: string): boolean {
  const way = relative(root, path)
  return way !== '..' && !way.startsWith('../') && !isAbsolute(way)
}

/** A tool may take `link/..` away as text, where the system goes up from the link's target. */
function meaningsOf(path: string, { cwd, env }: Rules): string[] {
  const expanded = path.replace(/^(~|\$HOME|\$\{HOME\})(?=\/|$)/, (home) => env.HOME ?? home)
  const absolute = isAbsolute(expanded) ? expanded : `${cwd}/${expanded}`
  return [realPath(absolute), realPath(resolve(absolute))]
}

const MOST_LINKS = 8

/** Follows the links in as much of the path as exists, and a link to a file that a write would create. */
function realPath(path: string, links = 0): string {
  try {
    return realpathSync.native(path)
  } catch {
    if (path === dirname(path)) return path
    const parent = realPath(dirname(path), links)
    const target = links < MOST_LINKS ? targetOf(join(parent, basename(path))) : undefined
    if (target === undefined) return join(parent, basename(path))
    return realPath(isAbsolute(target) ? target : `${parent}/${target}`, links + 1)
  }
}

function targetOf(link: string): string | undefined {
  try {
    return readlinkSync(link)
  } catch {
    return undefined
  }
}
