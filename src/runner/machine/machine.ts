import { resolve } from 'node:path'
import type { Client } from '../../client/client.ts'
import type { Log } from '../../lib/log.ts'
import type { Memories } from '../../memory/memories.ts'
import type { Settings } from '../../protocol/settings.ts'
import type { Skills } from '../../skills/skills.ts'
import type { Processes } from '../../workspace/exec/processes.ts'
import type { SandboxOptions } from '../../workspace/sandbox/sandbox.ts'
import type { Grants } from './grants.ts'
import type { Project } from './project.ts'
import type { Prompts } from './prompts.ts'

/** The memories and skills on a machine. */
export interface Libraries {
  memories: Memories
  skills: Skills
}

/** What a runner is given: its machine, and the way to its hub. */
export interface Machine extends Libraries {
  settings: Settings
  env: Record<string, string | undefined>
  processes: Processes
  /** The directory for compactions and clearings that wait for a turn to end. */
  scheduled: string
  prompts: Prompts
  log: Log
  /** Where harnesses on this machine reach the hub. */
  hubUrl: string
  connect(token: string): Client
  /** Read afresh each time. A file that has gone bad keeps its last good reading, unless it is asked for `strictly`. */
  project(cwd: string, options?: { strictly: boolean }): Project
  /** Bullpen's own files that agents must not read, and those that they must not change. */
  secretPaths: string[]
  lockedPaths: string[]
  homeRoot: string
  /** The directory for the results of checks that have passed. No sandboxed command can write there. */
  passes: string
  sandboxDirectories: SandboxOptions['directories']
  grants: Grants
}

/** Bullpen's own files, for work in a project. The runner loads the project's watch sources into its own process. */
export function ownFiles({ secretPaths, lockedPaths, homeRoot }: Machine, { root, settings }: Project) {
  const modules = Object.values(settings.watchSources).map((path) => resolve(root, path))
  return { homeRoot, secretPaths, lockedPaths: [...lockedPaths, ...modules] }
}
