import { isTemporary } from '../../client/client.ts'
import type { Forge } from '../../forges/forge.ts'
import { RateLimited } from '../../forges/rules.ts'
import { aborted, pause } from '../../lib/signals.ts'
import type { MilestoneSetup } from '../../protocol/features/milestones/milestone.ts'
import type { MilestoneNames } from '../../protocol/features/milestones/names.ts'
import type { Settings } from '../../protocol/settings.ts'
import type { Machine } from '../../runner/machine/machine.ts'
import { fetchedRef } from '../../workspace/change/footing.ts'
import { git } from '../../workspace/git/git.ts'
import type { Link } from '../engine/link.ts'
import { retryWaitSeconds, stepLimitsOf } from '../engine/step.ts'
import { forgesOf } from '../forges/index.ts'
import type { IssueState, MilestoneState } from './state.ts'

/** What a milestone's effects have to work with. */
export interface Context {
  setup: MilestoneSetup
  names: MilestoneNames
  machine: Machine
  link: Link
  /** There is one lead, with one session. */
  lead: Queue
  /** Git's locks on a repository's refs and worktrees fail rather than wait. */
  repository: Queue
  /** Since when CI has been waited for, by commit. It outlasts an effect, which any news starts afresh. */
  waitingSinceMs: Map<string, number>
}

/** One effect being carried out. */
export interface Job extends Context {
  key: string
  state: MilestoneState
  signal: AbortSignal
}

export interface IssueJob extends Job {
  issue: IssueState
}

/** Runs work one piece at a time. A piece that is aborted while it waits never starts. */
export class Queue {
  #last: Promise<unknown> = Promise.resolve()

  run<T>(signal: AbortSignal, work: () => Promise<T>): Promise<T> {
    const before = this.#last
    const done = Promise.race([before, aborted(signal)]).then(() => {
      signal.throwIfAborted()
      return work()
    })
    this.#last = Promise.allSettled([before, done]).then(() => undefined)
    return done
  }
}

export const settingsOf = ({ machine, setup }: Context): Settings => machine.project(setup.root).settings

export function forgeOf({ machine, setup }: Context): Promise<Forge> {
  return forgesOf(machine).open(setup.root, { repo: setup.repo, backlog: setup.backlog ?? undefined })
}

/** Uses the forge, and waits out its rate limits and, for a time, its outages. */
export async function onForge<T>(job: Job, use: (forge: Forge) => Promise<T>): Promise<T> {
  const { signal } = job
  let leftMs = settingsOf(job).milestoneOutageMinutes * 60_000
  for (let retry = 1; ; retry++) {
    try {
      return await use(await forgeOf(job))
    } catch (error) {
      if (!isTemporary(error) || leftMs <= 0) throw error
      const backOffMs = retryWaitSeconds(retry, stepLimitsOf(settingsOf(job))) * 1000
      if (!(error instanceof RateLimited)) leftMs -= backOffMs
      await pause(error instanceof RateLimited ? Math.max(error.retryAtMs - Date.now(), backOffMs) : backOffMs, signal)
      signal.throwIfAborted()
    }
  }
}

/** The forge's newest commit of a branch. */
export function tipOf(job: Job, branch: string): Promise<string> {
  const { repo, base, checkout } = job.setup
  const fetch = async (forge: Forge) => {
    const tip = await forge.fetch(branch)
    if (repo && branch === base) await git(checkout, 'update-ref', '--create-reflog', fetchedRef(base), tip)
    return tip
  }
  return onForge(job, (forge) => job.repository.run(job.signal, () => fetch(forge)))
}

export function branchOf({ names, issue }: Pick<IssueJob, 'names' | 'issue'>): string {
  return issue.workspace?.branch ?? names.branch(issue.number)
}

/** What an earlier stage has put into the state. */
export function known<T>(value: T | null): T {
  if (value === null) throw new Error('The issue has not got so far.')
  return value
}
