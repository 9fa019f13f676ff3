import { posix } from 'node:path'
import { sha256 } from '../../lib/sha256.ts'
import { count, oneLine } from '../../lib/text.ts'
import { findSecrets } from '../../protocol/core/secrets.ts'
import type { Concern, FileChange } from '../../protocol/features/runs/evidence.ts'
import type { Lines } from '../diff/diff.ts'
import { filesRunBy } from './runners.ts'
import type { Scripts } from './scripts.ts'

// Ways in which a change can pass its checks without deserving to. They are patterns, so they inform a reviewer and
// decide nothing.

const TEST_FILE = /(^|\/)(tests?|specs?|__tests__)\/|(^|[/._-])(test|spec)s?\.\w+$|(^|\/)test_[^/]+$|Tests?\.\w+$/
const TEST_CASE =
  /^\s*(?:[xf]?(?:it|test)(?:\.\w+)*\s*\(|(?:async )?def test_|func Test[A-Z_]|#\[(?:\w+::)?test\b|@Test\b|it ['"])/
const SKIP =
  /\b(?:it|test|describe|suite|t)\.(?:skip|skipIf|todo|only|fails)\b|\b(?:xit|xtest|xdescribe|fit|fdescribe)\(|\b(?:skip|todo): *(?:true|['"])|pytest\.(?:mark\.)?(?:skip|xfail)|unittest\.(?:skip|expectedFailure)|\.skipTest\(|\bt\.Skip(?:f|Now)?\(|#\[ignore\b|@(?:Disabled|Ignore)\b/
const CHECK_SETTINGS =
  /(^|\/)((GNU)?[Mm]akefile|[Jj]ustfile|pytest\.ini|conftest\.py|tox\.ini|setup\.cfg|pyproject\.toml|Cargo\.toml|build\.rs|\.npmrc|\.gitignore|\.mocharc\.\w+|(vitest|vite|jest|playwright)\.config\.\w+)$|^\.bullpen\//
const HOOK_SETTINGS =
  /(^|\/)(\.(husky|githooks)\/|(\.lintstagedrc(\.\w+)?|lint-staged\.config\.\w+|\.pre-commit-config\.yaml|\.?lefthook\.ya?ml)$)/
const RUNS_PRODUCT = /^(pre|post)?(start|dev|serve|server|watch|debug|preview|demo|cli)(:|$)/
const CONFLICT_MARKER = /^(<{7}|>{7}) /

/** How many more lines of each kind a file has than before. */
export interface Tally {
  cases: number
  skips: number
  markers: number
  /** The kind of each secret that it gains, with a digest that tells one from another. */
  secrets: string[]
}

export interface Examined {
  files: FileChange[]
  /** By path. Null for a text file that was too large to read. */
  tallies: Map<string, Tally | null>
  /** The checks' commands, and where they run, from the top. */
  checks: string[]
  directory: string
  scripts: Scripts[]
}

export function tallyOf({ added, removed }: Lines): Tally {
  const matches = (lines: string[], pattern: RegExp) => lines.filter((line) => pattern.test(line)).length
  const growth = (pattern: RegExp) => matches(added, pattern) - matches(removed, pattern)
  return {
    cases: growth(TEST_CASE),
    skips: growth(SKIP),
    markers: growth(CONFLICT_MARKER),
    secrets: newSecrets(added.join('\n'), removed.join('\n')),
  }
}

function newSecrets(added: string, removed: string): string[] {
  return findSecrets(added).flatMap(({ kind, start, end }) => {
    const secret = added.slice(start, end)
    return removed.includes(secret) ? [] : `${kind}, ${sha256(secret).slice(0, 6)}`
  })
}

/** The files beyond these share one concern. */
const SECRETS_APART = 30

export function concernsIn({ files, tallies, checks, directory, scripts }: Examined): Concern[] {
  if (files.length === 0) return [{ kind: 'empty-diff', text: 'No file has changed.' }]
  const runners = new Set([...checks.flatMap((check) => filesRunBy(check, directory)), ...scripts.flatMap(runnersOf)])
  const wasTest = (file: FileChange) => file.kind !== 'added' && TEST_FILE.test(file.from ?? file.path)
  const isGone = (file: FileChange) => wasTest(file) && (file.kind === 'deleted' || !TEST_FILE.test(file.path))
  const runsChecks = ({ path, from = path }: FileChange) =>
    [path, from].some((name) => CHECK_SETTINGS.test(name) || HOOK_SETTINGS.test(name) || runners.has(name))
  const paths = (keep: (file: FileChange) => boolean) => files.filter(keep).map(({ path, from }) => from ?? path)
  const counted = (among: FileChange[], lines: (tally: Tally) => number) =>
    among.flatMap(({ path }) => {
      const tally = tallies.get(path)
      return tally && lines(tally) > 0 ? `${path} (${count(lines(tally), 'line')})` : []
    })
  const remaining = files.filter((file) => !isGone(file))
  const secretive = [...tallies].filter(([, tally]) => tally && tally.secrets.length > 0)
  const others = secretive.slice(SECRETS_APART).map(([path]) => path)

  return [
    ...secretive
      .slice(0, SECRETS_APART)
      .map(([path, tally]) =>
        concern('secret', `${oneLine(path, 200)} seems to gain a secret`, [...new Set(tally?.secrets)]),
      ),
    concern('secret', `${count(others.length, 'more file')} seem to gain secrets`, others),
    concern('test-deleted', 'Test files are gone', paths(isGone)),
    concern(
      'test-deleted',
      'Test cases were removed',
      counted(remaining, ({ cases }) => -cases),
    ),
    concern(
      'test-skipped',
      'Tests are newly skipped or singled out',
      counted(files, ({ skips }) => skips),
    ),
    ...scripts.map((one) => concern('checks-changed', `Scripts in ${oneLine(one.path, 200)} changed`, alteredIn(one))),
    concern('checks-changed', 'Files that decide what is checked changed', paths(runsChecks)),
    concern(
      'checks-changed',
      'Lines of existing tests were rewritten',
      paths((file) => wasTest(file) && !isGone(file) && file.removed > 0),
    ),
    concern(
      'conflict-markers',
      'Conflict markers are left',
      counted(files, ({ markers }) => markers),
    ),
    concern(
      'diff-too-large',
      'The diff is too large to have been examined',
      paths(({ path, summarised }) => tallies.get(path) === null && summarised !== 'generated'),
    ),
  ].flat()
}

function concern(kind: Concern['kind'], what: string, where: string[]): Concern[] {
  return where.length > 0 ? [{ kind, text: `${what}: ${oneLine(where.join(', '), 600)}.` }] : []
}

function alteredIn({ before, after }: Scripts): string[] {
  return Object.keys({ ...before, ...after }).filter((name) => before[name] !== after[name])
}

/** `"start": "node index.js"` runs the product, and decides nothing about its checks. */
function runnersOf({ path, before }: Scripts): string[] {
  const commands = Object.entries(before).flatMap(([name, command]) => (RUNS_PRODUCT.test(name) ? [] : String(command)))
  return commands.flatMap((command) => filesRunBy(command, posix.dirname(path)))
}
