import type { Check, ForgeName } from '../protocol/features/forges/forge.ts'
import type { Settings } from '../protocol/settings.ts'
import type { Env } from '../workspace/exec/exec.ts'
import type { Forge } from './forge.ts'
import type { Repository } from './git.ts'

/** What a forge registers. Its code is loaded only when a project first uses it. */
export interface ForgeKind {
  name: ForgeName
  /** Its name for people. */
  title: string
  /** Whether its repositories are on a server, under OWNER/NAME. */
  hosted: boolean
  pollSeconds(settings: Settings): number
  /** What `bullpen init` writes into a project's settings for it. */
  template: string
  /** Whether a git remote on this host is surely one of its own. */
  isAt?(host: string): boolean
  /** What to do if an unknown host is a server of its kind. `repo` is given if the project does not name it yet. */
  selfHostedAdvice?(repo: string | undefined): string
  /** Called once on each machine, so whatever it keeps is shared by all projects there. */
  load(machine: ForgeMachine): Promise<OpenForge>
}

export interface ForgeMachine {
  settings: Settings
  env: Env
  /** Bullpen's own files that no agent may read. */
  secretPaths: string[]
  now(): number
  /** For a forge that runs no checks itself. */
  localCi(repository: Repository): LocalCi
}

/** Starts the checks on a commit unless they are running, and gives `record` their results unless they are stopped. */
export type LocalCi = (commit: string, record: (checks: Check[]) => Promise<void>) => void

/** `repository` is the project's directory: the clone, or the directory that holds it. */
export type OpenForge = (project: { repository: Repository; settings: Settings; warnings: string[] }) => Forge
