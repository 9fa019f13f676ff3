import { execFileSync } from 'node:child_process'
import { existsSync, readdirSync, readFileSync, symlinkSync, utimesSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, onTestFinished, test, vi } from 'vitest'
import { memory as memoryTool } from '../../src/gateways/mcp/tools/memory.ts'
import { Memory } from '../../src/memory/memory.ts'
import { memoryProblems } from '../../src/memory/problems.ts'
import { credentialIn } from '../../src/protocol/core/secrets.ts'
import { writeFiles } from '../support/files.ts'
import { learningTeam, SAVED_AS } from '../support/learning.ts'

const subjects = async (agent) => (await agent.call('memory.log', {})).map(({ subject }) => subject)
const textOf = async (agent, path: string) => (await agent.call('memory.read', { path })).text

test("the tool's writes are commits that name their cause, whatever the user's git settings", async () => {
  const team = await learningTeam()
  const gitconfig = `[commit]\ngpgsign = true\n[core]\nhooksPath = ${team.directory}/hooks\n`
  writeFiles(team.directory, { '.gitconfig': gitconfig, 'hooks/pre-commit': '#!/bin/sh\nexit 1' })
  vi.stubEnv('HOME', team.directory).stubEnv('GIT_INDEX_FILE', '/nowhere/index')
  onTestFinished(() => void vi.unstubAllEnvs())
  const bob = await team.spawn('bob')
  const use = (input) => memoryTool.run({ name: 'bob', hosted: true, call: bob.call }, input)
  await bob.briefing('hello')
  expect(await use({ action: 'read' })).toContain('system/identity.md')
  expect(existsSync(team.home.agentHomes)).toBe(false)

  const { deliveries } = await bob.claim('look into the tests')
  expect(await use({ action: 'append', path: 'testing', text: 'The API tests need a database.' })).toMatch(/^Saved/)
  expect(await use({ action: 'append', path: 'testing', text: 'The API tests need a database.' })).toMatch(/^No change/)
  expect(await use({ action: 'search', query: 'databases' })).toContain('project/testing.md')
  expect(await use({ action: 'read', path: 'project/testing.md' })).toContain('need a database')
  expect((await bob.call('memory.diff', {})).diff).toContain('+The API tests need a database.')
  await use({ action: 'write', path: 'testing', text: '' })
  const cause = `(bob, answering ${deliveries[0].message.id})`
  expect(await subjects(bob)).toEqual([
    `Remove project/testing.md ${cause}`,
    `Add to project/testing.md ${cause}: The API tests need a database.`,
    'Start the memory',
  ])
  const { name, description, inputSchema } = memoryTool
  expect(JSON.stringify({ name, description, inputSchema }).length).toBeLessThanOrEqual(420)
})

test('paths stay inside, read-only files stay so, and limits and credentials are refused', async () => {
  const team = await learningTeam()
  const bob = await team.spawn('bob')
  writeFiles(bob.memory, {
    'project/rules.md': '---\nread_only: true\n---\nMine.',
    'project/small.md': '---\nlimit: 20 # keep it short\nowner: alice\n---\nOld text.',
  })
  symlinkSync(team.repo, join(bob.memory, 'project/out'))
  for (const path of [
    '../x',
    '/etc/x',
    'project/../../x',
    '.git/config',
    'project/.git/x',
    'project/out/x',
    'system/x',
  ])
    await expect(bob.write(path, 'text'), path).rejects.toThrow(/not a path|is a link|not one of/)
  expect(readdirSync(team.repo)).toEqual(['.git'])
  for (const path of ['project/rules.md', 'system/operator-profile.md'])
    await expect(bob.write(path, '---\nread_only: false\n---\nYours.', 'replace')).rejects.toThrow(/is read-only/)
  await expect(bob.write('keys', `The key is ${bob.token}`)).rejects.toThrow(/not saved/)

  const tooLong = bob.write('small', '---\nlimit: 999\n---\nMuch newer and longer text.')
  await expect(tooLong).rejects.toMatchObject({ code: 'limit_exceeded', hint: expect.stringMatching(/^Consolidate/) })
  expect(await textOf(bob, 'small')).toBe('Old text.')
  await bob.write('small', 'New text.', 'replace')
  expect(readFileSync(join(bob.memory, 'project/small.md'), 'utf8')).toBe(
    '---\nlimit: 20 # keep it short\nowner: alice\n---\n\nNew text.\n',
  )
})

test('credentials are told from talk about them', () => {
  const secrets = [
    `sk-ant-api03-${'a1'.repeat(20)}`,
    `AKIA${'A1'.repeat(8)}`,
    '-----BEGIN OPENSSH PRIVATE KEY-----',
    'postgres://app:s3cr3t@db/app',
    'DB_PASSWORD="hunter2222"',
    `Authorization: Bearer ${'x9'.repeat(12)}`,
  ]
  const talk = [
    'The token is in $GITHUB_TOKEN, and the password: see the vault.',
    'api_key = process.env.API_KEY_2',
    'Fixed in 3f786850e387550fdab836ed7e6dc881de23001b, see task-management-for-2024-release.',
    'postgres://app:$PASSWORD@localhost:5432/app',
  ]
  expect(secrets.filter((text) => !credentialIn(text))).toEqual([])
  expect(talk.filter(credentialIn)).toEqual([])
})

