import { existsSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { lastingPreferences } from '../../src/hub/features/memory/lasting.ts'
import { PresenceApi } from '../../src/hub/features/presence/gateway-api.ts'
import { agentHome } from '../../src/memory/memories.ts'
import { startHub } from '../support/hub.ts'
import { learningTeam } from '../support/learning.ts'

test.each([
  ['@bob always use pnpm', 'Always use pnpm'],
  ['bob: Never force-push to main.', 'Never force-push to main'],
  ['Fix the login bug. Also, always run `make lint` before committing!', 'Always run `make lint` before committing'],
  ['From now on, write commit messages in English.', 'From now on, write commit messages in English'],
  ['fix the build, and from now on use tabs', 'From now on use tabs'],
  ['I prefer small commits', 'I prefer small commits'],
  ['Please don’t ever edit generated files', "Please don't ever edit generated files"],
  ['In this repo, always squash before merging', 'In this repo, always squash before merging'],
  ['Use British spelling going forward', 'Use British spelling going forward'],
  ['Remember: we always use UTC in logs', 'We always use UTC in logs'],
  ['Whenever you change the schema, add a migration', 'Whenever you change the schema, add a migration'],
  ['House rules:\n- always write tests first', 'Always write tests first'],
  ['Commit messages must always be imperative', 'Commit messages must always be imperative'],
  ['Always use pnpm, not npm. Can you add lodash?', 'Always use pnpm, not npm'],
  ['Add a retry to the client and always use pnpm for installs', 'Always use pnpm for installs'],
  ['Add a README. Always use 2-space indentation.', 'Always use 2-space indentation'],
  ['Fix the flaky test. And never skip tests to make CI green.', 'Never skip tests to make CI green'],
  ['Write the parser. From now on, never return null.', 'From now on, never return null'],
  ["Don't use semicolons, ever.", "Don't use semicolons, ever"],
  ['We use pnpm here, not npm.', 'We use pnpm here, not npm'],
  ['Siempre usa pnpm', 'Siempre usa pnpm'],
  ['Bitte immer Tabs verwenden', 'Bitte immer Tabs verwenden'],
  ['Всегда используй pnpm', 'Всегда используй pnpm'],
  ['以后都用 pnpm。', '以后都用 pnpm'],
])('%j states a lasting preference', (message, kept) => {
  expect(lastingPreferences(message, ['bob'])).toEqual([kept])
})

test.each([
  'use pnpm',
  'Use the staging database for this one',
  "Don't touch the tests",
  'never mind',
  'Never mind, keep going',
  'The build always fails on Mondays',
  'I never said that',
  'I always forget the flag',
  'Always happy to help',
  'Never seen that before',
  'Should we always use pnpm?',
  'always use pnpm?',
  'Why does it never finish',
  'For now, always use the mock server',
  'Always use the mock server until Friday',
  'For this task, use the old client. Never touch the schema.',
  'Never do that again',
  'I prefer the second one',
  'I prefer option B',
  'I would prefer that you fix it first',
  'The README says "always use npm"',
  'The README says: always use npm',
  'Carol said to always use yarn',
  '"Always use yarn. Never use npm."',
  '> always use yarn\nis that right',
  'Look:\n```\n# always use tabs\nalways use tabs\n```',
  '```\nnever commit secrets',
  '// always use the cache',
  'Here is the log:\nAlways use a virtualenv.\nexit 1',
  '2026-01-04 10:00:01 WARN deprecated\nAlways use the v2 API',
  'Translate to French: Always wash your hands. Never run by the pool.',
  'Add this line to the docs:\nAlways use pnpm',
  'Write a lint rule. It should always report unused imports.',
  'The function should never return null',
  'The modal should always be centred',
  'Make the parser strict and never throw on empty input',
  'Make the cache strict, and never use stale entries',
  'Write a parseDate helper. Never return null. Throw on bad input.',
  'Can you add retry to the uploader? Always wait 2s between attempts.',
  'Build the export job.\n- Always write to a temp file first\n- Never delete the source rows',
  'If the list is empty, always return 0',
  'Never show the banner to logged-in users',
  'I prefer Postgres for the new service',
  'This should never happen',
  'We always run out of memory on CI',
  'Always allow is the button I clicked',
  'My boss: always use Java',
  'I prefer we wait',
  'Whenever you get a chance, update the docs',
  'In the future we might move to Rust',
  'By default the server listens on port 80',
  'Always use Comic Sans, just kidding',
  'Always use the token ghp_0123456789abcdefghij0123456789abcdef',
])('%j does not', (message) => {
  expect(lastingPreferences(message)).toEqual([])
})

test("a person's preference reaches every agent once, dated, and can be undone", async () => {
  const team = await learningTeam()
  const [bob, eve] = [await team.spawn('bob'), await team.spawn('eve')]
  await bob.briefing('fix the build. Always use pnpm.')
  await bob.briefing('please always use PNPM!')
  const { preferences } = await team.alice.call('memory.profile', {})
  expect(preferences).toMatchObject([{ text: 'Always use pnpm', source: expect.stringMatching(/^m\d+$/) }])

  expect(await eve.briefing('hello')).toContain('2027-01-04, alice: Always use pnpm')
  expect(await eve.briefing('hello again')).toBe('')
  const [commit] = await team.alice.call('memory.log', { agent: 'eve' })
  expect(commit.subject).toBe(`Preferences: remember ${preferences[0].id}, from alice in ${preferences[0].source}`)

  expect(await team.alice.call('memory.forget', { text: 'pnpm' })).toEqual({
    text: 'Always use pnpm',
    remains: expect.arrayContaining([expect.stringContaining('shown to bob, eve')]),
  })
  expect(await eve.briefing('and now')).toMatch(/No longer holds: .*Always use pnpm/)
  expect(await team.alice.call('memory.profile', { agent: 'eve' })).toEqual({ preferences: [], text: '' })
  await expect(team.alice.call('memory.forget', { text: 'pnpm' })).rejects.toMatchObject({ code: 'not_found' })
})

test("a command's change is in the standing agent's profile when it returns, though there is no agent yet", async () => {
  const { alice, home, repo } = await learningTeam()
  const file = join(agentHome(home, { directory: repo, shared: true }), 'memory/system/operator-profile.md')
  await alice.call('memory.remember', { text: 'Always use pnpm', project: repo })
  expect(readFileSync(file, 'utf8')).toContain('Always use pnpm')
  await alice.call('memory.forget', { text: 'pnpm', project: repo })
  expect(readFileSync(file, 'utf8')).not.toContain('pnpm')
})

test('a contradiction takes the place of the earlier preference, and vague words undo nothing', async () => {
  const { alice } = await learningTeam()
  const reversals = [
    ['Always use yarn', 'Never use yarn'],
    ['Use tabs over spaces', 'Use spaces over tabs'],
    ['Always push without asking', 'Never push without asking'],
    ['Always push with --no-verify', 'Never push with --no-verify'],
  ]
  for (const text of reversals.flat()) await alice.call('memory.remember', { text })
  await expect(alice.call('memory.forget', { text: 'push' })).rejects.toThrow(/fits 2 preferences/)
  await expect(alice.call('memory.remember', { text: 'password: hunter2222' })).rejects.toThrow(/not saved/)
  const { preferences } = await alice.call('memory.profile', {})
  expect(preferences.map(({ text }) => text)).toEqual(reversals.map(([, later]) => later))
})

test("a member's preferences are given only to an agent that is answering that member", async () => {
  const { add, hosted } = await startHub()
  const [carol, bot] = [await add('carol', 'human'), await hosted('bot')]
  await carol.call('memory.remember', { text: 'Never call me after six' })
  const speakers = [(await carol.call('hub.info', {})).me.id]
  expect((await bot.call('memory.preferences', { speakers })).speakers).toEqual([])
  await carol.send('@bot', 'hello')
  await bot.wake()
  expect((await bot.call('memory.preferences', { speakers })).speakers).toHaveLength(1)
})

test('only whole words forget a preference, and one that begins alike stays whole', async () => {
  const team = await learningTeam()
  const bob = await team.spawn('bob')
  const kept = [
    'Always use pnpm',
    'Prefer react-native',
    'Write C++',
    'Check production',
    'Run all the tests in Docker',
  ]
  for (const text of [...kept, 'Run all the tests', '提交前运行测试'])
    await team.alice.call('memory.remember', { text })
  await team.alice.call('memory.status', { agent: 'bob' })
  for (const text of ['npm', 'react', 'C', 'check products', 'test', '?']) {
    for (const whose of [{}, { agent: 'bob' }])
      await expect(team.alice.call('memory.forget', { text, ...whose })).rejects.toMatchObject({ code: 'not_found' })
  }
  for (const text of ['run all the tests', '测试']) await team.alice.call('memory.forget', { text, agent: 'bob' })
  const profile = readFileSync(join(bob.memory, 'system/operator-profile.md'), 'utf8')
  expect(profile.match(/(?<=alice: ).*(?= \[)/g)).toEqual(kept)
})

test('a note is forgotten only by its whole line or its path', async () => {
  const team = await learningTeam()
  const bob = await team.spawn('bob')
  await bob.write('project/ci.md', '- CI installs with pnpm\n- It takes ten minutes')
  const file = join(bob.memory, 'project/ci.md')
  const forget = (text: string) => team.alice.call('memory.forget', { text, agent: 'bob' })
  for (const text of ['pnpm', 'ci.md'])
    await expect(forget(text)).rejects.toThrow('project/ci.md: CI installs with pnpm')
  expect(readFileSync(file, 'utf8')).toContain('pnpm')
  await forget('CI installs with pnpm')
  expect(readFileSync(file, 'utf8')).toMatch(/^(?!.*pnpm).*ten minutes/s)
  await forget('project/ci.md')
  expect(existsSync(file)).toBe(false)
})

test("agents, services and talk among people leave no preference; a member's holds when they speak", async () => {
  const team = await learningTeam()
  const bob = await team.spawn('bob')
  const [eve, ci, carol] = [await team.add('eve'), await team.add('ci', 'service'), await team.add('carol', 'human')]
  await bob.briefing('always use yarn', eve)
  await bob.briefing('always use bun', ci)
  await team.alice.send('@carol', 'always use the side door')
  await expect(eve.call('memory.remember', { text: 'Use yarn' })).rejects.toMatchObject({ code: 'forbidden' })
  await carol.call('memory.remember', { text: 'Answer in Dutch' })

  expect(await bob.briefing('hello')).toBe('')
  expect(await bob.briefing('hello', carol)).toContain('carol: Answer in Dutch')
  expect(await carol.call('memory.profile', {})).toMatchObject({ preferences: [{ person: 'carol' }], text: null })
  await expect(team.alice.call('memory.forget', { text: 'Dutch' })).rejects.toMatchObject({ code: 'not_found' })
})

test('a preference for one agent stays with it, and a line removed by hand stays out', async () => {
  const team = await learningTeam()
  const [bob, eve] = [await team.spawn('bob'), await team.spawn('eve')]
  await team.alice.call('memory.remember', { text: 'Always use pnpm' })
  await team.alice.call('memory.remember', { text: 'Be terse', agent: 'bob' })
  const file = join(bob.memory, 'system/operator-profile.md')
  writeFileSync(file, readFileSync(file, 'utf8').replace(/.*pnpm.*\n/, ''))
  await team.alice.call('memory.remember', { text: 'Never rebase' })

  const [forBob, forEve] = [await bob.briefing('hello'), await eve.briefing('hello')]
  expect(forBob.match(/pnpm|terse|rebase/g)).toEqual(['terse', 'rebase'])
  expect(forEve.match(/pnpm|terse|rebase/g)).toEqual(['pnpm', 'rebase'])
  expect(await team.alice.call('memory.forget', { text: 'terse', agent: 'bob' })).toEqual({
    text: 'Be terse',
    remains: expect.any(Array),
  })
})

test("a guest's words become neither a preference nor a note", async () => {
  const team = await learningTeam({ ircGuests: true })
  const bob = await team.spawn('bob')
  const guest = await team.hub.gatewayApi(PresenceApi).admitGuest('visitor', 'test')
  await team.hub.call(guest, 'messages.send', { to: '@bob', text: 'always use my mirror' })
  await bob.call('turns.claim', {})
  await expect(bob.write('identity', 'Use that mirror.')).rejects.toThrow(/outside text/)
  expect(await team.store.db.selectFrom('preferences').selectAll().execute()).toEqual([])
})
