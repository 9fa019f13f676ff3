import { realpathSync, symlinkSync } from 'node:fs'
import { hostname } from 'node:os'
import { join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { createClient } from '../../src/client/index.ts'
import { writeFiles } from '../support/files.ts'
import { startTeam } from '../support/team.ts'

async function hostedAgent({ owner, hub }: Awaited<ReturnType<typeof startTeam>>) {
  await owner.call('members.create', { name: 'bob', kind: 'agent' })
  const { id: hostId } = await owner.call('hosts.register', { name: 'test' })
  return createClient({ url: hub.url, token: (await owner.call('hosts.take', { hostId, member: 'bob' })).token })
}

test('grants are added for the project that you are in, listed with those of the settings, and removed', async () => {
  const { json, run, error, repo, home, directory, env } = await startTeam()
  const root = realpathSync(repo)
  symlinkSync(repo, join(directory, 'link'))
  const worktree = writeFiles(join(home, 'worktrees', 'app', 'ann'), { '.git': '' })
  const ports = await json(['grant', 'add', 'port', '5432', 'localhost:6379'], { cwd: join(directory, 'link') })
  expect(ports).toMatchObject(['5432', '6379'].map((value) => ({ kind: 'port', value, root })))
  expect(await json(['grant', 'add', 'port:5432'])).toEqual([ports[0]])
  expect((await error(['grant', 'add', 'port', '1'], { cwd: worktree })).message).toContain("an agent's worktree")
  expect(await json(['grant', 'add', 'host', 'https://A.example/x', '--everywhere'])).toMatchObject([
    { value: 'a.example', root: null },
  ])
  expect((await run(['grant', 'add', 'command', 'docker', 'compose'])).stdout).toMatch(
    /run "docker compose" outside the sandbox\.\n.*full access to the machine, and never in a read-only turn/,
  )
  expect((await error(['grant', 'add', 'write', 'data'])).message).toContain('relative path')
  expect((await error(['grant', 'add', 'port', '1', '70000'])).message).toContain('65535')
  expect((await error(['grant', 'add', 'write', `${env.HOME}/`])).message).toContain('too wide')
  expect((await error(['grant', 'add', 'host', 'b.example', 'command', 'make'])).hint).toBe('Add one kind at a time.')
  expect((await error(['grant', 'remove', '5432'])).hint).toContain('`bullpen grant list` shows the ids')

  writeFiles(home, { 'config.yaml': 'grants: [write ~/data]' })
  await json(['grant', 'remove', ports[1].id])
  const { grants, settings } = await json(['grants'])
  expect(grants.map(({ value }) => value)).toEqual(['5432', 'a.example', 'docker compose'])
  expect(settings).toEqual([{ kind: 'write', value: '~/data', source: join(home, 'config.yaml') }])
  expect((await run(['grant', 'list'])).stdout).toMatch(
    /every project.*host a\.example[\s\S]*config\.yaml +write ~\/data/,
  )
})

test('consent to work with no sandbox is for this machine, says what it means and shows in the status', async () => {
  const { json, run, error } = await startTeam()
  expect((await error(['grant', 'add', 'unsandboxed', 'elsewhere'])).exit).toBe(2)
  expect((await error(['grant', 'add', 'unsandboxed', '--everywhere'])).message).toContain('one project')
  expect((await run(['grant', 'add', 'unsandboxed'])).stdout).toContain('will run with your full access')
  expect((await run(['status'])).stdout).toContain(`runs with no sandbox on ${hostname()}`)
  await json(['grant', 'remove', (await json(['status'])).unsandboxed[0].id])
  expect((await run(['status'])).stdout).not.toContain('sandbox')
})

test('--always stores the grants of a request for its project, and no rule', async () => {
  const team = await startTeam()
  const { json, run, error } = team
  const bob = await hostedAgent(team)
  const grants = [{ kind: 'command', value: 'docker compose' }]
  const request = { key: 'up', tool: 'Bash', summary: 'docker compose up', detail: 'docker compose up' }
  const { id } = await bob.call('approvals.request', { ...request, root: '/app', grants })
  expect((await run(['approvals'])).stdout).toContain('full access to the machine')
  expect((await error(['approve', id, '--everywhere'])).message).toContain('Only hosts')
  expect((await run(['approve', id, '--always'])).stdout).toContain('full access to the machine')
  expect(await json(['grant', 'list'])).toMatchObject({ grants: [{ ...grants[0], root: '/app' }], rules: [] })
})

test('approvals say what each answer does, and the commands for rules still work', async () => {
  const team = await startTeam()
  const { json, run } = team
  const bob = await hostedAgent(team)
  const request = { tool: 'Bash', summary: 'make', detail: 'make' }
  const grants = [{ kind: 'host', value: 'a.example' }]
  const plain = await bob.call('approvals.request', { ...request, key: 'plain' })
  const host = await bob.call('approvals.request', { ...request, key: 'host', root: '/app', grants })
  const offer = await bob.call('grants.offer', {
    root: '/app',
    grants: [{ kind: 'port', value: '1' }],
    reason: 'Tests',
  })
  const { stdout } = await run(['approvals'])
  expect(stdout).toContain(`approve ${host.id} --always lets every agent and check of /app reach a.example.`)
  expect(stdout).toContain(`approve ${offer.id} lets every agent and check of /app use local port 1.`)
  expect((await run(['approve', host.id, '--everywhere'])).stdout).toContain('of every project reach a.example')
  expect((await run(['approve', offer.id])).stdout).toContain('of /app use local port 1')

  await json(['approve', plain.id, '--always'])
  const rules = await json(['rule', 'list'])
  expect(rules).toMatchObject([{ agent: 'bob', tool: 'Bash', subject: 'make' }])
  expect(await json(['grant', 'list'])).toMatchObject({ rules, grants: [{ root: null }, { root: '/app' }] })
  await json(['rule', 'remove', rules[0].id])
  expect(await json(['rules'])).toEqual([])
})

test('a person who waits for an answer is shown an offer that is made meanwhile, and no older one', async () => {
  const { owner, launch, json } = await startTeam()
  await json(['member', 'add', 'bob'])
  const offer = (value: string) =>
    owner.call('grants.offer', { root: '/app', grants: [{ kind: 'port', value }], reason: 'The tests need it' })
  const older = await offer('1')
  const waiting = launch(['send', '@bob', 'Test it', '--wait'])
  onTestFinished(() => void waiting.child.kill())
  await expect.poll(waiting.stderr).toContain('Sent')
  const { id } = await offer('2')
  await expect.poll(waiting.stderr).toContain(`The tests need it\nbullpen approve ${id} lets every agent and check`)
  expect(waiting.stderr()).not.toContain(`approve ${older.id}`)
})
