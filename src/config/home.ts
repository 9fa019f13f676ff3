import { chmodSync, mkdirSync } from 'node:fs'
import { homedir } from 'node:os'
import { dirname, join, resolve } from 'node:path'
import { checkoutAround } from '../lib/checkout.ts'
import { sha256 } from '../lib/sha256.ts'
import { BullpenError, explain } from '../protocol/core/errors.ts'
import { originOf, worktreeAround } from '../workspace/git/private/places.ts'

export type Env = Record<string, string | undefined>

/** Where everything lives under BULLPEN_HOME. A purge deletes these and nothing else. */
export function homePaths(env: Env) {
  const root = resolve((env.BULLPEN_HOME || '~/.bullpen').replace(/^~(?=\/|$)/, env.HOME || homedir()))
  return {
    root,
    settings: join(root, 'config.yaml'),
    trusted: join(root, 'trusted.json'),
    agents: join(root, 'agents.yaml'),
    agentHomes: join(root, 'agents'),
    replacedAgentHomes: join(root, 'agents.replaced'),
    skills: join(root, 'skills'),
    skillPreferences: join(root, 'skill-preferences.json'),
    skillUsage: join(root, 'skill-usage.json'),
    sessions: join(root, 'sessions'),
    drafts: join(root, 'drafts'),
    offered: join(root, 'offered'),
    roles: join(root, 'roles'),
    worktrees: join(root, 'worktrees'),
    caches: join(root, 'caches'),
    localCi: join(root, 'ci'),
    prompts: join(root, 'prompts'),
    ownerCredential: join(root, 'credentials', 'owner'),
    runnerCredential: join(root, 'credentials', 'runner'),
    variables: join(root, 'credentials', 'env'),
    store: join(root, 'store', 'bullpen.db'),
    launcher: join(root, 'bin', 'launch'),
    hubLog: join(root, 'logs', 'hub.log'),
    hubAddress: join(root, 'run', 'hub.json'),
    lastAddresses: join(root, 'run', 'last-addresses'),
    runnerLock: join(root, 'run', 'runner.lock'),
    processes: join(root, 'run', 'processes'),
    sandboxes: join(root, 'run', 'sandboxes'),
    workspaces: join(root, 'run', 'workspaces'),
    scheduled: join(root, 'run', 'scheduled'),
    passes: join(root, 'run', 'passes'),
  }
}

/** A socket's path is limited to 104 bytes on macOS. This leaves room for `PID/codex.sock`. */
const LONGEST_PATH_BYTES = 80

/** The private directory for terminals' sockets and files, each named after the process that it belongs to. */
export function terminalsDirectory({ root }: Home): string {
  const usual = join(root, 'run', 'terminals')
  if (Buffer.byteLength(usual) <= LONGEST_PATH_BYTES) return usual
  return join('/tmp', `bullpen-${sha256(root).slice(0, 16)}`)
}

export type Home = ReturnType<typeof homePaths>

/** What of the home an agent must not read, what it must not change, and where its sandbox keeps its files. */
export function guardedPaths(home: Home) {
  return {
    homeRoot: home.root,
    passes: home.passes,
    sandboxDirectories: { sandboxes: home.sandboxes, caches: home.caches },
    secretPaths: [
      ...[home.ownerCredential, home.store, home.hubLog].map((file) => dirname(file)),
      ...[home.settings, home.agents, home.agentHomes, home.replacedAgentHomes, home.drafts],
      terminalsDirectory(home),
    ],
    lockedPaths: [
      home.trusted,
      home.prompts,
      home.roles,
      home.skills,
      home.skillPreferences,
      dirname(home.launcher),
      dirname(home.processes),
    ],
  }
}

export function prepareHome(home: Home): void {
  const directories = [dirname(home.ownerCredential), dirname(home.store), dirname(home.hubLog), home.processes]
  try {
    // Codex can hide only what exists as it starts.
    for (const directory of [...directories, terminalsDirectory(home)])
      mkdirSync(directory, { recursive: true, mode: 0o700 })
    chmodSync(home.root, 0o700)
  } catch (error) {
    throw new BullpenError('invalid_settings', `Cannot use ${home.root} as BULLPEN_HOME: ${explain(error)}`)
  }
}

/** The top of the checkout that holds a directory, or the directory itself. */
export function checkoutRoot(directory: string): string {
  return checkoutAround(directory) ?? directory
}

/** The same, but a worktree of ours belongs to the checkout that it was made from. */
export function projectRoot(directory: string): string {
  const place = worktreeAround(directory)
  return place ? originOf(place) : checkoutRoot(directory)
}

/** A project's settings files, weakest first. In the user's home directory, `.bullpen/` is not a project's. */
export function projectFiles(home: Home, root: string): string[] {
  const directory = join(root, '.bullpen')
  return directory === home.root ? [] : [join(directory, 'config.yaml'), join(directory, 'config.local.yaml')]
}
