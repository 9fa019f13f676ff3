import { existsSync } from 'node:fs'
import { dirname, isAbsolute, resolve } from 'node:path'
import { type Grant, isPort } from '../../protocol/core/grant.ts'
import { homeOf, isWithin, isWithinAny, realPath } from '../paths.ts'
import { listeningAmong, portsInEnvFiles } from './local-services.ts'
import type { Policy, Site } from './policy.ts'
import { prefixOf } from './prefixes.ts'
import { isNewInHome } from './temporary-home.ts'

/** Something that the sandbox kept a command from doing. */
export interface Stop {
  /** Finishes "The sandbox did not let it". */
  deed: string
  /** What would let it. */
  grant?: Grant | undefined
  /** A command chooses what it prints, so a person is never offered a secret, or full access for the project's code. */
  isOffered: boolean
  /** Whether a temporary home would let it too. */
  isNewInHome?: boolean
}

export interface Failure {
  command: string
  output: string
  /** What the proxy refused while it ran. */
  refused: Grant[]
}

const MOST = 10
const LINE_CHARACTERS = 1000
/** How clients that do not name the host tell of a proxy's refusal. */
const REFUSED_BY_PROXY =
  /tunnel(ing)? (socket|connection|failed)|proxy response|(error|status|code|HTTP)\W{1,3}403\b|403 forbidden/i
