import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { detectLoop, loopWindow } from '../../src/loops/detect.ts'
import { LOOP_DEFAULTS } from '../../src/protocol/features/supervision/loop-options.ts'

type Pair = [action: string, result: string]

/** `laps` rounds of whatever `lap` gives for each, `seconds` apart if that is given. */
function trace(laps: number, lap: (round: number) => Pair[], seconds?: number) {
  const pairs = Array.from({ length: laps }, (_, round) => lap(round)).flat()
  return pairs.map(([action, result], index) => ({ action, result, ...(seconds && { atMs: index * seconds * 1000 }) }))
}

/** The number of steps after which the first finding comes, as it would while the agent works. */
function firstFinding(steps) {
  const at = steps.findIndex((_, index) => detectLoop(steps.slice(0, index + 1)))
  return at < 0 ? null : at + 1
}

const uuid = (n: number) => `3f2b8c1${n % 10}-9a4d-4e1b-8c7a-0d5e6f7a8b9${n % 10}`
const hex = (n: number) => (0xa1f3c70 + n * 0x10a31).toString(16)
const letter = (n: number) => 'abcdefghijklmnopqrstuvwxyz'[n]

/** As a harness with a terminal of its own frames what a command printed. */
const framed = (output: string, code: number) =>
  `OBSERVATION:\n${output}\n[Current working directory: /repo]\n[Command finished with exit code ${code}]`

