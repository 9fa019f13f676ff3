import type { PermissionRequest, Prompt, SessionEvent, Verdict } from '../harnesses/harness.ts'
import type { Rights } from '../protocol/core/fields.ts'
import type { Outcome } from '../protocol/core/operations/hosts.ts'

/** An interactive harness, seen from outside: we neither own its turns nor touch its keyboard. */
export interface Terminal {
  harness: 'claude' | 'codex'
  /** Whether it is open, with no turn running. */
  readonly idle: boolean
  /** Undefined until it is open. It changes when the person starts afresh. */
  readonly sessionId: string | undefined
  /** The ways to wake it, best first. */
  routes: Route[]
  /** Set while the session is on the team. */
  team: TeamSide | undefined
  /** Whether a command that a turn left running may still be. */
  hasBackgroundWork(): Promise<boolean>
  /** Puts words into the running turn. It reports `received` once the model has them. */
  steer(prompt: Prompt): void
  /** Ends the running turn, at the latest before its next tool call. */
  interrupt(): void
}

export interface Route {
  /** As in "no receipt from the inbox socket". */
  name: string
  /** Resolving proves nothing: only the receipt does. */
  deliver(text: string, rights: Rights): Promise<void>
}

/** What a terminal tells the team, and asks of it. */
export interface TeamSide {
  /** For the model: who it is on the team, and how to answer. */
  readonly instructions: string
  /** Those of the running turn. */
  readonly rights: Rights
  /** It has opened, or has a new or compacted context. */
  onSession(): void
  /** The model is being given this prompt. False means that it is a late copy of a wake, to be dropped. */
  onPrompt(text: string): boolean
  /** The harness began a turn that nobody asked for. */
  onSelfStarted(): void
  /** A step of the turn, or what it has spent. */
  onEvent(event: SessionEvent): void
  /** It is `interrupted` only by `interrupt`. When a person stops a turn, that is complete. */
  onTurnEnded(outcome: Outcome): void
  /** Gives the team's answer, or undefined to leave it to the terminal. Aborting withdraws the request. */
  ask(request: Omit<PermissionRequest, 'requestId'>, answeredHere: AbortSignal): Promise<Verdict | undefined>
}
