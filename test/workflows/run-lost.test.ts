import { renameSync, rmSync } from 'node:fs'
import { expect, test } from 'vitest'
import { decision } from '../support/repository.ts'
import { runRig } from '../support/runs.ts'

test.each(['lost', 'moved'])('a run goes on after its worktree is %s', async (what) => {
  const rig = await runRig()
  rig.roles.supervisor = () => decision('blocked')
  const run = await rig.run({ isolation: 'worktree' })
  if (what === 'lost') rmSync(run.workspace.root, { recursive: true })
  else renameSync(rig.repo.root, `${rig.repo.root}-renamed`)
  rig.roles.supervisor = () => decision()
  const after = await rig.resume(run)
  expect(after.status, after.detail).toBe('completed')
})
