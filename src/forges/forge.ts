import type { BullpenError } from '../protocol/core/errors.ts'
import type { Check, Ci, ForgeName, Remark } from '../protocol/features/forges/forge.ts'

export interface Item {
  kind: 'issue' | 'pr'
  number: number
}

interface Described {
  number: number
  title: string
  url: string | null
  labels: string[]
  /** Changes whenever its remarks may have, so that they need not be read otherwise. */
  stamp: string
}

export interface Issue extends Described {
  body: string
  state: 'open' | 'closed'
}

export interface PlannedIssue extends Issue {
  /** Issues of the same repository, which may be closed or outside the milestone. */
  dependsOn: number[]
  /** Whether its author has write access. If not, its title and body are outside text. */
  trusted: boolean
}

/** Something that is not taken into a milestone. One that is `unclear` may have been meant for it. */
export interface LeftOut {
  title: string
  reason: string
  unclear: boolean
}

export interface MilestoneIssues {
  /** Open and closed, in order. */
  issues: PlannedIssue[]
  /** Those outside it that they depend on, as far as they can be read. */
  others: Issue[]
  leftOut: LeftOut[]
}

export interface Pull extends Described {
  state: 'open' | 'closed' | 'merged'
  draft: boolean
  branch: string
  base: string
  head: string
  /** Null while the forge is still working it out. */
  conflicts: boolean | null
  /** Always of `head`. */
  ci: Ci
  /** The issues of the same repository that merging it closes. */
  closes: number[]
  mergeCommit: string | null
}

export interface NewPull {
  branch: string
  base: string
  title: string
  body: string
  /** Null if its issue is not the forge's own. */
  closes: number | null
}

/** A repeat with the same key, on the same item, posts nothing. */
export interface Note {
  key: string
  /** The member that says it, since everyone may share one login. */
  by: string
  text: string
}

export interface LineNote {
  path: string
  line: number
  /** `old` is a line that the change removes. */
  side: 'old' | 'new'
  text: string
}

export interface Verdict extends Note {
  commit: string
  /** Null for a review that only comments. */
  approved: boolean | null
  /** A forge that cannot show one on its line shows it with the text. */
  lines?: LineNote[]
}

export interface NewIssue {
  key: string
  title: string
  body: string
  milestone?: string | undefined
}

export interface MergeRequest {
  /** The commit that was approved. Nothing else is merged. */
  head: string
  /** The branch that it is meant for. A pull request that has been pointed elsewhere is refused. */
  base: string
  /** Recorded in the merge commit. */
  approvedBy: string
  /** What its commits say, for a squash to keep. */
  messages?: string
  /** Whether an earlier try has put it into the forge's merge queue. It is not put there again. */
  wasQueued?: boolean
  /** How a forge that is the repository itself moves the base: through the landing queue. */
  land(as: { message: string; merge: boolean }): Promise<MergeResult>
}

/**
 * `protected` is the branch's rules on a hosted forge, and `behind` is settled by merging the base in.
 * `queued` means that the forge's merge queue has it, and `dequeued` that the queue has given it back.
 * `undecided` means that the forge has yet to work out whether it can be merged.
 * `checkout` is the user's uncommitted work, on the local forge.
 */
export type Obstacle =
  | 'closed'
  | 'moved'
  | 'base'
  | 'draft'
  | 'conflict'
  | 'ci'
  | 'behind'
  | 'protected'
  | 'queued'
  | 'dequeued'
  | 'undecided'
  | 'checkout'

export type Refusal = { merged: false; obstacle: Obstacle; explanation: string }
export type MergeResult = { merged: true; commit: string } | Refusal

export interface Labelling extends Pick<Issue, 'number' | 'title' | 'body' | 'url'> {
  id: string
  /** Whether whoever gave the label has write access. */
  trusted: boolean
}

export interface Opened {
  number: number
  title: string
  author: string
  url: string | null
  trusted: boolean
  own: boolean
}

export interface Commit {
  id: string
  subject: string
  author: string
}

/**
 * Where issues and pull requests live. Every method is safe to repeat after a crash at any point.
 * Failures are `BullpenError`s; `unreachable`, `unavailable` and `rate_limited` (a `RateLimited`) pass with time.
 */
export interface Forge {
  readonly kind: ForgeName
  /** OWNER/NAME, or null for the local forge. */
  readonly repo: string | null
  /** The file of issues, on a forge that keeps them in one. */
  readonly backlog: string | null

  /** The repository on this machine, from which worktrees are made. */
  checkout(): Promise<string>
  baseBranch(): Promise<string>
  /** Throws if no pull request could get into that branch, and gives warnings of what may hold one up. */
  preflight(base: string): Promise<string[]>
  /** Brings the forge's newest commit of a branch into the checkout's objects, and gives its id. No file changes. */
  fetch(branch: string): Promise<string>
  /** Publishes a commit. It must descend from what the branch has, unless that is exactly `replacing`. */
  push(branch: string, commit: string, replacing?: string): Promise<void>

  /** With `peek`, a forge that numbers issues as it first reads them stores nothing. */
  milestone(name: string, options?: { peek?: boolean }): Promise<MilestoneIssues>
  /** One issue, as if it were a milestone. */
  issue(number: number): Promise<MilestoneIssues>
  /** In the order asked for. One that cannot be read does not stop the others. */
  issues(numbers: number[]): Promise<(Issue | BullpenError)[]>
  fileIssue(issue: NewIssue): Promise<{ number: number; url: string | null }>
  /** For a source of issues that shows which are being worked on. */
  beginIssue?(number: number): Promise<void>
  /** A merge into any but the default branch closes nothing on GitHub, so call this after every merge. */
  closeIssue(number: number): Promise<void>

  pulls(numbers: number[]): Promise<(Pull | BullpenError)[]>
  /** The branch's open pull request, or else its latest. */
  findPull(branch: string): Promise<Pull | null>
  /** Gives the branch's open pull request, or the one that ended at its present head, or else opens a draft. */
  openPull(pull: NewPull): Promise<Pull>
  /** Takes it out of draft, and asks the configured approvers to review. Gives those who could not be asked, and why. */
  markReady(number: number): Promise<{ warnings: string[] }>
  /** The same checks, with what the forge knows of why they failed. That costs requests, so it is asked apart. */
  explain?(failed: Check[]): Promise<Check[]>
  /** Takes it out of the forge's merge queue. */
  unqueue?(number: number): Promise<void>
  /** Merges only `head`, and only when it is ready and its CI is not red or pending. */
  merge(number: number, request: MergeRequest): Promise<MergeResult>

  /** Comments and reviews, oldest first. */
  remarks(item: Item): Promise<Remark[]>
  comment(item: Item, note: Note): Promise<void>
  /** Records an agent's review of one commit. It never counts as a person's approval. */
  verdict(number: number, verdict: Verdict): Promise<void>

  /** What was opened after a number, oldest first. With null it gives only `latest`, the number to go on from. */
  opened(kind: Item['kind'], after: number | null): Promise<{ latest: number; items: Opened[] }>
  /** Each time since then that an open issue, which still has this label, was given it. */
  labelled?(label: string, since: string): Promise<Labelling[]>
  ciOfBranch?(branch: string): Promise<{ head: string; ci: Ci }>
  /** A branch's tip, and the commits since `after` that touch `path`, oldest first. */
  commits(branch: string, path: string | null, after: string | null): Promise<{ tip: string; commits: Commit[] }>
}
