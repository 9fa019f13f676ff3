import { dirname, join, relative } from 'node:path'
import { oneLine } from '../../lib/text.ts'
import { explain } from '../../protocol/core/errors.ts'
import type { CheckResult, Evidence } from '../../protocol/features/runs/evidence.ts'
import { commandsFor, withCleanCheckout } from '../../runner/worktrees/index.ts'
import { type Checked, type Checks, gatherEvidence, runChecks, unmetChecks } from '../../workspace/checks/gate.ts'
import { commitOf, pathsBetween, snapshot } from '../../workspace/worktree/trees.ts'
import { keepingPasses } from '../change/passes.ts'
import { admitWork, noteEvidence } from './change.ts'
import { type Context, checksOf, useOf, workspaceOf } from './context.ts'
import { seenIn, withPaths } from './look.ts'
import type { RunEvent, RunState, Seen } from './state.ts'
import { dependenciesWritten, unseenAtStart, unseenConcerns } from './unseen.ts'

const CHANGED_LISTED = 50
const TELLS_WHY = /^.*(error|fail|not found).*$/im

/** A worktree's passes can spare the landing queue a run. The person's own checkout may hold anything. */
function keeping<T>(
  context: Context,
  state: RunState,
  signal: AbortSignal,
  check: (checks: Checks) => Promise<T>,
  checkedOf: (result: T) => Checked,
): Promise<T> {
  const checks = checksOf(context, state, signal)
  if (!workspaceOf(state).branch) return check(checks)
  const place = { root: checks.root, directory: relative(checks.root, checks.cwd) }
  return keepingPasses(useOf(context, state, signal), place, () => check(checks), checkedOf)
}

export async function baseline(context: Context, state: RunState, signal: AbortSignal): Promise<RunEvent> {
  const { root, branch } = workspaceOf(state)
  const before = await snapshot(root)
  const { tree, checks } = await keeping(context, state, signal, runChecks, (checked) => checked)
  const changed = (await pathsBetween(root, before, tree)).slice(0, CHANGED_LISTED)
  if (branch) return { type: 'baselined', tree, checks, changed }
  return { type: 'baselined', tree, checks, changed, seen: await seenIn(root, tree), unseen: await unseenAtStart(root) }
}

export async function check(context: Context, state: RunState, signal: AbortSignal): Promise<RunEvent> {
  const isOffered = workspaceOf(state).branch && state.handoff?.completionClaim
  const admission = isOffered ? await admitWork(context, state, signal) : null
  const gather = (checks: Checks) => gatherEvidence(checks, state.startTree as string)
  const fromMs = Date.now()
  const { evidence, diff } = await keeping(context, state, signal, gather, (all) => all.evidence)
  const unseen = state.unseen && {
    ...state.unseen,
    checked: [...(state.unseen.checked ?? []), { fromMs, untilMs: Date.now() }],
  }
  // This reads many files, so it waits for a turn that may be the last.
  if (unseen && state.handoff?.completionClaim)
    evidence.concerns.push(...(await unseenConcerns(workspaceOf(state).root, unseen)))
  context.latest = { tree: evidence.tree, diff }
  await noteEvidence(context, state, evidence)
  const event: RunEvent = state.seen
    ? await besidePerson(context, state, state.seen, evidence, signal)
    : { type: 'checked', evidence, admission }
  return event.type === 'checked' && unseen ? { ...event, unseen } : event
}

