import type { Launch, Picture, Session, SessionEvent } from '../../harnesses/harness.ts'
import type { AgentSpec } from '../../protocol/core/agent.ts'
import type { Rights } from '../../protocol/core/fields.ts'
import type { HubEvent } from '../../protocol/events.ts'
import type { HostCall } from '../../protocol/hosting.ts'
import type { Libraries, Machine } from '../machine/machine.ts'
import type { Project } from '../machine/project.ts'
import type { ActivityFeed } from './activity-feed.ts'
import type { BriefingContext } from './briefing.ts'
import type { HubCall } from './hub-call.ts'

/** A feature's part in the runner. At each point the core runs the hooks of all features, in the order of their list. */
export interface RunnerFeature {
  /** Hooks into any session, headless or in a terminal, before its harness starts. */
  session?(agent: AgentContext): SessionHooks | undefined
  /** Runs before an agent's harness starts. If it fails, a headless session does not open. */
  beforeLaunch?(agent: LaunchContext, launch: Launch): Promise<void>
  /** Hooks into the session of an agent that Bullpen has started, headless or in a terminal, once that is open. */
  watchedSession?(agent: WatchedContext): SessionHooks | SessionHooks[]
  /** Hooks into a headless session, once that is open. */
  headlessSession?(agent: HeadlessContext): SessionHooks | SessionHooks[]
  calls?: HostCallHandlers
  /** Calls about a session's own files, which a terminal answers as well as a runner. */
  sessionCalls?: HostCallHandlers<AgentContext['machine']>
  /** Work of the runner's own. It runs at the start, after each heartbeat and at these events. `hub` calls as the runner. */
  job?: { events: HubEvent['type'][]; run(hub: HubCall, hostId: string): Promise<void>; stop(): Promise<void> }
}

export type HostCallHandlers<On = Machine> = {
  [Kind in HostCall['kind']]?: (call: Extract<HostCall, { kind: Kind }>, machine: On) => Promise<unknown>
}

/** What a feature does for one session. All but `onOpened` and `close` run in the agent's queue, so a wake waits for them. */
export interface SessionHooks {
  /** A directory of skills for the harness to offer. */
  readonly skillsRoot?: string | undefined
  /** A headless session has opened. */
  onOpened?(session: Pick<Session, 'id' | 'resumed'>): void
  /** Gives a section of a briefing. */
  section?(context: BriefingContext): Promise<string | undefined>
  /** Gives the pictures that go with a briefing, after its sections. */
  pictures?(context: BriefingContext): Promise<Picture[]>
  onTurnStarted?(turnId: string): void
  /** The harness has begun that turn by itself, so there is no briefing. */
  onSelfStarted?(turnId: string, rights: Rights): void
  /** A briefing is being handed over as the prompt of this id. What this gives goes at its end. */
  onPrompt?(promptId: string, context: BriefingContext): string | undefined
  /** The whole text of a prompt that the session has been given. */
  onHanded?(text: string): void
  /** Sees each event as it comes, outside the queue. For what must happen before the harness takes its next step. */
  glimpse?(event: SessionEvent): void
  /** Sees each event before the wake loop does. A failure here never costs the agent its turn. */
  observe?(event: SessionEvent, session: AgentSession): void | Promise<void>
  /** The hub may have news for the running turn. False keeps more messages from joining it. */
  poll?(session: AgentSession): Promise<boolean>
  close?(): Promise<void>
}

/** What a harness's headless session and a terminal have in common. */
export interface AgentSession extends Pick<Session, 'start' | 'steer' | 'answer' | 'awaitsSandbox'> {
  /** Gives a `permission-asked` no answer, because the person at the terminal can. */
  leaveToPerson?(requestId: string): void
}

export interface AgentContext {
  machine: Libraries & Pick<Machine, 'settings' | 'log' | 'homeRoot'>
  memberId: string
  spec: AgentSpec
  /** Calls as the agent. */
  hub: HubCall
  isTerminal: boolean
  /** Whether the harness itself tells the model of the skills in `skillsRoot`. */
  takesSkills: boolean
}

export interface LaunchContext extends AgentContext {
  machine: Machine
  project: Project
  name: string
}

export interface WatchedContext extends LaunchContext {
  session: Pick<Session, 'steer'>
  activity: ActivityFeed
  /** The id of the running turn. */
  turnId(): string | undefined
  /** Stops the running turn. A headless harness that cannot or will not is stopped by force. */
  interrupt(): void
  /** Runs a job in the agent's queue. */
  enqueue(job: () => Promise<unknown>): void
}

export interface HeadlessContext extends WatchedContext {
  session: Session
  /** What its sandbox hides. */
  secretPaths(): string[]
  /** Has the agent look for messages, as after a `poll` that held them back. */
  nudge(): void
}
