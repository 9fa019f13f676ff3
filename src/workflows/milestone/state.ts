import type { LineNote, Obstacle, Pull } from '../../forges/forge.ts'
import type { ReviewVerdict } from '../../forges/rules.ts'
import type { Setback } from '../../protocol/features/changes/change.ts'
import type { Remark } from '../../protocol/features/forges/forge.ts'
import type {
  IssueText,
  MilestoneBlocker,
  MilestoneSettings,
  MilestoneSetup,
} from '../../protocol/features/milestones/milestone.ts'
import type { WatchEvent } from '../../protocol/features/watches/watch.ts'
import type { FollowUp, Proposal } from './answers.ts'

export type { Setback }

/** A commit, and the id of its patch. What 0.1.0 stored has no such id. */
export interface Version {
  head: string
  patchId?: string | undefined
}

/** How an issue stands on the forge. One that is `absent` is no longer in the milestone there. */
export type Listing = 'open' | 'closed' | 'absent'

export type Stage =
  /** It was added after the plan was approved, and a person is asked whether it is wanted. */
  | { at: 'admit' }
  | { at: 'queued' }
  | { at: 'setup' }
  | { at: 'plan' | 'implement'; setback: Setback | null }
  | { at: 'plan-review' }
  /** The evidence gate. What passes it is committed. */
  | { at: 'check' }
  /** What would be committed seems to hold a secret, which only a person can pass. */
  | { at: 'secret'; found: string[] }
  | { at: 'publish' }
  /** Reads the pull request until its CI has a result. Every way to a merge leads through here. */
  | { at: 'look' }
  | { at: 'review' }
  | { at: 'verdict'; approved: boolean; text: string; lines?: LineNote[] | undefined }
  | { at: 'ready' }
  | { at: 'approval' }
  /** `undecided` is set while the forge works out whether it can be merged. A wait that `isLong` holds no turn. */
  | { at: 'merge'; by: string; isQueued?: boolean; undecided?: { sinceMs: number; isLong: boolean } | undefined }
  /** Brings a commit into the worktree: the base's newest, or one that someone else pushed. */
  | { at: 'update'; commit: string }
  | { at: 'escalate'; trouble: Setback; next: Stage }
  /** With `watching`, news of the pull request may settle it as well as a person; with `ci`, so may its checks. */
  | { at: 'help'; trouble: Setback; next: Stage; watching: 'pull' | 'ci' | null }
  /** Clears up after an issue that is merged, or that is dropped for a reason. */
  | { at: 'leave'; dropped: string | null; commit?: string }
  | { at: 'merged' }
  | { at: 'dropped'; reason: string }

export interface IssueState extends Pick<IssueText, 'number' | 'dependsOn'> {
  stage: Stage
  /** Counts the stages entered. Effects, steps, approvals and comments are known by it. */
  serial: number
  hasSlot: boolean
  taskId: string | null
  /** Whether its worker makes a plan, and has that judged, before the work. */
  needsPlan: boolean
  /** Of its text, and how it stood, when the forge was last read. */
  digest: string
  listing: Listing
  /** Whether a person has yet to say if the work goes on, now that it is closed or absent. */
  isInDoubt: boolean
  /** Since when CI on a commit, and a forge that cannot be reached, have been waited for. */
  ciSince: { head: string; atMs: number; isUndecided?: boolean } | null
  outageSinceMs: number | null
  /** Whether an empty commit has been pushed, to have the forge look at the pull request again. */
  isNudged?: boolean
  /** Why it has gone back to its worker, each time. */
  setbacks: string[]
  /** The concerns about secrets that a person has passed. */
  passedSecrets?: string[]
  /** What the lead wants its agents to know. */
  note: string
  workspace: { root: string; cwd: string; branch?: string } | null
  plan: string
  summary: string
  /** The worker's account of the whole change: that of its first round, and then of each later one. */
  description: string
  commitMessage?: string
  /** Whether the worker wants all its commits made into one, with that message. */
  rewords?: boolean
  /** Whether the forge has yet to be given it. */
  isSummaryNew: boolean
  /** What the lead and people have advised, and what people have said on the forge. */
  advice: string[]
  remarks: string[]
  /** The ids of the remarks that were taken in from the pull request, each of which can come by two ways. */
  heard: string[]
  /** Whether a remark on the pull request has yet to reach the worker. */
  isAsked: boolean
  /** Setbacks since the work last got on, and whether the lead has had its say on them. */
  rounds: number
  isEscalated: boolean
  /** The last commit that passed the gate, and the commit of the base that it is a change to. */
  gated: (Version & { since: string; concerns: string[]; isUnverified?: boolean }) | null
  /** A commit whose changes are in the worktree, and which the next commit has as a parent. */
  merging: string | null
  /** What the forge's branch is known to hold. */
  pushed: string | null
  /** The branch was made again without commits that the base has dropped, so its next push replaces that. */
  isRebuilt?: boolean
  pull: { number: number; url: string | null } | null
  isReady: boolean
  /** The reviewer's approval and the person's. Each counts for that patch alone. */
  reviewed: (Version & { text: string }) | null
  approved: (Version & { by: string }) | null
}