/** Test runners list what passed, in words that can be about anything. */
const PASSED = /^\s*(ok\b|[✓✔√]|PASS|--- (PASS|SKIP)|# Subtest)|\b(PASSED|SKIPPED)\b|\.\.\. ok$/
const CONNECTION_ERROR =
  /ECONNREFUSED|(connection|actively) refused|(could not|couldn't|can't|failed to) (connect|reach)/i
const PORT = /(?:localhost|127\.0\.0\.1|::1\]?)\W{1,4}(\d{2,5})\b|\bport\W{1,3}(\d{2,5})\b/gi
const READ_ONLY = /EROFS|read-only file system/i
const NOT_READ = /ENOENT|EACCES|EPERM|no such file|permission denied|not permitted/i
const PATH = /(?<!\w)['"‘`](.+?)['"’`](?!\w)|([^\s:'"]*\/[^\s:'"]+|\.[\w.-]+)(?=: )/g
const NO_NAMES = /EAI_AGAIN|temporary failure in name resolution/i
const DAEMON =
  /connect.{0,40}((docker|podman)\.sock|Docker daemon|docker API)|not find a (valid Docker|working container)/i
const SOCKET = /listen EPERM|(connect EPERM|on socket|could not create socket)/

/** Reads a failed command's output for signs of the sandbox. Sandboxes on Linux report nothing themselves. */
export async function stopsIn(failure: Failure, policy: Policy, site: Site): Promise<Stop[]> {
  const { command, refused } = failure
  const lines = failure.output.split('\n').flatMap((line) => (PASSED.test(line) ? [] : line.slice(0, LINE_CHARACTERS)))
  const output = lines.join('\n')
  const linesWith = (pattern: RegExp) => lines.filter((line) => pattern.test(line)).slice(0, MOST * MOST)
  const hosts = refused.filter(({ value }) => output.includes(value) || REFUSED_BY_PROXY.test(output))
  const ports = CONNECTION_ERROR.test(output) ? await portsIn(output, policy) : []
  const opened = policy.writable.filter((path) => existsSync(path))
  const isWritable = (path: string) => isWithinAny(opened, path) && !isWithinAny(policy.locked, path)
  const named = linesWith(READ_ONLY).flatMap((line) => pathsIn(line, site).slice(-1))
  const written = named.filter((path) => !isWritable(path))
  const read = linesWith(NOT_READ).flatMap((line) => pathsIn(line, site).filter((path) => existsSync(path)))
  const unset = linesWith(/\b(not set|unset|missing|required|undefined|must be set|KeyError)\b/i)
    .join('\n')
    .split(/\W+/)
  const prefix = prefixOf(command)
  const leaving: Grant | undefined = prefix ? { kind: 'command', value: prefix } : undefined

  const stops: Stop[] = [
    ...[...hosts, ...ports].map((grant) => ({ deed: `connect to ${placeOf(grant)}`, grant, isOffered: true })),
    ...written.map((path) => writing(path, policy, site)),
    ...policy.hidden.filter((secret) => read.some((path) => isWithin(secret, path))).map((path) => reading(path, site)),
    ...policy.withheld.filter((name) => unset.includes(name)).map(seeing),
  ]
  const isOffered = /^(docker|podman)(-compose)? /.test(command)
  if (DAEMON.test(output)) stops.push({ deed: "reach the container daemon's socket", grant: leaving, isOffered })
  else if (SOCKET.test(output)) stops.push({ deed: 'use a Unix socket', grant: leaving, isOffered: false })
  if (NO_NAMES.test(output)) stops.push({ deed: 'reach a host without its proxy', grant: leaving, isOffered: false })
  return stops.filter(({ deed }, at) => stops.findIndex((other) => other.deed === deed) === at).slice(0, MOST)
}

export function placeOf({ kind, value }: Grant): string {
  return kind === 'port' ? `port ${value} of this machine` : value
}

/** Many clients do not say which port refused them. The project's `.env` may. */
async function portsIn(output: string, { root, ports }: Policy): Promise<Grant[]> {
  const printed = [...output.matchAll(PORT)]
    .map(([, one, other]) => one ?? other ?? '')
    .filter(isPort)
    .map(Number)
  const suspects = [...new Set(printed.length > 0 ? printed : portsInEnvFiles(root).keys())]
  const listening = await listeningAmong(suspects.filter((port) => !ports.includes(port)).slice(0, MOST))
  return listening.map((port) => ({ kind: 'port', value: String(port) }))
}

function pathsIn(line: string, { workspace }: Site): string[] {
  // GNU's programs quote a name as for a shell, or as for C.
  return [...line.replace(/'\\''|\\'/g, "'").matchAll(PATH)].map(([, quoted, bare]) =>
    realPath(resolve(workspace.cwd, quoted ?? bare ?? '')),
  )
}

function writing(path: string, policy: Policy, { env, workspace }: Site): Stop {
  const deed = `write ${path}`
  if (isWithinAny([...policy.locked, ...policy.hidden, workspace.project], path)) return { deed, isOffered: false }
  const home = realPath(homeOf(env))
  const missing = policy.writable.find((granted) => isWithin(granted, path))
  if (missing)
    return {
      deed: `write ${missing}, which is granted but must exist first`,
      isOffered: false,
      isNewInHome: isNewInHome(home, path),
    }
  const directory = dirname(path)
  const programs = (env.PATH ?? '').split(':').filter(isAbsolute)
  const isWide = [home, workspace.project, ...policy.hidden, ...policy.locked, ...programs].some((one) =>
    isWithin(directory, one),
  )
  const isSettings = isWithin(home, path) && /\/\.(?!cache\b)/.test(path.slice(home.length))
  const isSystem = /^\/(usr|etc|bin|sbin|lib\w*|opt)\//.test(path)
  return {
    deed,
    grant: { kind: 'write', value: isWide ? path : directory },
    isOffered: !isWide && !isSettings && !isSystem,
    isNewInHome: isNewInHome(home, path),
  }
}

function reading(path: string, { own }: Site): Stop {
  const isOwn = isWithinAny(own.secretPaths.map(realPath), path)
  return { deed: `read ${path}`, grant: isOwn ? undefined : { kind: 'read', value: path }, isOffered: false }
}

function seeing(name: string): Stop {
  return { deed: `see the variable ${name}`, grant: { kind: 'variable', value: name }, isOffered: false }
}
