import { count, oneLine } from '../../lib/text.ts'
import { explain } from '../../protocol/core/errors.ts'
import type { PlacedCheck, Setback } from '../../protocol/features/changes/change.ts'
import { verdictOf } from '../../protocol/features/runs/check-wording.ts'
import type { CheckResult } from '../../protocol/features/runs/evidence.ts'
import { commandsFor, projectOf, type Use, withCleanCheckout } from '../../runner/worktrees/index.ts'
import type { Footing } from '../../workspace/change/footing.ts'
import { checksAt } from '../../workspace/checks/detect.ts'
import { withSignOff } from '../../workspace/commit/commit.ts'
import { runCommitHooks } from '../../workspace/commit/hooks.ts'
import { fieldsOf, git } from '../../workspace/git/git.ts'
import { checkoutOf } from '../../workspace/worktree/checkout.ts'
import { snapshot } from '../../workspace/worktree/trees.ts'
import { uncommittable } from '../../workspace/worktree/uncommittable.ts'
import { bullets, results } from '../engine/briefs.ts'
import { checkCommit } from './passes.ts'
import { setback } from './setback.ts'

// What every change has to pass, whoever wrote it.

/** The commit's message, or why there can be no commit. */
export type Admission = { message: string } | { setback: Setback }

/**
 * Finds whether a worktree's work can be committed as it is, and runs the project's commit hooks on it. They may rewrite
 * files, so this comes before the checks. They may rewrite the message too.
 */
export async function admit(
  use: Use,
  { root, since }: Pick<Footing, 'root' | 'since'>,
  message: string,
): Promise<Admission> {
  const [outside, marked] = await Promise.all([uncommittable(root), filesWithMarkers(root, since)])
  if (outside.length > 0) return { setback: setback('the commit cannot hold all of the work', bullets(outside)) }
  if (marked.length > 0)
    return {
      setback: setback(
        `conflict markers are left in ${oneLine(marked.join(', '), 200)}`,
        'Resolve the conflicts, and take the markers out.',
      ),
    }
  const hooks = await runCommitHooks({ root, since, run: commandsFor(use), message: await withSignOff(root, message) })
  if (hooks.passed) return { message: hooks.message }
  return {
    setback: setback(`a commit hook ${verdictOf(hooks.result)}`, results([{ ...hooks.result, tree: '' }], false)),
  }
}

/** Those of our own merges, which are labelled with a commit. Any other may be a test's data. */
async function filesWithMarkers(root: string, since: string): Promise<string[]> {
  const search = [
    '-c',
    'core.bigFileThreshold=4m',
    'diff-tree',
    '-r',
    '-z',
    '--name-only',
    '--diff-filter=M',
    '-G^<{7} [0-9a-f]{40}',
  ]
  return fieldsOf(await git(root, ...search, since, await snapshot(root)))
}

/** The project's checks, and those of the package that the work began in. The person's checkout says which, so no change can do away with one. */
export async function projectChecks(use: Use): Promise<PlacedCheck[]> {
  const { origin } = use
  const top = await checkoutOf(origin)
  const { checks } = projectOf(use).settings
  const found = [checksAt(top, top, checks), checksAt(top, origin, checks)]
  return distinct(found.flatMap(({ commands, directory }) => commands.map((command) => ({ command, directory }))))
}

const keyOf = ({ command, directory }: PlacedCheck) => `${directory}\0${command}`

export function distinct(checks: PlacedCheck[]): PlacedCheck[] {
  return [...new Map(checks.map((check) => [keyOf(check), check])).values()]
}

export type Verdict =
  | { colour: 'green'; verified: boolean; words: string }
  | { colour: 'red'; setback: Setback }
  /** Nothing can be said of the work, and its author cannot help that. */
  | { colour: 'unknown'; reason: string }

/** Says whether commits are fit to follow their base. It asks once how each base's own checks stand. */
export class Judge {
  readonly #use: Use
  readonly #failsOnBase = new Map<string, boolean>()

  constructor(use: Use) {
    this.#use = use
  }

  /** A commit has to pass what a person `named` for it, and each of the `usual` checks that passes on the base. */
  async verdict(commit: string, base: string, usual: PlacedCheck[], named: PlacedCheck[]): Promise<Verdict> {
    const checks = distinct([...named, ...usual])
    const ran = await checkCommit(this.#use, commit, checks).catch((error: unknown) => this.#notSetUp(error, base))
    if (!Array.isArray(ran)) return ran

    const failed: CheckResult[] = []
    const excused: string[] = []
    for (const [at, check] of checks.entries()) {
      const result = ran[at] as CheckResult
      if (result.exitCode === 0) continue
      const isNamed = named.some((one) => keyOf(one) === keyOf(check))
      if (!isNamed && (await this.#failsOn(base, check))) excused.push(`\`${oneLine(check.command, 200)}\``)
      else failed.push(result)
    }
    const [first] = failed
    if (!first) return green(checks.length - excused.length, excused)
    const what = `\`${oneLine(first.command, 200)}\``
    if (failed.every(({ stoppedFrom }) => stoppedFrom))
      return {
        colour: 'unknown',
        reason: `The sandbox did not let ${what} ${first.stoppedFrom?.join(' or ')}. \`bullpen grant add\` allows that.`,
      }
    return { colour: 'red', setback: setback(`${what} ${verdictOf(first)}`, results(failed, false)) }
  }

  /** Twice, since a chance failure of the base would excuse a real one. */
  async #failsOn(base: string, check: PlacedCheck): Promise<boolean> {
    const key = `${base}\0${keyOf(check)}`
    const fails = async () => (await checkCommit(this.#use, base, [check]))[0]?.exitCode !== 0
    const isRed = this.#failsOnBase.get(key) ?? ((await fails()) && (await fails()))
    this.#failsOnBase.set(key, isRed)
    return isRed
  }

  async #notSetUp(error: unknown, base: string): Promise<Verdict> {
    this.#use.signal.throwIfAborted()
    const isBaseFine = await withCleanCheckout(this.#use, base, async () => true).catch(() => false)
    if (isBaseFine) return { colour: 'red', setback: setback('a new checkout of it cannot be set up', explain(error)) }
    return { colour: 'unknown', reason: `The checks could not run. ${explain(error)}` }
  }
}

function green(passed: number, excused: string[]): Verdict {
  const failing = excused.length > 0 ? ` Failing on the base already: ${excused.join(', ')}.` : ''
  const words =
    passed > 0
      ? `${count(passed, 'check')} passed.`
      : `No check ${excused.length > 0 ? 'passed' : 'was found'}, so it is unverified.`
  return { colour: 'green', verified: passed > 0, words: words + failing }
}
