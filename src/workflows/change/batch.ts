import { oneLine } from '../../lib/text.ts'
import { explain } from '../../protocol/core/errors.ts'
import type { ChangeCheck, PlacedCheck, Setback } from '../../protocol/features/changes/change.ts'
import type { Use } from '../../runner/worktrees/index.ts'
import { advance } from '../../workspace/change/advance.ts'
import { suspectsIn } from '../../workspace/change/clashes.ts'
import { earlierLanding, noteLanding } from '../../workspace/change/journal.ts'
import { beforeMergeRef } from '../../workspace/change/take-in.ts'
import { askGit, commitAt } from '../../workspace/git/git.ts'
import { setBase } from '../../workspace/worktree/base.ts'
import { type Candidate, commitFor, type Landing, type Stacked, stack } from './candidate.ts'
import { distinct, Judge, projectChecks, type Verdict } from './gate.ts'
import { setback } from './setback.ts'

export interface Waiting extends Candidate {
  /** Null if it was withdrawn. */
  settle(landing: Landing | null): void
}

interface Link {
  candidate: Waiting
  commit: string
  tree: string
}

/** With `isChecked`, the checks passed, and it was the base that could not be moved. */
type Obstacle = Exclude<Verdict, { colour: 'green' }> & { isChecked?: boolean }

/** Lands all that is green together. What is red is halved until one candidate has failed twice. */
export class Batch {
  readonly #base: string
  readonly #left: () => Waiting[]
  readonly #use: Use
  readonly #judge: Judge
  readonly #redTrees = new Set<string>()
  /** Those of the candidates that have landed, which a later one must not break. */
  #named: PlacedCheck[] = []

  constructor(base: string, left: () => Waiting[]) {
    this.#base = base
    this.#left = left
    this.#use = together(left().map(({ use }) => use))
    this.#judge = new Judge(this.#use)
  }

  async land(): Promise<void> {
    // A culprit is known to be among this many at the front.
    let redCount = 0
    while (this.#left().length > 0) {
      const tip = await commitAt(this.#use.origin, `refs/heads/${this.#base}`)
      if (!tip) throw new Error(`The branch ${this.#base} is gone. Name another with \`bullpen land --base\`.`)
      const chain = await this.#chain(tip, redCount > 0 ? Math.max(1, Math.floor(redCount / 2)) : Infinity)
      const last = chain.at(-1)
      if (!last) continue
      const verdict = await this.#verdict(tip, chain, last)
      const result = verdict.colour === 'green' ? await this.#advance(tip, chain, verdict) : verdict
      if (result === 'landed') redCount = Math.max(0, redCount - chain.length)
      else if (result !== 'overtaken') redCount = (await this.#blame(tip, chain, last, result)) ? 0 : chain.length
    }
  }

  /** Only a candidate that is put straight on the base is judged here. Any other may fit once those before it have gone. */
  async #chain(tip: string, most: number): Promise<Link[]> {
    const chain: Link[] = []
    for (const candidate of this.#left()) {
      if (chain.length >= most) break
      if (await this.#isOver(candidate, tip)) continue
      const stacked = await stack(candidate, chain.at(-1)?.commit ?? tip)
      if (stacked.fit === 'stacked') chain.push({ candidate, ...stacked })
      else if (chain.length === 0) await this.#turnAway(candidate, tip, stacked)
    }
    return chain
  }

  async #isOver(candidate: Waiting, tip: string): Promise<boolean> {
    const earlier = await earlierLanding(this.#use.origin, candidate.branch, candidate.head, tip)
    if (earlier) await this.#landed(candidate, earlier.commit, { ...earlier, words: '' })
    else if (candidate.use.signal.aborted) candidate.settle(null)
    return !this.#left().includes(candidate)
  }

  async #turnAway(candidate: Waiting, tip: string, misfit: Exclude<Stacked, { fit: 'stacked' }>): Promise<void> {
    if (misfit.fit === 'conflict') {
      const files = oneLine(misfit.files.join(', '), 300)
      return this.#refuse(candidate, tip, setback(`it conflicts with ${this.#base} in ${files}`, ''), true)
    }
    if (misfit.fit === 'empty')
      return this.#landed(candidate, tip, { verified: false, words: `${this.#base} had all of it already.` })
    candidate.settle({
      type: 'held',
      hasLapsed: true,
      reason: `${this.#base} has moved, so the patch is no longer the one that was approved. Look at it again.`,
    })
  }

  async #verdict(tip: string, chain: Link[], { commit }: Link): Promise<Verdict> {
    const usual = await Promise.all(chain.map(({ candidate }) => projectChecks(candidate.use, tip)))
    const named = chain.flatMap(({ candidate }) => candidate.named)
    return this.#judge.verdict(commit, tip, distinct([...usual.flat(), ...this.#named]), named)
  }

