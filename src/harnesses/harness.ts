import type { AgentSpec, McpServer } from '../protocol/core/agent.ts'
import type { Permissions, Rights } from '../protocol/core/fields.ts'
import type { Grant } from '../protocol/core/grant.ts'
import type { PlanUse, Usage } from '../protocol/core/usage.ts'
import type { Question } from '../protocol/features/approvals/approval.ts'
import type { Settings } from '../protocol/settings.ts'
import type { Processes } from '../workspace/exec/processes.ts'
import type { Sandbox } from '../workspace/sandbox/sandbox.ts'

/** An agent program, behind the little that Bullpen needs of it. */
export interface Harness {
  /** Its name for people. */
  title: string
  installCommand: string
  /** Finds its program on a machine. */
  locate(search: Search): Located
  /** Whether it can hold the model to `outputSchema`. Others have to be asked for the shape in the prompt. */
  structuredOutput?: boolean
  /** Whether that schema may have a property which is not required. */
  optionalOutput?: boolean
  /** Whether it can offer the skills in `skillsRoot` in its own way. Others have to be told of them in a prompt. */
  takesSkills(agent: Program): boolean
  /** The command, word by word, with which a person signs in to it from a terminal. */
  signInCommand(agent: Program): string[] | undefined
  /** As the program itself gives it. */
  version(launch: Launch): Promise<string | undefined>
  /** The releases that the tests have run, each as MAJOR.MINOR. */
  testedVersions?(agent: Program): string[]
  /** Fails, saying what to do, if it is signed out or cannot honour the options. Gives how it is signed in, if it can tell. */
  check(launch: Launch): Promise<string | undefined>
  /** The project's files, from its top, of which something is passed over until it is trusted. */
  ignoredFiles?(launch: Launch): string[]
  open(options: SessionOptions): Promise<Session>
}

export interface Search {
  settings: Settings
  path: string | undefined
  /** What a relative path in a setting is relative to. */
  root: string
  acpCommand?: string | undefined
}

/** The path of a program, or why there is none. */
export type Located = string | { message: string; hint: string }

export interface Launch
  extends Pick<AgentSpec, 'cwd' | 'acpCommand' | 'model' | 'effort' | 'permissionMode' | 'cacheTtl' | 'args'> {
  program: string
  env: Record<string, string>
  processes: Processes
  /** Harnesses sit out a rate limit with no word to anyone. A longer wait than this fails the turn, with `quota`. */
  retryPatienceSeconds?: number
  /** Whether an owner wants an API key in `env` to pay even where a subscription could. */
  keyMayPay?: boolean
  /** Whether the person has trusted the project. If not, the harness must run nothing that the project's files name. */
  trusted: boolean
  /** The top of the person's checkout, which is what they trusted. By default, that of `cwd`. */
  project?: string | undefined
}

export type Program = Pick<Launch, 'program' | 'acpCommand'>

export interface SessionOptions extends Launch {
  /** The session to continue. If the harness no longer has it, a new one begins. */
  resume?: string | undefined
  /** Added to the harness's own system prompt. */
  instructions: string
  /** What a compaction that the harness starts by itself should keep, where it can be told. */
  keepOnCompaction?: string | undefined
  permissions: Permissions
  /** The team's tools: always offered to the model, and never asked about. */
  teamServer: { name: string; url: string; token: string }
  mcpServers?: Record<string, McpServer> | undefined
  /** Where its commands run. Absent on a machine where no sandbox works. */
  sandbox?: Sandbox | undefined
  /** What the model needs to know in order to work in that, and how it asks to leave where its shell tool has no way. */
  sandboxGuide?: { inside: string; leaving: string } | undefined
  /** An owner's consent to work with no sandbox: these commands then need no approval wherever edits need none. */
  unsandboxed?: { checks: string[] } | undefined
  /** Files and directories that the agent must neither read nor change, where the harness can see to that. */
  secretPaths: string[]
  /** The same, for those that it may read. */
  lockedPaths: string[]
  /** The model is offered no tool at all, the team's included. Where a harness cannot hide them, each is refused. */
  toolless?: boolean | undefined
  /** Takes the cheapest model that the harness offers, and `model` only where it offers no choice. */
  thrifty?: boolean | undefined
  /** The JSON Schema of every turn's final text. It is not checked here. */
  outputSchema?: Record<string, unknown> | undefined
  /** A directory of this session's own, in which `skills/NAME/SKILL.md` are the skills to offer natively. */
  skillsRoot?: string | undefined
  onEvent(event: SessionEvent): void
}

export interface Prompt {
  /** A UUID, never used twice: a harness may drop a repeat. */
  id: string
  text: string
  /** A harness that takes no pictures passes them over. The text names their files. */
  pictures?: Picture[] | undefined
}

