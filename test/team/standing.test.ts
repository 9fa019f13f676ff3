import { execFileSync } from 'node:child_process'
import { existsSync, readFileSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { writeFiles } from '../support/files.ts'
import { gate, steps } from '../support/offline.ts'
import { startTeam } from '../support/team.ts'

const [CLAUDE, CODEX] = [{ harness: 'claude' }, { harness: 'codex' }]

function commitAll({ repo, env }) {
  const identity = ['-c', 'user.name=Alice', '-c', 'user.email=alice@example.com']
  execFileSync('git', ['add', '.'], { cwd: repo, env })
  execFileSync('git', [...identity, 'commit', '--quiet', '--allow-empty', '-m', 'Start'], { cwd: repo, env })
}

test('start brings up what agents.yaml lists, overseers first, and follows changes to it', async () => {
  const team = await startTeam()
  const list = (more: string) =>
    writeFiles(team.home, {
      'agents.yaml': `agents:
  - {nick: bob, agent: codex, directory: ${team.repo}, channels: [app], overseer: ann, ${more}}
  - {name: lost, cwd: /no/such/place}
  - {name: ann, harness: claude, channels: [app, ops], wake: digest, role: reviewer, tags: [qa]}
  - {name: old, archived: true}`,
    })
  list('permissions: full, system_prompt: Answer in Latin., env: {TONGUE: latin}')
  expect((await team.error(['start', '--all'])).message).toBe(
    'lost did not start: There is no directory /no/such/place.',
  )
  expect(await team.json(['list'])).toMatchObject([
    { name: 'ann', status: 'idle', role: 'reviewer', permissions: 'ask', tags: ['qa'] },
    { name: 'bob', status: 'idle', permissions: 'full' },
  ])
  team.script(steps({ shell: 'echo $TONGUE' }))
  const sent = await team.owner.send('#app', '@bob speak')
  expect(sent.deliveries).toMatchObject([{ member: 'bob' }, { member: 'ann', cause: 'digest' }])
  await team.answerTo(sent)
  const { raw, results, sessionId } = team.requests.findLast(({ agent }) => agent === 'bob')
  expect(raw).toContain('Answer in Latin.')
  expect(results[0]).toContain('latin')

  expect(await team.json(['start', 'bob'])).toMatchObject([{ started: false }])
  expect(await team.json(['stop', '--all'])).toHaveLength(2)
  list('')
  expect(await team.json(['start', 'bob'])).toMatchObject([{ started: true, permissions: 'edits', sessionId }])
  expect((await team.error(['start', 'bbo'])).hint).toContain('"bob"')
  expect((await team.error(['start'])).exit).toBe(2)
})

test('a paused agent and one past the cap cost no model call, and go on by themselves', async () => {
  const team = await startTeam({ env: { BULLPEN_MAX_CONCURRENT_TURNS: '1', BULLPEN_LEASE_SECONDS: '600' } })
  for (const name of ['ann', 'bob']) await team.spawn(name, CODEX)
  const slow = gate()
  team.script(() => slow.opened.then(() => ({ say: 'ok' })))
  await team.json(['pause', 'bob'])
  const [forBob, forAnn] = [await team.owner.send('#app', '@bob one'), await team.owner.send('#app', '@ann two')]
  await expect.poll(() => team.requests.length).toBe(1)
  await team.json(['resume', '--all'])
  await expect.poll(async () => (await team.agent('bob')).status).toBe('queued')
  expect(team.requests.map(({ agent }) => agent)).toEqual(['ann'])
  slow.open()
  for (const sent of [forAnn, forBob]) await team.answerTo(sent)
})

test("a worktree is an agent's own, belongs to the same project, and is made again if it is deleted", async () => {
  const team = await startTeam()
  expect((await team.error(['spawn', 'bob', '--worktree'])).message).toContain('no commit')
  writeFiles(team.repo, { 'a.txt': 'a', '.bullpen/config.yaml': 'permissions: full' })
  commitAll(team)
  await team.json(['trust'])
  await team.spawn('ann', CODEX)
  const bob = await team.spawn('bob', CLAUDE, '--worktree')
  expect(bob).toMatchObject({ branch: 'bullpen/bob', channels: ['#app'], permissions: 'full', warnings: [] })
  team.script(steps({ write: join(bob.cwd, 'b.txt'), content: 'b' }))
  await team.ask('@bob write')
  expect(existsSync(join(team.repo, 'b.txt'))).toBe(false)

  const respawn = (...flags: string[]) => team.json(['stop', 'bob']).then(() => team.json(['spawn', 'bob', ...flags]))
  expect(await respawn()).toMatchObject({ cwd: bob.cwd, sessionId: bob.sessionId })
  expect(readFileSync(join(bob.cwd, 'b.txt'), 'utf8')).toBe('b')
  rmSync(bob.cwd, { recursive: true })
  expect(await respawn()).toMatchObject({
    cwd: bob.cwd,
    warnings: [expect.stringContaining('made again from bullpen/bob')],
  })
  expect(await respawn('--no-worktree')).toMatchObject({
    cwd: team.repo,
    warnings: [
      expect.stringContaining('This moves it'),
      expect.stringContaining(`shares the checkout ${team.repo} with ann`),
    ],
  })
})

test('a lead spawns a worker whose role cannot outrank it, gives it a task and stops it', async () => {
  const team = await startTeam()
  commitAll(team)
  writeFiles(team.home, { 'roles/bold.md': '---\npermissions: full\npermission_mode: never\n---\nBe bold.' })
  expect(await team.json(['roles'])).toContainEqual(expect.objectContaining({ name: 'bold', source: 'global' }))
  expect((await team.error(['spawn', 'ann', '--agent', 'bolt'])).hint).toContain('"bold"')
  await team.spawn('ann', CLAUDE, '--agent', 'lead')

  const use = (input) => ({ hub: 'team', input })
  const spawning = steps(
    use({ action: 'spawn', name: 'kid', role: 'bold', harness: 'codex', worktree: true }),
    use({ action: 'list' }),
    { hub: 'send', input: { to: '@kid', text: 'your task' } },
    { say: '[silent]' },
  )
  const kidMayAnswer = gate()
  team.script(async (request) => {
    if (request.agent === 'kid') return kidMayAnswer.opened.then(() => ({ say: 'KID-IS-DONE' }))
    if (request.prompt.includes('KID-IS-DONE')) return steps(use({ action: 'stop', name: 'kid' }))(request)
    if (request.results.length === 3) kidMayAnswer.open()
    return spawning(request)
  })
  await team.ask('@ann get help')
  expect(await team.agent('kid')).toMatchObject({ status: 'stopped', permissions: 'edits', branch: 'bullpen/kid' })
  expect(team.requests.find(({ agent }) => agent === 'kid').raw).toContain('Be bold.')
  expect(team.requests.find(({ results }) => results.length === 2).results[1]).toContain('spawned by ann')
})