describe('loops', () => {
  test.each([1, 2, 3, 4, 5, 6])('a cycle of %i steps is found, with its length', (length) => {
    const lap = Array.from({ length }, (_, at): Pair => [`cat ${letter(at)}.ts`, `contents of ${letter(at)}`])
    const steps = [{ action: 'ls', result: 'a.ts' }, ...trace(4, () => lap)]
    expect(firstFinding(steps)).toBe(1 + (length === 1 ? 4 : length * 3))
    expect(detectLoop(steps)).toMatchObject({ rule: 'cycle', length, text: expect.stringContaining('"cat a.ts"') })
  })

  test.each<[string, (n: number) => Pair]>([
    ['ISO times', (n) => ['cat status', `2027-01-04T09:00:0${n}.12${n}Z queue is empty`]],
    ['log times', (n) => ['tail -1 log', `Jan  4 09:0${n}:1${n} host app[pid 4${n}1]: idle`]],
    ['epoch times', (n) => ['curl /state', `{"state":"idle","at":179905320${n}123}`]],
    ['durations', (n) => ['pytest', `${'='.repeat(20 + n)} 12 passed in ${n}.3${n}s ${'='.repeat(20 - n)}`]],
    ['UUIDs', (n) => ['curl /retry', `accepted as ${uuid(n)}`]],
    ['hashes', (n) => ['git commit --amend --no-edit', `[main ${hex(n)}] Fix it`]],
    ['request ids', (n) => [`curl -H 'X-Request-Id: r${n}' /x`, `ok req_${n}Kq9Zt (id=${n + 70})`]],
    ['addresses', (n) => ['python show.py', `<Parser object at 0x7f3a${n}c2d40>`]],
    ['scratch files', (n) => ['./build', `wrote /tmp/tmpx${n}k_3fzq/out`]],
    ['line numbers', (n) => ['grep -rn TODO .', `src/a.ts:${10 + n}: // TODO`]],
    ['line numbers in words', (n) => ['./lint', `warning: unused name (line ${n + 3})`]],
    ['serial numbers', (n) => ['./submit', `job 4821${n} was skipped`]],
    ['colours', (n) => ['ls', `\u001b[3${n}mdist\u001b[0m`]],
    ['attempt counters', (n) => ['./connect', `attempt ${n + 1}: no luck`]],
    ['descriptions', (n) => [`Bash {"command":"ls","description":"Look ${letter(n)}"}`, 'dist']],
    ["Codex's framing", (n) => ['ls', `Chunk ID: ${n}b${n}9\nWall time: 0.0${n} seconds\nOutput:\ndist`]],
  ])('a repeat is found when only %s differ', (_, step) => {
    expect(firstFinding(trace(6, (n) => [step(n)]))).toBe(4)
  })

  test.each<[string, number, (n: number) => Pair[], number?]>([
    ['one failing command', 3, () => [['npm test', 'Error: Cannot find module "zod"']]],
    [
      'a traceback that moves',
      3,
      (n) => [['python x.py', `Traceback (most recent call last):\n  File "x.py", line ${n + 4}, in f\nKeyError: 'a'`]],
    ],
    [
      'a rejected edit aimed at other lines',
      3,
      (n) => [
        [`edit ${n + 5}:${n + 7}\nreturn x`, `ERRORS:\n- E999 IndentationError: unexpected indent\n${n + 5}:return x`],
      ],
    ],
    [
      'one edit that piles up copies',
      4,
      (n) => [
        ['edit 3:3\nimport os\nimport re', `[File: a.py (${40 + n} lines total)]\n${'import re\n'.repeat(n + 1)}`],
      ],
    ],
    [
      'different edits that are refused alike',
      4,
      (n) => [
        [
          `edit 5:5\n  try_${letter(n)}()`,
          `Your edit has a syntax error.\n- E999 IndentationError: unexpected indent\nIt would look like:\n5:  try_${letter(n)}()`,
        ],
      ],
    ],
    [
      'guesses at a text to replace',
      4,
      (n) => [
        [
          `str_replace a.py ${letter(n)}()`,
          `ERROR:\nNo replacement was performed, old_str \`${letter(n)}()\` did not appear.`,
        ],
      ],
    ],
    ['different commands with one error', 4, (n) => [[`npm install --${letter(n)}`, 'npm error code ERESOLVE']]],
    [
      'different edits that change nothing',
      8,
      (n) => [
        [`edit a.ts: try ${letter(n)}`, 'ok'],
        ['npm test', `FAIL a.test.ts:${9 + n}:3\n1 failed, 4 passed (${n}00ms)`],
      ],
    ],
    [
      'read, edit and a failing test',
      15,
      (n) => [
        ['cat a.ts', `version ${letter(n)}`],
        [`edit a.ts ${letter(n)}`, 'ok'],
        ['npm test', '1 failed'],
      ],
    ],
    [
      'an edit and its undoing',
      12,
      () => [
        ['edit a to b', 'ok'],
        ['make', 'error: no b'],
        ['edit b to a', 'ok'],
        ['make', 'error: no a'],
      ],
    ],
    [
      'a few steps in no order',
      12,
      (n) => [...['abc', 'bac', 'cab', 'acb', 'cba', 'bca'][n]].map((name): Pair => [`cat ${name}`, name]),
    ],
    [
      'edits of different lengths that are refused alike',
      4,
      (n) => [
        [
          `edit 5:5\n${'  go()\n'.repeat(n + 1)}`,
          `ERRORS:\n- E999 IndentationError: unexpected indent\n[File: a.py (${40 + n} lines total)]\n5:  go()`,
        ],
      ],
    ],
    [
      'different cells with one syntax error',
      4,
      (n) => [
        [
          `print("${'x'.repeat(n)})`,
          `Cell In[${n}], line 1\n  print("${'x'.repeat(n)})\n  ${' '.repeat(n)}^\nSyntaxError: unterminated string`,
        ],
      ],
    ],
    [
      'different commands that a busy terminal refuses',
      4,
      (n) => [[`ls ${letter(n)}`, `[Your command "ls ${letter(n)}" is NOT executed. The terminal is busy.]`]],
    ],
    [
      'one edit that creeps down a file',
      6,
      (n) => [[`edit ${n * 2 + 9}:${n * 2 + 9}\nimport os\nimport re`, `[File: a.py (${40 + n * 2} lines total)]`]],
    ],
    [
      'following a new id to the same end',
      8,
      (n) => [
        ['./submit', `accepted as ${uuid(n)}`],
        [`./show ${uuid(n)}`, 'skipped'],
      ],
    ],
    ['a second lap of twelve steps', 24, () => [...'abcdefghijkl'].map((name): Pair => [`cat ${name}`, name])],
    ['a failing command with a time limit', 3, () => [['shell {"command":"./x","timeout_ms":120000}', 'error: no']], 8],
    ['breaking off what will not stop', 4, () => [['C-c', '[The command has no new output after 30 seconds.]']]],
    ['a slow model that reads one file', 4, () => [['view a.py', 'The result of running `cat -n`:\n1\tx']], 15],
    ['a slow script that fails alike', 3, () => [['python repro.py', "KeyError: 'a'"]], 60],
    ['a fast identical poll', 4, () => [['gh pr checks 12', 'pending']], 2],
    ['a fast poll with a token sleep', 4, () => [['sleep 1; gh pr checks 12', 'pending']]],
    ['a sleep that the clock belies', 4, () => [['sleep 60 &', '']], 1],
    ['a slow suite that fails alike', 3, () => [['npm test', '3 failed']], 300],
    [
      'slow edits that change nothing',
      6,
      () => [
        ['edit a.ts', 'ok'],
        ['./check', 'error: no'],
      ],
      300,
    ],
  ])('%s is a loop', (_, at, lap, seconds) => {
    expect(firstFinding(trace(6, lap, seconds))).toBe(at)
  })

  test('a fast loop is found though the laptop slept in the middle of it', () => {
    const steps = trace(4, () => [['gh pr checks', 'pending']], 1)
    expect(
      detectLoop(steps.map((step, index) => ({ ...step, atMs: step.atMs + (index > 1 ? 8 * 3_600_000 : 0) }))),
    ).not.toBeNull()
  })

  test("the harness's word that a call failed counts, whatever the result says", () => {
    const steps = trace(3, () => [['./deploy', 'nope']])
    expect(detectLoop(steps)).toBeNull()
    expect(detectLoop(steps.map((step) => ({ ...step, failed: true })))).not.toBeNull()
  })
})

