import type { Setback } from '../../protocol/features/changes/change.ts'
import type { CheckResult, Evidence } from '../../protocol/features/runs/evidence.ts'
import {
  type Blocker,
  type Revision,
  RunProgress,
  type RunSettings,
  type SupervisorDecision,
  type WorkerHandoff,
} from '../../protocol/features/runs/run.ts'
import type { Admission } from '../change/gate.ts'
import type { Sample } from './stall.ts'

export type Workspace = NonNullable<RunProgress['workspace']>

/** An extra worker, and the plan step that it has for one turn. */
export interface Lane {
  /** From 2: the worker itself is the first. */
  number: number
  step: string
  result?: { handoff: WorkerHandoff; tree: string } | { error: string }
}

export interface Turn {
  /** Read-only: it makes the plan. */
  planning: boolean
  /** The ids of people's messages that it is given. */
  told: string[]
  lanes: Lane[]
}

/** Where a run has got to. It keeps its stage while it is stopped, and goes on from there. */
export type Stage =
  /** With `afresh`, its work has landed, and what is left of its worktree has to go first. */
  | { at: 'open'; afresh?: boolean }
  | { at: 'baseline' }
  /** The next turn has not been set up. */
  | { at: 'between' }
  /** The lanes' worktrees are being brought level with the workspace. */
  | ({ at: 'fork' } & Turn)
  /** `base` is the tree that the lanes started from. */
  | ({ at: 'work'; base: string | null; handoff: WorkerHandoff | null } & Turn)
  | { at: 'merge'; base: string; lanes: Lane[] }
  /** Apart from the merge, since merging again into its own conflict markers would give something else. */
  | { at: 'bring'; from: string; to: string; lanes: Lane[]; conflicts: string[] }
  | { at: 'check' }
  | { at: 'review' }
  /** The gate is open. The agents are stopped, and the tree is looked at once more. */
  | { at: 'confirm' }

/** A person's checkout, as a run that works in place last knew it. */
export interface Seen {
  tree: string
  branch: string | null
  head: string | null
  stashes: number
}

/** What its tree left out when the run began: a digest of the work in each repository inside it, and the time. */
export interface Unseen {
  nested: Record<string, string>
  sinceMs: number
  /** The ignored files of local settings, such as `.env`. */
  settings?: string[]
  /** When the checks have run since. What was written then is theirs. */
  checked?: { fromMs: number; untilMs: number }[]
}

/** What had happened there since. `lost` is work that was taken away and not brought back. */
export interface Look {
  seen: Seen
  startTree: string
  theirs: string[]
  mixed: string[]
  lost: string[]
}

export type Halt =
  | { status: 'blocked'; by: Blocker; detail: string }
  | { status: 'completed' | 'interrupted' | 'cancelled'; detail: string }

export interface RunState extends RunProgress {
  settings: RunSettings
  stage: Stage
  /** Set while it is on its way to a stop. */
  halt: Halt | null
  /** Changes whenever something has to be done afresh. Effects are known by it. */
  serial: number
  /** The same for the worker's step alone. */
  round: number
  /** What the next turn is for. */
  next: { kind: 'plan' | 'work' | 'repair'; instruction: string | null; obstacles: string[] }
  /** The ids of people's messages that no turn has been given. */
  unheard: string[]
  /** The ids of the change requests that it has had. */
  requests: string[]
  /** Set from when a completed run is taken up again until its worker has had a turn. */
  reopened: 'revised' | 'landed' | null
  /** In a worktree, the tree of the last commit that it took from its base. */
  baseTree: string | null
  /** In a worktree, what the commit hooks made of the work that was checked last. */
  admission: Admission | null
  /** The checks that could not start. A person who resumes the run with these wants it to go on all the same. */
  unstartable: string[]
  seen: Seen | null
  unseen?: Unseen
  /** The tree whose checks passed only with edited dependencies. A person who resumes the run accepts that. */
  doubted?: string | undefined
  /** In place, the checkout is looked at before the stage's own effects start. */
  mustLook: boolean
  /** The worker may have written since `seen`. */
  inTurn: boolean
  /** The files of its work that it has blocked for, when someone took them away. */
  taken: string[]
  /** It went on without some of those. */
  hasLostWork: boolean
  /** Files that the checks are known to write each time. */
  checksWrite: string[]
  /** Times in a row that someone changed files while the checks ran. */
  overtaken: number
  samples: Sample[]
  /** Approvals in a row after which the tree turned out to have changed. */
  staleReviews: number
  /** Turns running in which an extra lane failed, and the turn after which lanes are on again. */
  laneErrors: number
  lanesOffUntil: number
  /** Which limit of the budget has been reached, if one has. */
  spent: string | null
}

export type RunEvent =
  | { type: 'opened'; workspace: Workspace; warnings: string[]; baseTree?: string | undefined; conflicts?: string[] }
  | { type: 'baselined'; tree: string; checks: CheckResult[]; changed: string[]; seen?: Seen; unseen?: Unseen }
  | ({ type: 'looked' } & Look)
  | { type: 'disturbed'; detail: string; taken: string[] }
  /** Someone changed `paths` during the checks. `tree` is the checkout without that. */
  | { type: 'overtaken'; tree: string; paths: string[] }
  | { type: 'forked'; base: string }
  | { type: 'fork-failed'; error: string }
  | { type: 'worked'; handoff: WorkerHandoff; spent: string | null }
  | { type: 'lane-ended'; number: number; result: NonNullable<Lane['result']>; spent: string | null }
  | { type: 'merged'; from: string; to: string; conflicts: string[] }
  | { type: 'brought' }
  /** With `isUnsure`, it is not known who wrote the unstable files. */
  | {
      type: 'checked'
      evidence: Evidence
      checksWrite?: string[]
      isUnsure?: boolean
      admission?: Admission | null
      unseen?: Unseen
    }
  | { type: 'reviewed'; decision: SupervisorDecision; spent: string | null }
  /** `changed` is what differs from the tree that was checked. */
  | { type: 'confirmed'; changed: string[] }
  /** In place, the checks do not pass with a fresh install. */
  | { type: 'doubted'; detail: string }
  /** The tree that was checked cannot be handed over as a change. */
  | { type: 'refused'; setback: Setback }
  | { type: 'stopped'; note: string | null; look?: Look | undefined }
  | { type: 'failed'; error: string }
  | { type: 'spent'; words: string }
  | { type: 'message'; id: string }
  | { type: 'resume'; settings: RunSettings }
  | ({ type: 'revise' } & Revision)
  | { type: 'interrupt' | 'cancel'; by: string }

export type RunEffect = { key: string } & (
  | { do: Exclude<Stage['at'], 'between'> | 'look' }
  | { do: 'lane'; lane: Lane }
  | { do: 'stop'; halt: Halt }
)

export function initialState(settings: RunSettings): RunState {
  return {
    ...RunProgress.parse({}),
    settings,
    stage: { at: 'open' },
    halt: null,
    serial: 0,
    round: 0,
    next: { kind: settings.worker.mode === 'plan' ? 'plan' : 'work', instruction: null, obstacles: [] },
    unheard: [],
    requests: [],
    reopened: null,
    baseTree: null,
    admission: null,
    unstartable: [],
    seen: null,
    mustLook: false,
    inTurn: false,
    taken: [],
    hasLostWork: false,
    checksWrite: [],
    overtaken: 0,
    samples: [],
    staleReviews: 0,
    laneErrors: 0,
    lanesOffUntil: 0,
    spent: null,
  }
}
