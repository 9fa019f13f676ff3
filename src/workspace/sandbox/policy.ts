import { existsSync } from 'node:fs'
import { dirname, join } from 'node:path'
import which from 'which'
import { type Grant, valuesOf } from '../../protocol/core/grant.ts'
import { isCredentialVariable } from '../credentials.ts'
import {
  directoriesDown,
  entriesIn,
  homeOf,
  isWithin,
  isWithinAny,
  linksOnTheWay,
  realPath,
  under,
  withHome,
} from '../paths.ts'
import { gitConfigsWithCredentials } from './git-credentials.ts'
import { replacedLinks } from './kept-links.ts'
import { isSecretVariable, secretsOf } from './secrets.ts'
import { isStandIn, STOOD_IN_BY_FILES } from './stand-ins.ts'
import type { Workspace } from './workspace.ts'

/** What commands may do. Every path is absolute and has no link in it. Whatever is not hidden can be read. */
export interface Policy {
  /** The top of the workspace. */
  root: string
  hidden: string[]
  /** Those hidden paths that harnesses make as they run. A session does not start again for a new one. */
  records: string[]
  /** In a turn that may write. A sandbox adds its temporary directory and its caches. */
  writable: string[]
  /** Never written, even under a writable path. */
  locked: string[]
  /** The links by which locked paths are reached, where a command could replace them but not move their directory. */
  links: string[]
  /** The names of the variables that commands do not get. */
  withheld: string[]
  hosts: string[]
  /** Ports of this machine's loopback. */
  ports: number[]
  /** The prefixes of commands that run outside the sandbox. */
  commands: string[]
}

/** What a policy is made from. */
export interface Site {
  workspace: Workspace
  /** The environment as it would be with no sandbox. */
  env: Record<string, string>
  /** The variables that settings give by name, which are passed whatever they hold. */
  passed: string[]
  grants: Grant[]
  /** Bullpen's own files, which no grant opens. */
  own: { secretPaths: string[]; lockedPaths: string[]; homeRoot?: string | undefined }
}

/** What harnesses and shells read from the directory that they start in, and run outside any sandbox. */
const SETTINGS = [
  ...['.claude', '.mcp.json', '.codex', '.agents', '.gemini', '.opencode'],
  ...['.copilot', '.github/hooks', '.github/extensions', '.github/copilot', '.github/mcp.json'],
  ...['.github/lsp.json', '.github/agents'],
  ...['.bashrc', '.bash_profile', '.profile', '.zshrc', '.zprofile', '.gitconfig', '.gitmodules', '.ripgreprc'],
  ...['.vscode', '.idea', '.aws'],
]
/** What the person's own tools run unasked in their checkout. */
const OF_THEIR_TOOLS = ['.husky', '.envrc']
/** What else the person's shells and programs run from their home directory. */
const OF_A_HOME = ['.zshenv', '.zlogin', '.bash_login', '.config', '.config/git/config', '.local', 'bin', 'Library']

/** Settings give these for the harness's sake, so only a grant passes them on to commands. */
const SIGNS_A_HARNESS_IN = /^(ANTHROPIC|CLAUDE_CODE|OPENAI|CODEX|COPILOT|GEMINI|OPENCODE|AWS_BEARER)_/

export function policyFor(site: Site): Policy {
  const { workspace, env, passed, grants, own } = site
  const { root, git } = workspace
  const home = realPath(homeOf(env))
  const granted = (kind: 'read' | 'write') => valuesOf(grants, kind).map((path) => realPath(withHome(path, home)))
  const writable = [...new Set([root, ...(git?.private ? [git.private] : []), ...granted('write')])]

  const secrets = secretsOf(env, home)
  const records = secrets.records.map(realPath)
  const secret = [...secrets.paths, ...gitConfigsWithCredentials(workspace)].map(realPath)
  const opened = [root, ...granted('read'), ...granted('write')]
  const hidden = [...secret, ...records].flatMap((path) => less(path, opened))

  const named = Object.entries(env).flatMap(([name, value]) => (isSecretVariable(name, value) ? name : []))
  const given = [...passed.filter((name) => !SIGNS_A_HARNESS_IN.test(name)), ...valuesOf(grants, 'variable')]
  const isGiven = (name: string) => given.includes(name) && !isCredentialVariable(name)
  return {
    root,
    hidden: outermost([...hidden, ...own.secretPaths.map(realPath)]),
    records,
    writable,
    ...locksOn(lockedFor(site, home, writable), root, writable),
    withheld: [...new Set([...named, ...secrets.variables])].filter((name) => !isGiven(name)),
    hosts: valuesOf(grants, 'host'),
    ports: valuesOf(grants, 'port').map(Number),
    commands: valuesOf(grants, 'command'),
  }
}

