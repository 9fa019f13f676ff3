import type { AgentSpec } from '../../protocol/core/agent.ts'

/** An agent program that `/harness` can choose. */
export interface Program {
  name: string
  title: string
  installed: boolean
  installCommand: string
  /** What `agents.spawn` takes to start it. */
  spec: Pick<AgentSpec, 'harness' | 'acpCommand'>
  /** Where its model can come from, besides its own default. */
  providers: readonly string[]
  /** Its own command for signing in, if it has one. */
  signIn: string[] | undefined
}

export interface HarnessChoice {
  program: Program
  provider: string | undefined
  model: string | undefined
}

/** What the UI needs of the machine that it runs on. The command hands it in; all else goes through the hub. */
export interface Machine {
  /** The project that the UI was opened in. */
  root: string
  colours: boolean
  bell: boolean
  /** Shows a desktop notification, if the settings allow one. */
  notify(title: string, body: string): void
  programs(): Program[]
  /** Makes it the default of new agents and runs, and says where it was saved and what overrides it. */
  choose(choice: HarnessChoice): string
  /** Needs the terminal to itself. */
  signIn(program: Program): Promise<void>
  /** What `bullpen doctor` prints. */
  doctor(fix: boolean): Promise<string>
  changelog(): string
  /** The file at a path as it was typed or dropped, if there is one. */
  file(path: string): Promise<File> | undefined
  /** The address of a new report, filled in with these words and the versions in use. */
  feedbackUrl(words: string): string
  /** Says whether a browser could be started. */
  open(url: string): Promise<boolean>
}
