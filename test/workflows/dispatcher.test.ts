import fc from 'fast-check'
import { expect, test } from 'vitest'
import { changesOf } from '../../src/workflows/dispatcher/changes.ts'
import { Polls } from '../../src/workflows/dispatcher/polls.ts'
import { BOT, MARIA } from '../github/stand-in.ts'
import { writeFiles } from '../support/files.ts'
import { gitHubWorld, propose } from '../support/forges.ts'
import { startHub, texts } from '../support/hub.ts'
import { openLiveTeam } from '../support/live-team.ts'
import { withDispatcher } from '../support/watches.ts'

async function start(settings = {}) {
  const world = await gitHubWorld(settings)
  const sources = Object.keys(settings.watch_sources ?? {})
  const team = await withDispatcher(await startHub(), { root: world.root, sources })
  const fresh = () => new Polls(world.machine, world.restart(), world.now)
  const standing = fresh()
  const read = new Map<string, number>()

  /** A minute passes, and whatever is due is polled. */
  async function minute(polls = standing, hub = team.runner.call) {
    world.advance(60)
    await Promise.allSettled(polls.start(hub, await team.runner.call('dispatchers.work', {})))
  }
  /** The first lines of what has been posted in a channel since we last looked. */
  async function news(channel: string) {
    const all = texts(await team.alice.read(channel)).map((text) =>
      text.split('\n')[0].replace(/\b[0-9a-f]{7}\b/, 'HEAD'),
    )
    const from = read.get(channel)
    read.set(channel, all.length)
    return all.slice(from)
  }
  return { ...world, command: team.command, alice: team.alice, runner: team.runner, fresh, minute, news }
}

test("follows a pull request's whole life in its issue's channel, without echoing our own words", async () => {
  const world = await start()
  const { repo, forge, commit, command, minute, news } = world
  const after = async (change: () => unknown) => {
    await change()
    await minute()
    return (await news('#app-issue-1')).map((line) => line.replace('PR acme/app#3', 'PR'))
  }
  const { number, head, branch } = await propose(world, { 'a.txt': 'red' })
  repo.comment(number, MARIA, 'Earlier')
  expect(await after(() => command('watch pr 3'))).toEqual([
    'Watching PR: draft, 1 earlier comment.',
    'CI failed on PR at HEAD (outside text: "test").',
  ])
  expect(await after(() => forge.comment({ kind: 'pr', number }, { key: 'k', by: 'w', text: 'Ours' }))).toEqual([])
  expect(
    await after(() => forge.verdict(number, { key: 'v', by: 'r', text: 'No', commit: head, approved: false })),
  ).toEqual([])
  expect(await after(() => repo.comment(number, BOT, 'A person, on our login'))).toEqual(['bot commented on PR:'])

  const next = commit(head, { 'a.txt': 'red again' })
  expect(await after(() => forge.push(branch, next))).toEqual([
    'PR is now at HEAD.',
    'CI failed on PR at HEAD (outside text: "test").',
  ])
  expect(await after(() => repo.setCi(head, { test: 'success' }))).toEqual([])
  expect(await after(() => repo.setCi(next, { test: 'success' }))).toEqual(['CI passed on PR at HEAD.'])
  expect(await after(() => forge.markReady(number))).toEqual(['PR is ready for review.'])
  const lines = [{ path: 'a.txt', line: 1, body: 'Here' }]
  const review = repo.review(number, MARIA, 'PENDING', 'Not so', { lines })
  expect(await after(() => repo.comment(number, 'stranger', 'Hi'))).toEqual([
    'stranger (no write access) commented on PR:',
  ])
  expect(await after(() => repo.edit(number, { reviews: [{ ...review, state: 'CHANGES_REQUESTED' }] }))).toEqual([
    'maria asked for changes to PR at HEAD:',
    'maria commented on PR, a.txt:1:',
  ])

  const main = commit('main', { 'a.txt': 'other' })
  expect(await after(() => forge.push('main', main))).toEqual(['PR conflicts with main at HEAD.'])
  for (const computing of [true, false]) expect(await after(() => Object.assign(repo, { computing }))).toEqual([])
  expect(await after(() => repo.edit(number, { state: 'closed' }))).toEqual(['PR was closed without being merged.'])
  expect(await after(() => repo.edit(number, { state: 'open', labels: ['bug'] }))).toEqual([
    'PR was reopened.',
    'Labels of PR: +bug',
  ])
  expect(await after(() => forge.push(branch, commit(main, { 'a.txt': 'fine' }), next))).toContain(
    'PR no longer conflicts.',
  )
  expect(await after(() => repo.merge(number))).toEqual(['PR was merged into main.'])
})

test('a crash before or after a report loses and doubles nothing, however much there is to say', async () => {
  const { repo, command, minute, alice, runner, fresh } = await start()
  await command('watch 1')
  await minute()
  const said = ['a', 'b', 'c', 'd', 'e'].map((letter) => letter.repeat(29_000))
  for (const body of said) repo.comment(1, MARIA, body)
  const dead = () => Promise.reject(new Error('killed'))
  await minute(fresh(), dead)
  await minute(fresh(), (name, input) => runner.call(name, input).then(dead))
  await Promise.all([minute(fresh()), minute(fresh())])
  await minute(fresh())
  expect(texts(await alice.read('#app-issue-1')).map((text) => text.split('\n')[1])).toEqual([undefined, ...said])
})

