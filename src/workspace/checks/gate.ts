import { relative } from 'node:path'
import { oneLine } from '../../lib/text.ts'
import { verdictOf } from '../../protocol/features/runs/check-wording.ts'
import type { CheckResult, Evidence } from '../../protocol/features/runs/evidence.ts'
import { diffOf, type FileDiff, summarise } from '../diff/diff.ts'
import type { RunCommand } from '../exec/commands.ts'
import { realPath } from '../paths.ts'
import { isUntouched, pathsBetween, snapshot, withSnapshot } from '../worktree/trees.ts'
import { concernsIn, type Tally, tallyOf } from './concerns.ts'
import { scriptsAround } from './scripts.ts'

export interface Checks {
  run: RunCommand
  commands: string[]
  /** The top of the checkout. */
  root: string
  /** Where the commands run; by default the top. */
  cwd?: string | undefined
}

export type Checked = Pick<Evidence, 'tree' | 'checks' | 'unstable'>

const UNSTABLE_LISTED = 50

/** Work on a tree that can be done while the checks run on it. It must not fail. */
type Meanwhile = (tree: string) => Promise<unknown>

/**
 * Runs every check, and binds the results to the tree that they ran on. Checks that change the tree, as a formatter
 * does, run once more; if they change it again, `tree` is one that no result is for.
 */
export async function runChecks(checks: Checks, meanwhile?: Meanwhile): Promise<Checked> {
  const first = await once(checks, meanwhile)
  if (first.after === first.before) return { tree: first.after, checks: first.results, unstable: [] }
  const { before, after, results } = await once(checks, meanwhile)
  const unstable = await pathsBetween(checks.root, before, after)
  return { tree: after, checks: results, unstable: unstable.slice(0, UNSTABLE_LISTED) }
}

function once({ commands, root, cwd = root, run }: Checks, meanwhile: Meanwhile | undefined) {
  return withSnapshot(root, async (before, indexed) => {
    const aside = meanwhile?.(before)
    try {
      const results: CheckResult[] = []
      for (const command of commands) results.push({ ...(await run(command, cwd)), tree: before })
      const isSame = commands.length === 0 || (await isUntouched(indexed))
      return { before, results, after: isSame ? before : await snapshot(root) }
    } finally {
      await aside
    }
  })
}

/** Runs the checks, and looks at what has changed since a tree or commit. */
export async function gatherEvidence(checks: Checks, since: string): Promise<{ evidence: Evidence; diff: FileDiff[] }> {
  const early = new Map<string, Examined | undefined>()
  const checked = await runChecks(checks, async (tree) => {
    early.set(tree, await examine(checks, since, tree).catch(() => undefined))
  })
  const { diff, concerns } = early.get(checked.tree) ?? (await examine(checks, since, checked.tree))
  return { evidence: { ...checked, changes: summarise(diff), concerns }, diff }
}

interface Examined extends Pick<Evidence, 'concerns'> {
  diff: FileDiff[]
}

export async function examine(
  { root, cwd = root, commands }: Omit<Checks, 'run'>,
  since: string,
  tree: string,
): Promise<Examined> {
  const tallies = new Map<string, Tally | null>()
  const diff = await diffOf(root, since, tree, ({ path }, lines) => tallies.set(path, lines && tallyOf(lines)))
  const directory = relative(realPath(root), realPath(cwd)) || '.'
  const scripts = diff.length > 0 ? await scriptsAround(root, { from: since, to: tree }, diff, directory) : []
  return { diff, concerns: concernsIn({ files: diff, tallies, checks: commands, directory, scripts }) }
}

/** Why the checks do not vouch for this tree; empty if they do. A pass counts only for the tree that it ran on. */
export function unmetChecks(commands: string[], tree: string, results: CheckResult[]): string[] {
  return commands.flatMap((command) => {
    const result = results.find((one) => one.command === command && one.tree === tree)
    if (result?.exitCode === 0) return []
    return `\`${oneLine(command, 200)}\` ${result ? verdictOf(result) : 'has not run on the present tree'}`
  })
}