export type Phase =
  { at: 'propose' | 'approve' | 'record' | 'work' | 'summarise' } | { at: 'close'; followUps: FollowUp[] }

export type Halt = { detail: string } & (
  | { status: 'paused' | 'completed' | 'stopped' }
  | { status: 'blocked'; by: MilestoneBlocker }
)

export interface MilestoneState {
  settings: MilestoneSettings
  base: string
  phase: Phase
  serial: number
  /** Set from when it is told to stop until it goes on. */
  halt: (Halt & { isReached: boolean }) | null
  /** The lead's account of its plan. */
  strategy: string
  /** What people have said of the whole milestone. */
  told: string[]
  /** In the order of the plan. */
  issues: IssueState[]
  /** Whether it follows the forge's list of issues. One that was approved as a fixed list does not. */
  followsForge?: boolean
  /** It is one issue, which the lead neither plans nor sums up. */
  isSingle?: boolean
  /** Whether merges go to the landing queue, which takes them together. On a hosted forge they take turns. */
  landsTogether?: boolean
  /** The issue whose turn it is to take in the base, wait for CI and merge. */
  merger: number | null
  /** What the lead said at the end, and the titles of the issues that it filed. */
  closing?: { summary: string; followUps: string[] }
  /** Whether an approval is open that no longer stands. */
  hasStale: boolean
}

export interface Answer {
  type: 'answered'
  /** Null if the request was cancelled. */
  allowed: boolean | null
  by: string
  words: string
}

/** What `land`, `revise` and `changes drop` say to an issue. */
export type OwnersWord = { by: string } & (
  | { type: 'land'; patchId: string }
  | { type: 'revise'; text: string }
  | { type: 'drop' }
)

export type IssueEvent =
  | Answer
  | ({ type: 'set-up' } & Pick<IssueState, 'workspace' | 'pull' | 'pushed'>)
  | { type: 'admitted'; answer: Answer; taskId: string | null }
  | ({ type: 'waiting' } & Partial<Pick<IssueState, 'ciSince' | 'outageSinceMs'>>)
  | { type: 'planned'; plan: string }
  | { type: 'judged'; approved: boolean; text: string; lines?: LineNote[] }
  | { type: 'worked'; summary: string; commitMessage?: string; rewords?: boolean; isDone: boolean }
  | { type: 'gated'; gated: NonNullable<IssueState['gated']>; words: string; isRebuilt?: boolean }
  | { type: 'gate-shut'; setback: Setback }
  | { type: 'secret'; found: string[] }
  | { type: 'published'; pull: NonNullable<IssueState['pull']> }
  /** `bring` is the commit to bring in, if it conflicts or someone else has pushed. */
  | { type: 'looked'; pull: Pull; verdict: ReviewVerdict; bring: string | null }
  /** Its worktree no longer has what passed the gate: a person has worked there. */
  | { type: 'edited' }
  | OwnersWord
  /** The wait for the forge's word on it has run out. */
  | { type: 'overdue'; pull: Pull; minutes: number }
  /** What people have written that the dispatcher has yet to bring. */
  | { type: 'remarked'; remarks: Remark[] }
  | { type: 'posted' }
  | { type: 'readied'; warnings: string[] }
  | { type: 'merged'; commit?: string }
  | { type: 'refused'; obstacle: Obstacle; explanation: string; bring: string | null }
  | { type: 'undecided'; sinceMs: number; isLong: boolean }
  | { type: 'nudged'; commit: string }
  | { type: 'updated'; conflicts: string[]; isRebuilt?: boolean }
  | { type: 'advised'; needsPerson: boolean; text: string }
  | { type: 'left'; words: string }
  | { type: 'failed'; error: string }

