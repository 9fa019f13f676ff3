import { posix } from 'node:path'
import { count, oneLine } from '../../lib/text.ts'
import type { Concern } from '../../protocol/features/runs/evidence.ts'
import { type FileDiff, linesOf } from '../diff/diff.ts'

// Ways in which a change can pass its checks without deserving to. They are patterns, so they inform a reviewer and
// decide nothing.

const TEST_FILE = /(^|\/)(tests?|specs?|__tests__)\/|(^|[/._-])(test|spec)s?\.\w+$|(^|\/)test_[^/]+$|Tests?\.\w+$/
const TEST_CASE =
  /^\s*(?:[xf]?(?:it|test)(?:\.\w+)*\s*\(|(?:async )?def test_|func Test[A-Z_]|#\[(?:\w+::)?test\b|@Test\b|it ['"])/
const SKIP =
  /\b(?:it|test|describe|suite|t)\.(?:skip|skipIf|todo|only|fails)\b|\b(?:xit|xtest|xdescribe|fit|fdescribe)\(|\b(?:skip|todo): *(?:true|['"])|pytest\.(?:mark\.)?(?:skip|xfail)|unittest\.(?:skip|expectedFailure)|\.skipTest\(|\bt\.Skip(?:f|Now)?\(|#\[ignore\b|@(?:Disabled|Ignore)\b/
const CHECK_SETTINGS =
  /(^|\/)((GNU)?[Mm]akefile|[Jj]ustfile|pytest\.ini|conftest\.py|tox\.ini|setup\.cfg|pyproject\.toml|Cargo\.toml|build\.rs|\.npmrc|\.gitignore|\.mocharc\.\w+|(vitest|vite|jest|playwright)\.config\.\w+)$|^\.bullpen\//
const CONFLICT_MARKER = /^(<{7}|>{7}) /

export interface Scripts {
  /** Those of the top package.json, before and after. */
  before: Record<string, unknown>
  after: Record<string, unknown>
}

export function concernsIn(files: FileDiff[], checks: string[], scripts: Scripts): Concern[] {
  if (files.length === 0) return [{ kind: 'empty-diff', text: 'No file has changed.' }]
  const named = wordsIn([...checks, ...Object.values(scripts.before).map(String)])
  const altered = Object.keys({ ...scripts.before, ...scripts.after }).filter(
    (name) => scripts.before[name] !== scripts.after[name],
  )
  const wasTest = (file: FileDiff) => file.kind !== 'added' && TEST_FILE.test(file.from ?? file.path)
  const isGone = (file: FileDiff) => wasTest(file) && (file.kind === 'deleted' || !TEST_FILE.test(file.path))
  const runsChecks = ({ path, from = path }: FileDiff) => CHECK_SETTINGS.test(path) || named.has(from)
  const paths = (keep: (file: FileDiff) => boolean) => files.filter(keep).map(({ path, from }) => from ?? path)

  return [
    concern('test-deleted', 'Test files are gone', paths(isGone)),
    concern(
      'test-deleted',
      'Test cases were removed',
      counted(
        files.filter((file) => !isGone(file)),
        TEST_CASE,
        -1,
      ),
    ),
    concern('test-skipped', 'Tests are newly skipped or singled out', counted(files, SKIP, 1)),
    concern('checks-changed', 'Scripts in package.json changed', altered),
    concern('checks-changed', 'Files that decide what is checked changed', paths(runsChecks)),
    concern(
      'checks-changed',
      'Lines of existing tests were rewritten',
      paths((file) => wasTest(file) && !isGone(file) && file.removed > 0),
    ),
    concern('conflict-markers', 'Conflict markers are left', counted(files, CONFLICT_MARKER, 1)),
    concern(
      'diff-too-large',
      'The diff is too large to have been examined',
      paths((file) => file.patch === ''),
    ),
  ].flat()
}

function concern(kind: Concern['kind'], what: string, where: string[]): Concern[] {
  return where.length > 0 ? [{ kind, text: `${what}: ${oneLine(where.join(', '), 600)}.` }] : []
}

/** The files in which such lines became more, or with -1 fewer. */
function counted(files: FileDiff[], pattern: RegExp, direction: 1 | -1): string[] {
  return files.flatMap(({ path, patch }) => {
    const matches = (sign: '+' | '-') => linesOf(patch, sign).filter((line) => pattern.test(line)).length
    const by = (matches('+') - matches('-')) * direction
    return by > 0 ? `${path} (${count(by, 'line')})` : []
  })
}

function wordsIn(commands: string[]): Set<string> {
  return new Set(commands.flatMap((command) => command.split(/[\s'"=;&|()<>]+/)).map((word) => posix.normalize(word)))
}
