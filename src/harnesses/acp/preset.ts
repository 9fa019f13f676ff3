import type { Rights } from '../../protocol/core/fields.ts'
import type { Usage } from '../../protocol/core/usage.ts'
import type { SessionOptions } from '../harness.ts'
import type { Action } from '../judge.ts'
import type { ShellShim } from '../shell-shim.ts'
import type { Call } from './calls.ts'
import type { ShellGuard } from './shell-guard.ts'

/** What we know about one ACP agent beyond the protocol. */
export interface Preset {
  title: string
  program: string
  args: string[]
  installCommand: string
  /** What to do when it asks for a sign-in. */
  signIn: string
  /** The arguments with which its program lets a person sign in. */
  signInArgs: string[]
  /** Whether `prepare` hands it the session's skills. */
  takesSkills?: boolean
  /** Whether the contract suite runs against it. */
  tested: boolean
  testedVersions?: string[]
  /** It opens a session even when signed out, so that a trial session would show nothing. */
  opensSignedOut?: boolean
  /** It takes the model from its command line. */
  modelOption?: string
  /** The prompt that makes it summarise its history. */
  compactCommand?: string
  /** A variable that it sets for the model's commands, and for nothing else. */
  commandVariable?: string
  /** Makes it ask us about whatever we have to decide. */
  prepare?(options: SessionOptions): Promise<Preparation>
  /** What a call would do, where its own way of putting that differs from the protocol's. */
  actionOf?(call: Call, teamServer: string): Action | undefined
  /** Whether a command that it reports as completed has failed. */
  hasFailed?(call: Call): boolean
  /** What to do about one of its errors. */
  hintFor?(message: string): string | undefined
}

export interface Preparation {
  args?: string[]
  env?: Record<string, string>
  /** The mode for each kind of turn. */
  modes?: Record<Rights, string>
  /** A mode that it must be able to enter for the session to be of use. */
  trialMode?: string
  /** The shell that it was given, which runs commands in the sandbox. */
  shim?: ShellShim | undefined
  /** Whether the running agent has really taken that shell. Its settings, or what starts it, can name another. */
  usesShim?(pid: number): Promise<boolean>
  /** Its shell where there is no sandbox. */
  guard?: ShellGuard | undefined
  /** Whether it asks about this because a rule of the user's says so. */
  userAsks?(action: Action): boolean
  sideChannel?: SideChannel
  /** Called once its process has ended, or has failed to start. */
  cleanUp?(): void
  /** Called once the session is open, or has failed to open. */
  afterOpening?(): void
}

/** A way to learn from an agent what it does not say over ACP. */
export interface SideChannel {
  /** All that the session has used so far. */
  totals(sessionId: string): Promise<{ usage: Usage; model: string | null } | undefined>
  /** The rate limit that it is sitting out, if any. */
  rateLimit(sessionId: string): Promise<{ message: string; untilMs: number } | undefined>
}