/** How the forge's list differs from the milestone's. The text of what is added or edited is in the hub by then. */
export interface Survey {
  type: 'surveyed'
  added: Pick<IssueText, 'number' | 'dependsOn' | 'digest'>[]
  /** An edit by someone without write access is not taken. */
  edited: (Pick<IssueText, 'number' | 'dependsOn' | 'digest'> & { isTaken: boolean })[]
  listed: { number: number; listing: Listing }[]
  /** What people should know of issues that cannot be taken up. */
  words: string[]
}

export type MilestoneEvent =
  | Survey
  | Answer
  | { type: 'issue'; number: number; event: IssueEvent }
  | { type: 'word'; root: string; word: OwnersWord }
  | { type: 'watch'; of: 'issue' | 'pr'; number: number; event: WatchEvent }
  | { type: 'proposed'; proposal: Proposal }
  | { type: 'recorded'; tasks: Record<number, string> }
  | { type: 'summarised'; summary?: string; followUps: FollowUp[] }
  | { type: 'closed'; words: string }
  | { type: 'withdrawn' }
  /** `merged` are the issues that turned out to be merged as it stopped for good. */
  | { type: 'halted'; merged: number[]; words: string }
  | { type: 'spent'; words: string }
  | { type: 'failed'; error: string }
  | { type: 'told'; words: string }
  | { type: 'pause' | 'stop'; by: string }
  | { type: 'resume'; settings: MilestoneSettings }

export type Effect = { key: string } & (
  | { do: 'issue'; issue: IssueState }
  | { do: 'phase' | 'stay-awake' | 'survey' }
  | { do: 'halt'; halt: Halt }
  | { do: 'withdraw'; keep: string[] }
)

export function initialState(setup: Pick<MilestoneSetup, 'settings' | 'base' | 'issues' | 'single'>): MilestoneState {
  const { settings, base, single } = setup
  const alone = (issue: IssueText): IssueState => ({
    ...unbegun(issue),
    needsPlan: single?.needsPlan ?? true,
    // No plan is approved, so a stranger's text is shown to a person here.
    stage: { at: issue.trusted ? 'queued' : 'admit' },
  })
  return {
    ...{ settings, base, phase: { at: single ? 'record' : 'propose' }, serial: 0, halt: null, strategy: '', told: [] },
    ...{ issues: setup.issues.map(single ? alone : unbegun), merger: null, hasStale: false },
    ...{ followsForge: true, isSingle: single !== undefined },
  }
}

/** Fills in what a state of release 0.1.0 lacks. There the lead judged a plan too, once the reviewer had accepted it. */
export function restored(state: MilestoneState): MilestoneState {
  const present = (stage: Stage): Stage => {
    if ('next' in stage) return { ...stage, next: present(stage.next) }
    return (stage.at as string) === 'plan-lead' ? { at: 'implement', setback: null } : stage
  }
  const issues = state.issues.map((issue) => {
    const isMoved = (issue.stage.at as string) === 'plan-lead'
    return {
      ...unbegun(issue),
      ...issue,
      description: issue.description ?? issue.summary,
      stage: present(issue.stage),
      serial: issue.serial + Number(isMoved),
    }
  })
  return { ...state, issues }
}

export function unbegun({
  number,
  dependsOn,
  digest = '',
}: Pick<IssueText, 'number' | 'dependsOn'> & { digest?: string }): IssueState {
  return {
    ...{ number, dependsOn, stage: { at: 'queued' }, serial: 0, hasSlot: false, taskId: null, note: '' },
    ...{ needsPlan: true, digest, listing: 'open', isInDoubt: false, ciSince: null, outageSinceMs: null, setbacks: [] },
    ...{
      workspace: null,
      plan: '',
      summary: '',
      description: '',
      isSummaryNew: false,
      advice: [],
      remarks: [],
      heard: [],
    },
    ...{ isAsked: false, rounds: 0, isEscalated: false, gated: null, merging: null, pushed: null, pull: null },
    ...{ isReady: false, reviewed: null, approved: null },
  }
}
