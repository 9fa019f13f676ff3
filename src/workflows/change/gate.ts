import { kept } from '../../lib/maps.ts'
import { count, oneLine } from '../../lib/text.ts'
import { explain } from '../../protocol/core/errors.ts'
import { maskSecrets } from '../../protocol/core/secrets.ts'
import type { ChangeCheck, PlacedCheck, Setback } from '../../protocol/features/changes/change.ts'
import { verdictOf } from '../../protocol/features/runs/check-wording.ts'
import type { CheckResult } from '../../protocol/features/runs/evidence.ts'
import { commandsFor, projectOf, type Use, withCleanCheckout } from '../../runner/worktrees/index.ts'
import { directoryOf } from '../../runner/worktrees/use.ts'
import type { Footing } from '../../workspace/change/footing.ts'
import { checksInCommit, isStyleCheck } from '../../workspace/checks/detect.ts'
import { cannotStart } from '../../workspace/checks/start.ts'
import { withSignOff } from '../../workspace/commit/commit.ts'
import { runCommitHooks } from '../../workspace/commit/hooks.ts'
import { fieldsOf, git } from '../../workspace/git/git.ts'
import { exposedCopies } from '../../workspace/worktree/exposed.ts'
import { failuresOf, setUpOf } from '../../workspace/worktree/setup.ts'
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
  { root, since, base }: Pick<Footing, 'root' | 'since' | 'base'>,
  message: string,
): Promise<Admission> {
  const [outside, exposed, marked] = await Promise.all([
    uncommittable(root),
    exposedCopies(root, since),
    filesWithMarkers(root, since, base),
  ])
  if (exposed.length > 0) return { setback: setback("it would put a person's ignored file into git", bullets(exposed)) }
  if (outside.length > 0) return { setback: setback('the commit cannot hold all of the work', bullets(outside)) }
  if (marked.length > 0)
    return {
      setback: setback(
        `conflict markers are left in ${oneLine(marked.join(', '), 200)}`,
        'Resolve the conflicts, and take the markers out.',
      ),
    }
  const hooks = await runCommitHooks({
    root,
    since,
    run: commandsFor(use),
    message: await withSignOff(root, maskSecrets(message)),
  })
  if (hooks.passed) return { message: hooks.message }
  return {
    setback: setback(`a commit hook ${verdictOf(hooks.result)}`, results([{ ...hooks.result, tree: '' }], false)),
  }
}

/** Those of a merge or a rebase of the base, by their labels. Any other may be a test's data. */
async function filesWithMarkers(root: string, since: string, base: string | null): Promise<string[]> {
  const name = (base ?? 'HEAD').replace(/[.+$(){}|]/g, '\\$&')
  const marker = `^>{7} ([0-9a-f]{40}|[0-9a-f]{7,} \\(|(origin/)?${name}[[:space:]]*$)`
  const search = [
    '-c',
    'core.bigFileThreshold=4m',
    'diff-tree',
    '-r',
    '-z',
    '--name-only',
    '--diff-filter=M',
    `-G${marker}`,
  ]
  return fieldsOf(await git(root, ...search, since, await snapshot(root)))
}

/** The checks of the settings, or else those that the base has. No change can do away with one, nor can the branch that is checked out. */
export async function projectChecks(use: Use, base: string): Promise<PlacedCheck[]> {
  const { checks } = projectOf(use).settings
  const found = checks
    ? [{ commands: checks, directory: '' }]
    : await checksInCommit(use.origin, base, directoryOf(use))
  return distinct(found.flatMap(({ commands, directory }) => commands.map((command) => ({ command, directory }))))
}

const keyOf = ({ command, directory }: PlacedCheck) => `${directory}\0${command}`

export function distinct(checks: PlacedCheck[]): PlacedCheck[] {
  return [...new Map(checks.map((check) => [keyOf(check), check])).values()]
}

export type Verdict = { checks?: ChangeCheck[] } & (
  | { colour: 'green'; verified: boolean; words: string }
  | { colour: 'red'; setback: Setback }
  /** Nothing can be said of the work, and its author cannot help that. */
  | { colour: 'unknown'; reason: string }
)