  /** With `overtaken`, the base has moved or a candidate has been withdrawn, and the chain has to be made again. */
  async #advance(
    tip: string,
    chain: Link[],
    verdict: Verdict & { colour: 'green' },
  ): Promise<'landed' | 'overtaken' | Obstacle> {
    const { origin } = this.#use
    const signed: Link[] = []
    try {
      for (const { candidate, tree } of chain) {
        const commit = await commitFor(candidate, signed.at(-1)?.commit ?? tip, tree)
        await noteLanding(origin, candidate.branch, { head: candidate.head, commit, verified: verdict.verified })
        signed.push({ candidate, tree, commit })
      }
      if (!(await allWanted(chain))) return 'overtaken'
      if (!(await advance(origin, this.#base, tip, (signed.at(-1) as Link).commit))) return 'overtaken'
    } catch (error) {
      return { colour: 'unknown', reason: explain(error), isChecked: true }
    }
    for (const { candidate, commit } of signed) await this.#landed(candidate, commit, verdict)
    return 'landed'
  }

  /** True if it has settled a candidate. A red one is given a second run, so that a flaky check convicts nobody. */
  async #blame(tip: string, chain: Link[], { candidate, tree }: Link, verdict: Obstacle): Promise<boolean> {
    const isConfirmed = this.#redTrees.has(tree)
    if (verdict.colour === 'red') this.#redTrees.add(tree)
    if (chain.length > 1 || (verdict.colour === 'red' && !isConfirmed)) return false
    if (verdict.colour === 'unknown')
      candidate.settle({ type: 'held', reason: verdict.reason, isChecked: verdict.isChecked, checks: verdict.checks })
    if (verdict.colour === 'red') {
      const { reason, details } = verdict.setback
      await this.#refuse(
        candidate,
        tip,
        { reason: `on top of ${this.#base}, ${reason}`, details },
        false,
        verdict.checks,
      )
    }
    return true
  }

  async #refuse(
    candidate: Waiting,
    tip: string,
    why: Setback,
    conflicts: boolean,
    checks?: ChangeCheck[],
  ): Promise<void> {
    const suspects = await suspectsIn(this.#use.origin, { ...candidate, tip }, `${why.reason}\n${why.details}`)
    candidate.settle({ type: 'refused', setback: why, conflicts, suspects, checks })
  }

  /** From here on, only what comes after its head is the branch's own work. */
  async #landed(
    candidate: Waiting,
    commit: string,
    { verified, words, checks }: { verified: boolean; words: string; checks?: ChangeCheck[] },
  ): Promise<void> {
    await setBase(this.#use.origin, candidate.branch, { name: this.#base, since: candidate.head })
    await askGit(this.#use.origin, 'update-ref', '-d', beforeMergeRef(candidate.branch))
    this.#named = [...this.#named, ...candidate.named]
    candidate.settle({
      type: 'landed',
      base: this.#base,
      commit,
      verified,
      checks,
      words: `It is ${commit.slice(0, 7)} on ${this.#base}. ${words}`.trim(),
    })
  }
}

/** A person may have sent one back, or dropped it, while the checks ran. */
async function allWanted(chain: Link[]): Promise<boolean> {
  for (const { candidate } of chain) {
    if (!candidate.use.signal.aborted && (await candidate.isWanted?.()) !== false) continue
    candidate.settle(null)
    return false
  }
  return true
}

/** The checks of a batch run on the strictest terms of any in it, and stop once none of them is wanted. */
function together(uses: Use[]): Use {
  const stopping = new AbortController()
  const stopIfUnwanted = () => uses.every(({ signal }) => signal.aborted) && stopping.abort()
  for (const { signal } of uses) signal.addEventListener('abort', stopIfUnwanted, { once: true })
  const strictest = uses.find(({ permissions }) => permissions !== 'full') ?? (uses[0] as Use)
  return { ...strictest, workflow: undefined, signal: stopping.signal }
}