/** Changes when the grants or the user's secrets do, and costs a fraction of `policyFor`. It does not follow links. */
export function policyStamp({ workspace, env, grants }: Site): string {
  const home = realPath(homeOf(env))
  const opened = [workspace.root, ...valuesOf(grants, 'read'), ...valuesOf(grants, 'write')].map((path) =>
    withHome(path, home),
  )
  const { paths, variables } = secretsOf(env, home)
  const hidden = paths.flatMap((path) => less(path, opened))
  return JSON.stringify([grants, hidden, variables, gitConfigsWithCredentials(workspace)])
}

/** What of a hidden path stays hidden. Not every sandbox can open a path under a hidden one, so its neighbours are named. */
function less(path: string, opened: string[]): string[] {
  if (opened.includes(path)) return []
  const holdsOne = opened.some((one) => isWithin(path, one))
  return holdsOne ? entriesIn(path, (entry) => !entry.isSymbolicLink()).flatMap((entry) => less(entry, opened)) : [path]
}

function lockedFor({ workspace, env, own }: Site, home: string, writable: string[]): string[] {
  const { project, root, cwd, git, nested } = workspace
  const isReached = (path: string) => isWithinAny(writable, realPath(path))
  const settings = [
    ...directoriesDown(root, cwd).flatMap((directory) => [
      ...under(directory, SETTINGS),
      ...opencodeSettings(directory, env),
    ]),
    ...(git?.private ? [] : [...under(root, OF_THEIR_TOOLS), ...(git?.hooks ?? []), ...nested]),
    // The workspace can be the home itself, or the repository of dot files that it links to.
    ...under(home, [...SETTINGS, ...OF_A_HOME]).filter(isReached),
  ]
  const neverGranted = [
    // Any of these can be a link into the workspace.
    ...[root, project].flatMap((top) =>
      under(join(top, '.bullpen'), ['', 'config.yaml', 'config.local.yaml', 'roles']),
    ),
    ...(git ? [join(root, '.git'), git.common] : []),
    ...own.lockedPaths,
    ...(own.homeRoot && isReached(own.homeRoot) ? [own.homeRoot] : []),
  ]
  return [...settings.filter((path) => !writable.includes(realPath(path))), ...neverGranted]
}

function locksOn(paths: string[], root: string, writable: string[]): Pick<Policy, 'locked' | 'links'> {
  const replaced = replacedLinks().filter(({ link }) => isWithinAny(writable, link))
  const all = [...paths, ...replaced.map(({ original }) => original)]
  // A sandbox cannot open what lies under a locked path.
  const targets = all.map(realPath).filter((path) => !isWithin(path, root))
  const reached = [...all.flatMap((path) => linksOnTheWay(path)), ...replaced.map(({ link }) => link)]
  const links = [...new Set(reached)].filter((link) => isWithinAny(writable, link))
  // Only a directory above a locked path is kept from being moved. So any other that has such a link is given one.
  const movable = links.map(dirname).filter((one) => ![...writable, ...targets].some((path) => isWithin(one, path)))
  const locked = outermost([...targets, ...movable.map((one) => join(one, '.bullpen'))])
  return { locked, links: links.filter((link) => !locked.some((path) => link.startsWith(`${path}/`))) }
}

/** Their stand-ins show in a person's `git status`, so missing ones are locked only for someone who uses OpenCode. */
function opencodeSettings(directory: string, env: Site['env']): string[] {
  const data = join(env.XDG_DATA_HOME || join(homeOf(env), '.local/share'), 'opencode')
  const isUsed = existsSync(data) || which.sync('opencode', { path: env.PATH ?? '', nothrow: true })
  const paths = STOOD_IN_BY_FILES.map((name) => join(directory, name))
  return paths.filter((path) => isUsed || (existsSync(path) && !isStandIn(path)))
}

function outermost(paths: string[]): string[] {
  const all = [...new Set(paths)]
  return all.filter((path) => !all.some((other) => path.startsWith(`${other}/`)))
}

/** The locked paths that a sandbox has to be told of. The others are outside everything writable. */
export function lockedWithin({ locked, writable, hidden }: Policy): string[] {
  return locked.filter((path) => isWithinAny(writable, path) && !isWithinAny(hidden, path))
}

/** The writable directories above a locked or hidden path. Moving one would leave that path's name free, or its file open. */
export function pinnedIn({ locked, writable, hidden }: Policy): string[] {
  const above = (path: string) =>
    writable.flatMap((top) => (path.startsWith(`${top}/`) ? directoriesDown(top, dirname(path)).slice(1) : []))
  return [...new Set([...locked, ...hidden].flatMap(above))]
}

/** Whether a session that began under one policy can go on under the other. Hosts, ports and commands change live. */
export function isSameSandbox(a: Policy, b: Policy): boolean {
  const fixed = ({ hidden, records, writable, locked, links, withheld }: Policy) =>
    JSON.stringify([hidden.filter((path) => !records.includes(path)), writable, locked, links, withheld])
  return fixed(a) === fixed(b)
}
