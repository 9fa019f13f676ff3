import { expect, test } from 'vitest'
import { never, runRig } from '../support/runs.ts'

/** ann is in a turn that never ends, and has been asked to change her context after it. */
async function scheduled(action: 'compact' | 'clear') {
  const rig = await runRig()
  const { call, alice, repo, roles, reached } = rig
  roles.worker = (_, number) => (number === 1 ? never() : 'Done.')
  await call('agents.spawn', { name: 'ann', cwd: repo.root })
  await alice.send('@ann', 'work')
  await reached('worker')
  expect(await call('agents.context', { name: 'ann', action })).toMatchObject({ state: 'scheduled' })
  /** The wakes and the changes of context so far, in order. */
  const story = async () =>
    (await call('activity.list', { agent: 'ann', limit: 100 })).flatMap(({ kind, text }) =>
      kind === 'wake' ? 'wake' : text.startsWith('Context ') ? text : [],
    )
  // The feed is sent in batches, and a stop refuses the one that is on its way.
  await expect.poll(story).toEqual(['wake'])
  return { ...rig, story }
}

test.each([
  ['compact', 'Context compacted'],
  ['clear', 'Context cleared'],
] as const)('a scheduled %s outlives the runner, and happens once, before the next turn', async (action, done) => {
  const { alice, runner, story } = await scheduled(action)
  await runner.restart()
  await expect.poll(async () => (await story()).length).toBeGreaterThan(1)
  await expect.poll(async () => (await story()).at(-1)).toBe('wake')
  expect(await story()).toEqual(['wake', done, 'wake'])

  await expect.poll(async () => (await alice.read('@ann')).at(-1).text).toBe('Done.')
  await runner.restart()
  await alice.send('@ann', 'more')
  await expect.poll(story).toEqual(['wake', done, 'wake', 'wake'])
})

test('stopping an agent drops what was scheduled for it', async () => {
  const { call, alice, runner, story } = await scheduled('clear')
  await call('agents.stop', { name: 'ann' })
  await call('agents.spawn', { name: 'ann' })
  await expect.poll(async () => (await alice.read('@ann')).at(-1).text).toBe('Done.')
  await runner.restart()
  await alice.send('@ann', 'more')
  await expect.poll(story).toEqual(['wake', 'wake', 'wake'])
})
