import { isTemporary } from '../../client/client.ts'
import type { Forge } from '../../forges/forge.ts'
import { chooseForge } from '../../forges/index.ts'
import { RateLimited } from '../../forges/rules.ts'
import { kept } from '../../lib/maps.ts'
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
  /** Git's locks on a repository's refs and worktrees fail rather than wait. All its milestones share this. */
  repository: Queue
  /** On a hosted forge, no other milestone's merge may come between a look at the base and a merge into it. */
  merges: Queue
  /** What surveys have told people already. */
  said: Set<string>
}

/** One effect being carried out. */
export interface Job extends Context {
  key: string
  state: MilestoneState
  signal: AbortSignal
  /** For an effect whose state keeps it: since when the forge has been out of reach, or null. */
  outageSinceMs?: number | null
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

const queues = new WeakMap<Machine, Map<string, Pick<Context, 'repository' | 'merges'>>>()

export function queuesOf(machine: Machine, checkout: string): Pick<Context, 'repository' | 'merges'> {
  const byCheckout = kept(queues, machine, () => new Map())
  return kept(byCheckout, checkout, () => ({ repository: new Queue(), merges: new Queue() }))
}

export const settingsOf = ({ machine, setup }: Context): Settings => machine.project(setup.root).settings

export function pollSecondsOf(context: Context): number {
  const settings = settingsOf(context)
  return chooseForge(settings, { repo: context.setup.repo }).pollSeconds(settings)
}

export function forgeOf({ machine, setup }: Context): Promise<Forge> {
  return forgesOf(machine).open(setup.root, { repo: setup.repo, backlog: setup.backlog ?? undefined })
}

/** Ends an effect so that the time is stored. The effect then starts again, and its wait outlasts a restart. */
export class OutageBegan extends Error {}

/** Uses the forge, and waits out its rate limits and, for a time, its outages. */
export async function onForge<T>(job: Job, use: (forge: Forge) => Promise<T>): Promise<T> {
  const { signal } = job
  const waitedMs = Date.now() - (job.outageSinceMs ?? Date.now())
  let leftMs = settingsOf(job).milestoneOutageMinutes * 60_000 - waitedMs
  for (let retry = 1; ; retry++) {
    try {
      return await use(await forgeOf(job))
    } catch (error) {
      // One failure is not enough even if the time is up: a machine that has just woken has no network yet.
      if (!isTemporary(error) || (leftMs <= 0 && retry > 1 && !(error instanceof RateLimited))) throw error
      if (job.outageSinceMs === null && !(error instanceof RateLimited)) throw new OutageBegan()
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
