import { expect, test } from 'vitest'
import { milestoneRig } from '../support/milestones.ts'

test('a milestone goes from its plan to its merge, across a restart of its runner', async () => {
  const { begin, asked, answer, rested, runner, call, path } = await milestoneRig()
  expect(path).toMatch(/^postgres:/)
  await begin()
  const merge = await asked('merge')
  await runner.restart()
  await answer(merge)
  expect(await rested()).toMatchObject({ status: 'completed', issues: [{ stage: 'merged', usage: { turns: 4 } }] })
  expect(await call('tasks.list', {})).toMatchObject([{ state: 'done' }])
})
