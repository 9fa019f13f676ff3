import { existsSync } from 'node:fs'
import type { Rights } from '../../protocol/core/fields.ts'
import { isWithinAny, realPath } from '../../workspace/paths.ts'
import { lockedWithin } from '../../workspace/sandbox/policy.ts'
import { PROXY_HOST } from '../../workspace/sandbox/prelude.ts'
import type { Sandbox } from '../../workspace/sandbox/sandbox.ts'
import type { SessionOptions } from '../harness.ts'
import type { UserConfig } from './wire.ts'

// Our policy as two of Codex's permission profiles. Each extends the user's own, so that their rules still hold.

export const PROFILES: Record<Rights, string> = { write: 'bullpen', read: 'bullpen-read-only' }

export type Limits = Pick<SessionOptions, 'cwd' | 'sandbox' | 'secretPaths' | 'lockedPaths'>

type Profile = NonNullable<UserConfig['permissions']>[string]

/** Settings of Codex's, by their dotted keys. */
export function profileConfig(limits: Limits, user: UserConfig): Record<string, unknown> {
  return {
    [`permissions.${PROFILES.write}`]: profile(limits, user, 'write'),
    [`permissions.${PROFILES.read}`]: profile(limits, user, 'read'),
    default_permissions: PROFILES.read,
    ...(limits.sandbox && { 'features.network_proxy': true }),
  }
}

function profile({ cwd, sandbox, secretPaths, lockedPaths }: Limits, user: UserConfig, rights: Rights): object {
  const own = lineage(user)
  const each = (paths: string[], access: string) => Object.fromEntries(paths.map((path) => [path, access]))
  const ownRoots = own.length > 0 ? [] : (user.sandbox_workspace_write?.writable_roots ?? [])
  const writable = sandbox?.writable(rights) ?? (rights === 'write' ? [cwd] : [])
  const locked = sandbox
    ? lockedWithin(sandbox.policy)
    : // Codex fails to start a turn if it has to make a stand-in for a nested path.
      lockedPaths.filter((path) => existsSync(path) && isWithinAny(writable, realPath(path)))
  const filesystem = {
    ...(rights === 'read' && own.reduce<object>((all, { filesystem }) => merged(readOnly(filesystem), all), {})),
    // Other programs of the user's keep their files and sockets there.
    ...((sandbox || rights === 'read') && { ':slash_tmp': 'read', ':tmpdir': 'read' }),
    ...each([...writable, ...(rights === 'write' ? ownRoots : [])], 'write'),
    ...each(rights === 'write' ? locked : [], 'read'),
    // For a command that it lets out, Codex would put an empty file at each denied path that is missing.
    ...each(sandbox?.hiddenNow() ?? secretPaths.filter((path) => existsSync(path)), 'deny'),
  }
  const network = {
    enabled: true,
    allow_local_binding: true,
    allow_upstream_proxy: true,
    domains: { [PROXY_HOST]: 'allow' },
  }
  const ownNetwork = rights === 'write' && user.sandbox_workspace_write?.network_access
  return {
    extends: own.length > 0 ? user.default_permissions : ':workspace',
    filesystem: rights === 'read' ? merged(filesystem, { ':workspace_roots': { '.': 'read' } }) : filesystem,
    ...(sandbox ? { network } : (ownNetwork || rights === 'read') && { network: { enabled: rights === 'write' } }),
  }
}

/** The user's default profile and those that it extends, nearest first. Codex's own are not among them. */
function lineage({ default_permissions, permissions }: UserConfig): Profile[] {
  const found: Profile[] = []
  for (let one = permissions?.[default_permissions ?? '']; one && !found.includes(one); ) {
    found.push(one)
    one = permissions?.[one.extends ?? '']
  }
  return found
}

/** The same entries, with nothing writable. */
function readOnly(entries: Profile['filesystem']): object {
  const lowered = Object.entries(entries ?? {}).flatMap(([path, access]): [string, unknown][] => {
    if (typeof access === 'string') return [[path, access === 'write' ? 'read' : access]]
    return access && typeof access === 'object' ? [[path, readOnly({ ...access })]] : []
  })
  return Object.fromEntries(lowered)
}

function merged(weaker: object, stronger: object): object {
  const roots = (entries: { ':workspace_roots'?: unknown }) => Object(entries[':workspace_roots']) as object
  return { ...weaker, ...stronger, ':workspace_roots': { ...roots(weaker), ...roots(stronger) } }
}

/** Commands go to our proxy and not to Codex's, so ours has to know the user's rules about hosts. */
export function domainsIn(user: UserConfig): Sandbox['ownDomains'] {
  const own = lineage(user)
  const rules = Object.entries(own.reduce((all, { network }) => Object.assign({}, network?.domains, all), {}))
  const named = (verdict: string) =>
    rules.flatMap(([pattern, given]) =>
      given === verdict ? [pattern.replace(/^\*\*/, '*'), pattern.replace(/^\*\*\./, '')] : [],
    )
  const isOpen =
    own.length === 0 ? user.sandbox_workspace_write?.network_access : rules.length === 0 && own[0]?.network?.enabled
  return { allowed: isOpen ? ['*'] : named('allow'), denied: named('deny') }
}