test('feeds and other sources report what is new, and one that fails stops no other', async () => {
  const world = await start({ watch_sources: { tickets: 'tickets.mjs' } })
  const { repo, root, forge, commit, command, minute, news, alice, github } = world
  writeFiles(root, {
    'tickets.mjs': `export function poll({ target, cursor }) {
      if (target === 'bad') throw new Error('No such queue')
      return { cursor: (cursor ?? 0) + 1, events: cursor === 1 ? [{ text: 'Reopened' }] : [] }
    }`,
  })
  await command('watch 99; watch 2; watch new-issues #new; watch new-prs #new; watch repo .:docs #log')
  await command('watch tickets bad #desk; watch tickets T-1 #desk; watch pr 1 acme/gone')
  await minute()
  expect((await news('#app-leads')).sort()).toEqual([
    expect.stringMatching(/^Cannot read PR acme\/gone#1: .*Could not resolve to a Repository/),
    expect.stringMatching(/^Cannot read issue acme\/app#99: .*Could not resolve to an Issue/),
    'Cannot read tickets bad: No such queue',
  ])
  await news('#new')

  repo.edit(2, { state: 'closed' })
  repo.addIssue({ title: 'Help', author: 'stranger' })
  await propose(world, { 'b.txt': 'ours' })
  await forge.fileIssue({ key: 'k', title: 'Ours', body: '' })
  await forge.push('theirs', commit('main', { 'c.txt': 'c' }))
  repo.addPull({ branch: 'theirs' })
  await forge.push('main', commit(commit('main', { 'docs/a.md': 'a' }, 'Write docs'), { 'd.txt': 'd' }))
  await minute()
  await minute()
  expect(await news('#app-issue-2')).toEqual(['Watching issue acme/app#2: open.', 'issue acme/app#2 was closed.'])
  expect((await news('#new')).sort()).toEqual([
    'New: PR acme/app#6, from maria: theirs',
    'New: issue acme/app#3, from stranger: Help',
  ])
  expect((await alice.read('#log')).at(-1).text).toMatch(
    /^1 new commit on main of acme\/app in docs:\n\w{7} Write docs \(Ann\)$/,
  )
  expect((await alice.read('#desk')).slice(1)).toMatchObject([{ text: 'tickets T-1: Reopened', authorKind: 'guest' }])
  expect(await news('#app-leads')).toEqual([])

  github.requests.length = 0
  await minute()
  expect(github.requests.filter(({ resource }) => resource === 'core').map(({ status }) => status)).toEqual([
    304, 304, 304,
  ])
})

test('fifty idle pull requests take two requests a poll with three UIs open, and none while the allowance is spent', async () => {
  const world = await start()
  const { github, repo, command, minute, news } = world
  const { number } = await propose(world, { 'b.txt': 'b' })
  for (let more = 1; more < 50; more++) repo.addIssue({ ...repo.item(number), comments: [] })
  await command(
    repo.items
      .slice(2)
      .map((item) => `watch pr ${item.number}`)
      .join('\n'),
  )
  await minute()
  await news('#app-issue-1')
  github.requests.length = 0
  for (const _viewer of [1, 2, 3]) await openLiveTeam(world.alice.client)
  await minute()
  expect(github.requests.map(({ resource }) => resource)).toEqual(['graphql', 'graphql'])

  github.allowance = 0
  repo.comment(number, MARIA, 'Meanwhile')
  for (let minutes = 0; minutes < 30; minutes++) await minute()
  expect(github.requests).toHaveLength(3)
  expect(await command('watch list')).toContain("failing: GitHub's rate limit is reached until")
  github.allowance = 5000
  world.advance(1800)
  await minute()
  expect(await news('#app-issue-1')).toEqual(['maria commented on PR acme/app#3:'])
})

test('whatever happens between polls, a second look at the same state tells nothing', () => {
  const check = { name: 'test', url: null, output: null }
  const pulls = fc.record({
    state: fc.constantFrom('open', 'closed', 'merged'),
    draft: fc.boolean(),
    head: fc.constantFrom('a', 'b'),
    conflicts: fc.constantFrom(true, false, null),
    labels: fc.subarray(['x', 'y']),
    ci: fc.constantFrom(
      ...['none', 'pending'].map((state) => ({ state, checks: [] })),
      ...['pending', 'passed', 'failed'].map((state) => ({ state, checks: [{ ...check, state }] })),
    ),
    remarks: fc.subarray(['1', '2', '3'].map((id) => ({ id, body: id, own: id === '2' }))),
  })
  const property = fc.property(fc.array(pulls, { maxLength: 8 }), (history) => {
    let told = null
    const heard = []
    for (const { remarks, ...pull } of history) {
      const { cursor, events } = changesOf(told, pull, remarks, true)
      expect(changesOf(cursor, pull, remarks, true)).toMatchObject({ cursor, events: [] })
      for (const event of events.filter(({ type }) => type === 'ci'))
        expect(event).toMatchObject({ head: pull.head, state: pull.ci.state })
      heard.push(...events.flatMap(({ remark }) => remark?.id ?? []))
      told = cursor
    }
    const all = history.flatMap(({ remarks }) => remarks.filter(({ own }) => !own).map(({ id }) => id))
    expect(heard).toEqual([...new Set(all)])
  })
  fc.assert(property, { seed: 1, numRuns: 300 })
})
