import { join } from 'node:path'
import { expect, test } from 'vitest'
import { markdownReport } from '../../src/protocol/features/runs/report.ts'
import { cannotStart } from '../../src/workspace/checks/start.ts'
import { handoff } from '../support/repository.ts'
import { CHECK, runRig } from '../support/runs.ts'

test("a run in a package gets that package's checks, and a lint that failed before is not held against it", async () => {
  const scripts = { test: CHECK, lint: 'exit 1' }
  const rig = await runRig({
    files: { 'packages/shop/package.json': JSON.stringify({ scripts }), 'packages/shop/state.txt': 'bad\n' },
  })
  const run = await rig.run({ checks: undefined, cwd: join(rig.repo.root, 'packages/shop') })
  expect(run).toMatchObject({ status: 'completed', verified: true, turns: 1, excused: ['npm run lint'] })
  expect(run.evidence.checks.map(({ exitCode }) => exitCode)).toEqual([0, 1])
  expect(rig.turns.supervisor[0].prompt).not.toContain('<obstacles')
  expect(markdownReport(run)).toMatch(/Failing before the work began.*\s+npm run lint/)
})

test('a check that cannot start stops the run before any turn, and resuming lets the worker create it', async () => {
  const rig = await runRig()
  rig.roles.worker = ({ write }) => {
    write({ 'new-test.sh': 'true\n' })
    return handoff()
  }
  const run = await rig.run({ checks: ['test -e new-test.sh || ./new-test.sh'] })
  expect(run).toMatchObject({ blockedBy: 'baseline', detail: expect.stringContaining('cannot start') })
  expect(rig.turns.worker).toEqual([])
  expect(await rig.resume(run)).toMatchObject({ status: 'completed', turns: 1 })
})

test.each([
  ['./test.sh', 126, 'Permission denied', true],
  ['pnpm test', 1, 'sh: 1: vitest: not found\n ELIFECYCLE Test failed.', true],
  ['make test', 2, 'make: *** [Makefile:2: test] Error 127', true],
  ['npm test', 1, 'Error: user: not found', false],
])('`%s` with exit %i and %j: cannot start is %s', (command, exitCode, output, expected) => {
  expect(cannotStart({ command, exitCode, output })).toBe(expected)
})