test('conflicting writes to a shared memory both survive', async () => {
  const team = await learningTeam()
  const [one, two] = [await team.spawn('one', { memory: 'shared' }), await team.spawn('two', { memory: 'shared' })]
  const reviewer = await team.spawn('three', { memory: 'shared', role: 'reviewer' })
  await one.write('notes', 'Outdated.')
  await two.call('memory.read', { path: 'notes' })
  const written = await Promise.all([
    one.write('notes', 'From one.', 'replace'),
    two.write('notes', 'From two.', 'replace'),
  ])
  expect(written.map(({ kept }) => kept).sort()).toEqual([0, 1])
  await Promise.all([one.write('notes', 'More of one.'), two.write('notes', 'More of two.')])

  const text = (await team.alice.call('memory.read', { project: team.repo, path: 'notes' })).text
  expect(text.split('\n').sort()).toEqual(['From one.', 'From two.', 'More of one.', 'More of two.'])
  await expect(textOf(reviewer, 'notes')).rejects.toMatchObject({ code: 'not_found' })
  await expect(one.call('memory.status', { agent: 'three' })).rejects.toMatchObject({ code: 'forbidden' })
  await expect(one.call('memory.status', { project: team.repo })).rejects.toMatchObject({ code: 'forbidden' })
})

test('writers that share only the disk take turns, and outlive one that crashed', async () => {
  const team = await learningTeam()
  const bob = await team.spawn('bob')
  await bob.write('first', 'First.')
  const deadPid = execFileSync('sh', ['-c', 'echo $$'], { encoding: 'utf8' })
  writeFiles(bob.home, { 'memory.lock': deadPid, 'memory/.git/index.lock': '' })
  const change = (name) =>
    new Memory(bob.memory, 4000).change(() => ({ files: { [`project/${name}.md`]: name }, subject: name }))
  await Promise.all(['a', 'b', 'c'].map(change))
  expect((await subjects(bob)).slice(0, 3).sort()).toEqual(['a', 'b', 'c'])
})

test('a failed commit is reported, loses nothing, and is mended by doctor', async () => {
  const team = await learningTeam()
  const bob = await team.spawn('bob')
  await bob.write('notes', 'First.')
  const lock = join(bob.memory, '.git/index.lock')
  writeFileSync(lock, '')
  await expect(bob.write('notes', 'Second.')).rejects.toThrow(/saved in project\/notes.md, but could not be committed/)
  expect(await memoryProblems(team.home, team.settings)).toEqual([
    { message: expect.stringContaining(lock), cure: expect.any(String) },
  ])

  utimesSync(lock, 0, 0)
  await (await memoryProblems(team.home, team.settings))[0].fix()
  expect(await memoryProblems(team.home, team.settings)).toEqual([])
  expect((await bob.call('memory.diff', {})).diff).toContain('+Second.')

  writeFileSync(join(bob.memory, '.git/HEAD'), 'rubbish')
  expect((await memoryProblems(team.home, team.settings))[0].message).toContain('is damaged')
  expect(await bob.briefing('read the notes: second')).toContain('Second.')
})

test('edits by hand are read however they were saved, and committed unless they hold a credential', async () => {
  const team = await learningTeam()
  const bob = await team.spawn('bob')
  await bob.write('first', 'First.')
  const content = '---\ndescription: Deploys: ask in #ops first\nlimit: "300"\nRead-Only: yes\n---\nCafé\nnext\n'
  const names = Object.keys(SAVED_AS).map((manner) => `project/${manner}.md`)
  writeFiles(bob.memory, {
    ...Object.fromEntries(Object.values(SAVED_AS).map((save, at) => [names[at], save(content)])),
    'project/typo.md': '---\ndescription: x\nread_onyl: true\n---\n',
    'project/secret.md': 'Notes\npassword = hunter2222',
  })
  const { problems } = await bob.call('memory.status', {})
  expect(problems).toEqual([
    { message: expect.stringMatching(/secret\.md, line 2: it seems to hold a password/), cure: 'Remove that.' },
    { message: expect.stringMatching(/typo\.md, line 3: .* no key "read_onyl"/), cure: 'Did you mean "read_only"?' },
  ])
  for (const path of names) {
    const description = 'Deploys: ask in #ops first'
    expect(await bob.call('memory.read', { path })).toEqual({
      path,
      description,
      limit: 300,
      readOnly: true,
      text: 'Café\nnext',
    })
  }
  const { commit, diff } = await bob.call('memory.diff', {})
  expect(commit.subject).toMatch(/^Pick up edits by hand/)
  expect(diff).not.toContain('hunter')
})

test('a memory follows its agent through a rename and a change of harness', async () => {
  const team = await learningTeam()
  await (await team.spawn('bob')).write('identity', 'I look after the parser.')
  await team.alice.call('agents.stop', { name: 'bob' })
  await team.alice.call('members.rename', { name: 'bob', to: 'rob' })
  expect(await (await team.spawn('rob', { harness: 'codex' })).briefing('hello')).toContain('I look after the parser.')
})