/** Says whether commits are fit to follow their base. It asks once how each base's own checks stand. */
export class Judge {
  readonly #use: Use
  readonly #baseFailures = new Map<string, Promise<CheckResult | null>>()

  constructor(use: Use) {
    this.#use = use
  }

  /** A commit has to pass what a person `named` for it, and each of the `usual` checks that passes on the base. */
  async verdict(commit: string, base: string, usual: PlacedCheck[], named: PlacedCheck[]): Promise<Verdict> {
    const checks = distinct([...named, ...usual])
    const ran = await checkCommit(this.#use, commit, checks).catch((error: unknown) => this.#notSetUp(error, base))
    if (!Array.isArray(ran)) return ran
    const onRecord: ChangeCheck[] = ran.map((result) => ({ ...result, excused: false }))
    return { ...(await this.#weigh(onRecord, checks, base, named)), checks: onRecord }
  }

  /** Marks the failures that the base shares as excused. */
  async #weigh(ran: ChangeCheck[], checks: PlacedCheck[], base: string, named: PlacedCheck[]): Promise<Verdict> {
    const failed: CheckResult[] = []
    const excused: PlacedCheck[] = []
    for (const [at, check] of checks.entries()) {
      const result = ran[at] as ChangeCheck
      if (result.exitCode === 0) continue
      const what = quoted(check)
      if (result.stoppedFrom)
        return unknown(
          `The sandbox did not let ${what} ${result.stoppedFrom.join(' or ')}. \`bullpen grant add\` allows that.`,
        )
      const onBase = named.some((one) => keyOf(one) === keyOf(check)) ? null : await this.#failureOn(base, check)
      // It may well pass where the person runs it, so this says nothing of the base.
      if (onBase && cannotStart(onBase) && !isStyleCheck(check.command))
        return unknown(
          `${what} cannot start in a new checkout: ${oneLine(onBase.output, 200)}. Have \`worktree_setup\` install what it needs, or set \`checks\`.`,
        )
      result.excused = onBase !== null
      if (onBase) excused.push(check)
      else failed.push(result)
    }
    const [first] = failed
    if (!first) return green(checks.length - excused.length, excused)
    return {
      colour: 'red',
      setback: setback(`\`${oneLine(first.command, 200)}\` ${verdictOf(first)}`, results(failed, false)),
    }
  }

  /** It has to fail twice, since a chance failure of the base would excuse a real one. */
  #failureOn(base: string, check: PlacedCheck): Promise<CheckResult | null> {
    const failure = async () =>
      (await checkCommit(this.#use, base, [check])).find(({ exitCode }) => exitCode !== 0) ?? null
    return kept(this.#baseFailures, `${base}\0${keyOf(check)}`, async () => (await failure()) && failure())
  }

  async #notSetUp(error: unknown, base: string): Promise<Verdict> {
    this.#use.signal.throwIfAborted()
    const isBaseFine = await withCleanCheckout(
      this.#use,
      base,
      async (root) => failuresOf(setUpOf(root)).length === 0,
    ).catch(() => false)
    if (isBaseFine) return { colour: 'red', setback: setback('a new checkout of it cannot be set up', explain(error)) }
    return unknown(`The checks could not run. ${explain(error)}`)
  }
}

const unknown = (reason: string): Verdict => ({ colour: 'unknown', reason })

const quoted = ({ command }: PlacedCheck) => `\`${oneLine(command, 200)}\``

/** Tests that fail on the base would fail whatever the change had broken. */
function green(passed: number, excused: PlacedCheck[]): Verdict {
  const verified = passed > 0 && excused.every(({ command }) => isStyleCheck(command))
  const failing = excused.length > 0 ? ` Failing on the base already: ${excused.map(quoted).join(', ')}.` : ''
  const words =
    passed > 0
      ? `${count(passed, 'check')} passed${verified ? '' : ', but it is unverified'}.`
      : `No check ${excused.length > 0 ? 'passed' : 'was found'}, so it is unverified.`
  return { colour: 'green', verified, words: words + failing }
}