export interface Picture {
  /** Such as `image/png`. */
  type: string
  base64: string
}

/** One conversation with a harness. Nothing here throws once it is open: failures arrive as events. */
export interface Session {
  id: string
  pid: number
  resumed: boolean
  /** Who pays, in words such as "an API key in ANTHROPIC_API_KEY". */
  signIn?: string | undefined
  /** False if the harness could not continue this session in another process. */
  resumable?: boolean
  /** Whether each of its commands waits for `sandbox.entered`, so that a turn can start before its sandbox is ready. */
  awaitsSandbox?: boolean
  /** Starts a turn. Call it only while none is running. */
  start(prompt: Prompt, rights: Rights): void
  /** Adds to the running turn. With no `received` by the turn's end, the model has not seen it and will not. */
  steer?(prompt: Prompt): void
  /** Ends the running turn as `interrupted`, with its commands and whatever was steered into it. The session lives on. */
  interrupt?(): void
  /** Summarises the history by the harness's own mechanism, between turns. It emits only `compacted` and `usage`. */
  compact?(keep?: string): Promise<void>
  /** How full the context is, as far as the harness says. It costs no model call. */
  contextUsage?(): Promise<{ tokens: number; windowTokens: number | null } | undefined>
  /** Whether a command that an earlier turn left running still is. Closing the session would end it. */
  hasBackgroundWork?(): Promise<boolean>
  /** Answers a `permission-asked`. The model is told the reason for a refusal. */
  answer(requestId: string, verdict: Verdict): void
  /** Ends the process and all that it started. No event follows. */
  close(): Promise<void>
}

/** For questions, `answers` holds each one's chosen labels or free text. A `remark` is for sessions with no `steer`. */
export type Verdict =
  { allow: true; answers?: string[][] | undefined; remark?: string | undefined } | { allow: false; reason: string }

export interface PermissionRequest {
  requestId: string
  tool: string
  summary: string
  /** The whole command, diff or input. */
  detail: string
  /** The files, if editing them is all that the call would do. */
  paths?: string[] | undefined
  /** Set when the harness asks questions rather than permission. */
  questions?: Question[] | undefined
  /** What would let the project's agents do the like without asking. */
  grants?: Grant[] | undefined
  root?: string | undefined
}

export type TurnOutcome =
  | { kind: 'completed'; text: string }
  | {
      kind: 'failed'
      error: string
      /** Set if the provider refused for a rate or usage limit. With `model`, the limit is on models of that name alone. */
      quota?: { resetsAtMs: number | null; model?: string | undefined } | undefined
      /** Set if no turn can work until an owner has seen to the account. */
      account?: { fault: string; cure: string } | undefined
      isContextFull?: boolean | undefined
      isOverloaded?: boolean | undefined
    }
  | { kind: 'interrupted' }

export type SessionEvent =
  /** The prompt is in the model's context. */
  | { type: 'received'; promptId: string }
  /** The harness began a turn that nobody asked for, say because a background command finished. */
  | { type: 'self-started' }
  | { type: 'text'; text: string }
  /** `input` is all of the call's arguments as text, `edits` the absolute paths of the files that it changes, and `diff` how. */
  | {
      type: 'tool-call'
      tool: string
      summary: string
      callId?: string
      input?: string
      edits?: string[] | undefined
      diff?: string | undefined
    }
  | { type: 'tool-result'; text: string; failed: boolean; callId?: string }
  /** What was spent since the last such event. All of a turn's come before its end. */
  | { type: 'usage'; usage: Usage; model: string | null }
  /** A model call of a turn that is going on. The next `usage` includes it, unless the process dies first. */
  | { type: 'usage-so-far'; usage: Usage; model: string | null }
  /** How much of the subscription is used. */
  | { type: 'plan'; plan: PlanUse }
  /** The model loaded one of the skills in `skillsRoot`. */
  | { type: 'skill-used'; name: string }
  | ({ type: 'permission-asked' } & PermissionRequest)
  | { type: 'permission-withdrawn'; requestId: string }
  /** The harness refused a tool call by its own rules, without asking anyone. */
  | { type: 'denied'; summary: string; reason: string }
  /** Earlier context was summarised or dropped. */
  | { type: 'compacted' }
  /** With `more`, prompts that came too late for this answer are still to be taken in, and another end will follow. */
  | { type: 'turn-ended'; outcome: TurnOutcome; more: boolean }
  | { type: 'exited'; reason: string }

export const READ_ONLY_REASON =
  'This turn is read-only. You can read files and run commands that change nothing. Say what you would change.'