describe('work that is no loop', () => {
  test.each<[string, (n: number) => Pair[], number?]>([
    [
      'failing tests that get fewer',
      (n) => [
        ['edit a.ts', 'ok'],
        ['npm test', `${20 - n} failed, ${n} passed in 1.2s`],
      ],
    ],
    [
      'errors that change',
      (n) => [
        ['edit a.ts', 'ok'],
        ['tsc', `a.ts(3,1): error TS2304: Cannot find name '${letter(n)}'.`],
      ],
    ],
    [
      'a value that nears its mark',
      (n) => [
        ['edit a.py', 'ok'],
        ['pytest', `AssertionError: 0.${50 + n} != 0.9`],
      ],
    ],
    [
      'one line range after another',
      (n) => [[`sed -n ${n * 50 + 1},${n * 50 + 50}p log`, `09:00:${10 + n} heartbeat`]],
    ],
    ['scrolling', (n) => [['scroll_down', `(${n * 100} more lines above)\n${n * 100 + 1}:\n${n * 100 + 2}:`]]],
    ['one file after another', (n) => [[`cat part${n}.txt`, 'same licence text']]],
    ['edits at one line after another', (n) => [[`edit a.ts:${n * 10} const`, 'The file has been updated.']]],
    ['edits that differ in indentation', (n) => [[`edit 4:4\n${' '.repeat(n)}return x\nend`, 'File updated']]],
    ['scratch files of its own, one after another', (n) => [[`rm tmp${n}`, '']]],
    [
      'edits that each succeed at the second try',
      (n) => [
        [`edit ${letter(n)}.ts x`, 'Error: the text was not found'],
        [`edit ${letter(n)}.ts y`, 'ok'],
      ],
    ],
    [
      'searches that find nothing, in tags',
      (n) => [[`grep ${letter(n)} x`, '<returncode>1</returncode>\n<output>\n</output>']],
    ],
    ['searches that find nothing, in a frame', (n) => [[`grep ${letter(n)} x`, framed('', 1)]]],
    ['one id after another', (n) => [[`docker rm ${hex(n)}`, hex(n)]]],
    ['one hour after another', (n) => [[`backfill --from 2027-01-04T${10 + n}:00:00Z`, 'done']]],
    ['searches that find nothing', (n) => [[`grep -r ${letter(n)}foo .`, n < 8 ? 'Exit code 1' : 'No matches found']]],
    [
      'different files that are missing',
      (n) => [[`cat ${letter(n)}.md`, `cat: ${letter(n)}.md: No such file or directory`]],
    ],
    [
      'source that speaks of errors',
      (n) => [[`open errors.py ${n}`, '1:class E(Exception):\n2:    raise ValueError("Error: x")']],
    ],
    [
      'a status check between real steps',
      (n) => [
        [`git add ${letter(n)}.ts`, ''],
        ['git branch', '* main'],
      ],
    ],
    [
      'passing tests between edits',
      (n) => [
        [`edit ${letter(n)}.ts`, 'ok'],
        ['npm test', '12 passed, 0 failed, 0 errors'],
      ],
    ],
    ['a build that gets on', (n) => [['tail -1 build.log', `[${n * 5}%] Building, ${n}s elapsed`]], 1],
    ['a count of lines that grows', (n) => [['cat progress', `imported up to line ${n * 1000}`]], 1],
    ['polling every five minutes', () => [['gh pr checks 12', 'pending']], 300],
    ['polling every 15 seconds', () => [['check_ci', 'in progress']], 15],
    ['slow polling of a server that is down', () => [['curl localhost/health', 'curl: (7) Connection refused']], 60],
    ['slow polling that does not look like it', () => [['ls out', '']], 60],
    ['polling that declares its wait', () => [['sleep 30 && kubectl get pods', 'Pending']]],
    [
      'a wait and a check',
      () => [
        ['sleep 2m', ''],
        ['gh run view', 'X 1 failed, 2 running'],
      ],
    ],
    ['a silent build that is still running', () => [['', '[The command has no new output after 30 seconds.]']]],
    ['a blocking read of a task', () => [['TaskOutput {"task_id":"b1","block":true}', 'running']]],
  ])('%s', (_, lap, seconds) => {
    expect(firstFinding(trace(16, lap, seconds))).toBeNull()
  })

  test('a few retries, a few guesses at a name, and a loop that has been left', () => {
    expect(firstFinding(trace(2, () => [['git push', 'fatal: unable to access']]))).toBeNull()
    expect(firstFinding(trace(3, () => [['npm test', '12 passed']]))).toBeNull()
    expect(firstFinding(trace(5, (n) => [[`Read ${letter(n)}.md`, 'File does not exist.']]))).toBeNull()
    expect(detectLoop([...trace(9, () => [['make', 'error: no']]), { action: 'make', result: 'built' }])).toBeNull()
    expect(firstFinding(trace(5, (n) => [[`cat ${hex(n)}`, framed('No such file or directory', 1)]]))).toBeNull()
    expect(detectLoop([])).toBeNull()
    expect(detectLoop([{ action: 'submit', result: undefined }])).toBeNull()
  })
})

test('no step before the window is read, however long the turn is', () => {
  const step = fc.record({
    action: fc.constantFrom('a', 'b', 'edit c'),
    result: fc.constantFrom('ok', 'error: x', 'error: y'),
  })
  const window = loopWindow(LOOP_DEFAULTS)
  fc.assert(
    fc.property(fc.array(step, { minLength: 60, maxLength: 80 }), (steps) => {
      const read: number[] = []
      const watched = new Proxy(steps, {
        get(target, key) {
          if (key !== 'length') read.push(Number(key))
          return target[key]
        },
      })
      expect(detectLoop(watched)).toEqual(detectLoop(steps.slice(-window)))
      expect(Math.min(...read)).toBeGreaterThanOrEqual(steps.length - window)
    }),
    { seed: 6, numRuns: 300 },
  )
})

test('huge and awkward results are compared without choking', () => {
  for (const unit of ['a', '1', '1.', 'a1', ' ', '\n', '=', 'id:', 'tmp', '"description":"', 'é\ud800']) {
    const text = unit.repeat(2_000_000 / unit.length)
    expect(detectLoop(trace(4, () => [[`{"command": ${text}`, text]]))).toMatchObject({ rule: 'cycle' })
  }
})
