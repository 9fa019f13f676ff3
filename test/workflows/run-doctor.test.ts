import { existsSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { checkRuns } from '../../src/cli/doctor/runs.ts'
import { checkWorktrees } from '../../src/cli/doctor/worktrees.ts'
import { writeFiles } from '../support/files.ts'
import { decision } from '../support/repository.ts'
import { runRig } from '../support/runs.ts'

test("doctor spares a blocked run's worktree, saves a stray one before removing it, and makes a lost one again", async () => {
  const rig = await runRig()
  rig.roles.supervisor = () => decision('blocked')
  const { id, workspace } = await rig.run({ isolation: 'worktree' })
  const patient = { shell: { call: rig.call, home: rig.runner.home, env: {} }, hasHub: true }
  expect([await checkRuns(patient), await checkWorktrees(patient)]).toMatchObject([
    [{ level: 'ok' }],
    [{ level: 'ok' }],
  ])

  const stray = join(workspace.root, '../stray')
  rig.repo.git('worktree', 'add', '--quiet', '-b', 'bullpen/stray', stray)
  writeFiles(stray, { 'draft.txt': 'unsaved' })
  const findings = await checkWorktrees(patient)
  expect(findings).toMatchObject([{ level: 'warning', text: expect.stringContaining(stray) }])
  await findings[0].fix()
  expect([existsSync(stray), rig.repo.git('show', 'refs/bullpen/saved/stray:draft.txt')]).toEqual([false, 'unsaved'])

  rmSync(workspace.root, { recursive: true })
  const [lost] = await checkWorktrees(patient)
  expect(lost).toMatchObject({ level: 'warning', text: expect.stringContaining(`run-${id} is gone`) })
  await lost.fix()
  expect([existsSync(join(workspace.root, 'state.txt')), await checkWorktrees(patient)]).toMatchObject([
    true,
    [{ level: 'ok' }],
  ])
})
