import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { writeFiles } from '../support/files.ts'
import { runRig } from '../support/runs.ts'

/** bob has unsaved work in a worktree, and is then stopped and renamed rob. */
async function afterRename() {
  const rig = await runRig()
  const { call, repo } = rig
  const spawn = (name: string, more = {}) =>
    call('agents.spawn', { name, harness: 'claude', defaultCwd: repo.root, worktree: true, ...more })
  const first = await spawn('bob')
  writeFiles(first.cwd, { 'draft.txt': 'unsaved' })
  await call('agents.stop', { name: 'bob' })
  await call('members.rename', { name: 'bob', to: 'rob' })
  return { ...rig, spawn, first }
}

test.each(['stopped', 'archived'])(
  'a former name brings no worktree with it from an agent that is %s',
  async (state) => {
    const { call, spawn, first } = await afterRename()
    if (state === 'archived') await call('members.archive', { name: 'rob' })
    const second = await spawn('bob')
    expect(second).toMatchObject({ branch: 'bullpen/bob.2', warnings: [] })
    expect(existsSync(join(second.cwd, 'draft.txt'))).toBe(false)

    await call('agents.stop', { name: 'bob' })
    expect(await spawn('bob')).toMatchObject({ cwd: second.cwd })
    expect(await spawn('rob', { adopt: true })).toMatchObject({ cwd: first.cwd, warnings: [] })
    expect(readFileSync(join(first.cwd, 'draft.txt'), 'utf8')).toBe('unsaved')
  },
)

test('a renamed agent keeps its worktree and session when agents.yaml or --cwd names the repository', async () => {
  const { call, spawn, first, repo } = await afterRename()
  for (const more of [{ replace: true }, { replace: true, cwd: repo.root }, { cwd: repo.root }]) {
    expect(await spawn('rob', more)).toMatchObject({ cwd: first.cwd, sessionId: first.sessionId })
    await call('agents.stop', { name: 'rob' })
  }
})

test('an agent is told when it goes on in a worktree that was left', async () => {
  const { spawn, first } = await afterRename()
  await spawn('rob', { worktree: false })
  expect(await spawn('bob')).toMatchObject({ cwd: first.cwd, warnings: [expect.stringContaining('already there')] })
})

test("an agent that is spawned with a worktree does not get its spawner's", async () => {
  const tokens: string[] = []
  const around = async (name: string, _input, call) => {
    const result = await call()
    if (name === 'hosts.take') tokens.push(result.token)
    return result
  }
  const { call, alice, as, repo, roles } = await runRig({ around })
  const lead = await call('agents.spawn', { name: 'ann', cwd: repo.root, worktree: true, maySpawn: true })
  const spawned = new Promise((resolve) => {
    roles.worker = async () => {
      const spawning = as(tokens[0]).call('agents.spawn', { name: 'kid', worktree: true })
      resolve(spawning)
      await spawning
      return 'Spawned.'
    }
  })
  await alice.send('@ann', 'get help')
  expect(await spawned).toMatchObject({ branch: 'bullpen/kid', cwd: expect.not.stringContaining(lead.cwd) })
})