/** In place, what changed during the checks is theirs only if they change it in a copy too. */
async function besidePerson(
  context: Context,
  state: RunState,
  seen: Seen,
  evidence: Evidence,
  signal: AbortSignal,
): Promise<RunEvent> {
  const { root } = workspaceOf(state)
  const changed = [...new Set([...(await pathsBetween(root, seen.tree, evidence.tree)), ...evidence.unstable])]
  const unexplained = changed.filter((path) => !state.checksWrite.includes(path))
  if (unexplained.length === 0) return { type: 'checked', evidence }

  const written = await writtenInCopy(context, state, seen, evidence.checks, signal)
  if (!written && evidence.unstable.length > 0) return { type: 'checked', evidence, isUnsure: true }
  // A file with a new name each time shows only by its folder.
  const folders = new Set(written?.filter((path) => !changed.includes(path)).map(dirname))
  const byChecks = written
    ? unexplained.filter((path) => written.includes(path) || folders.has(dirname(path)))
    : await reworked(root, state.startTree as string, seen.tree, evidence.tree)
  const theirs = unexplained.filter((path) => !byChecks.includes(path))
  const checksWrite = evidence.unstable.filter((path) => !theirs.includes(path))
  if (theirs.length === 0) return { type: 'checked', evidence, checksWrite }
  const tree = await withPaths(root, evidence.tree, seen.tree, theirs)
  return { type: 'overtaken', tree, paths: theirs.slice(0, CHANGED_LISTED) }
}

/** With no copy to go by, a change to the run's own files counts as a formatter's, and so stays in the diff. */
async function reworked(root: string, start: string, before: string, after: string): Promise<string[]> {
  const still = new Set(await pathsBetween(root, start, after))
  return (await pathsBetween(root, start, before)).filter((path) => still.has(path))
}

/** Null if the checks do not work in a copy, which then shows nothing. */
function writtenInCopy(context: Context, state: RunState, seen: Seen, here: CheckResult[], signal: AbortSignal) {
  return inCopy(context, state, seen, signal, async (checks) => {
    const before = await snapshot(checks.root)
    const there = await runChecks(checks)
    const works = there.checks.every(({ exitCode }, at) => exitCode === 0 || exitCode === here[at]?.exitCode)
    return works ? [...(await pathsBetween(checks.root, before, there.tree)), ...there.unstable] : null
  }).catch(() => {
    signal.throwIfAborted()
    return null
  })
}

/** In place, why the checks' pass may rest on an edit to an installed dependency. */
export async function doubtAbout(context: Context, state: RunState, signal: AbortSignal): Promise<string | undefined> {
  const { seen, unseen, evidence, doubted, excused } = state
  const isUnseen = evidence?.concerns.some(({ kind }) => kind === 'outside-diff')
  const commands = state.settings.checks.filter((command) => !excused.includes(command))
  if (!seen || !unseen || !evidence || !isUnseen || doubted === evidence.tree || commands.length === 0) return undefined
  const written = await dependenciesWritten(workspaceOf(state).root, unseen)
  if (written.length === 0) return undefined
  const [failure] = await inCopy(context, state, { ...seen, tree: evidence.tree }, signal, async (checks) => {
    const there = await runChecks({ ...checks, commands })
    const said = there.checks.find(({ exitCode }) => exitCode !== 0)?.output.match(TELLS_WHY)?.[0]
    const why = said ? `, and printed "${oneLine(said, 200)}"` : ''
    return unmetChecks(commands, there.tree, there.checks).map((unmet) => unmet + why)
  }).catch((error: unknown) => {
    signal.throwIfAborted()
    return [`the checks could not be run: ${oneLine(explain(error), 300)}`]
  })
  const files = oneLine(written.slice(0, CHANGED_LISTED).join(', '), 600)
  return (
    failure &&
    `Installed dependencies changed during the run: ${files}. In a new checkout with a fresh install, ${failure}. The setting \`worktree_setup\` says how that is installed.`
  )
}

async function inCopy<T>(
  context: Context,
  state: RunState,
  { tree, head }: Seen,
  signal: AbortSignal,
  work: (checks: Checks) => Promise<T>,
): Promise<T> {
  const { root, cwd, commands } = checksOf(context, state, signal)
  const use = { ...useOf(context, state, signal), workflow: undefined }
  const commit = await commitOf(root, tree, head ? [head] : [], 'A copy for the checks')
  return withCleanCheckout(use, commit, (copy) =>
    work({ run: commandsFor(use), commands, root: copy, cwd: join(copy, relative(root, cwd)) }),
  )
}

export async function changedSinceChecks(state: RunState): Promise<string[]> {
  const { root } = workspaceOf(state)
  return (await pathsBetween(root, state.evidence?.tree as string, await snapshot(root))).slice(0, CHANGED_LISTED)
}
