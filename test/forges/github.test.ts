import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { setTrust } from '../../src/config/trust.ts'
import { findToken, webOrigin } from '../../src/forges/github/token.ts'
import { getPull, reviewVerdict } from '../../src/forges/rules.ts'
import { Settings } from '../../src/protocol/settings.ts'
import { BOT, MARIA, TOKEN } from '../github/stand-in.ts'
import { temporaryDirectory, writeFiles } from '../support/files.ts'
import { gitHubWorld, propose } from '../support/forges.ts'

const ISSUE = { kind: 'issue', number: 1 }
const approved = ({ head }) => ({ head, base: 'main', approvedBy: 'alice' })

test('the stand-in refuses what GitHub would, and notices what breaks its schemas', async () => {
  const world = await gitHubWorld()
  const { github, repo } = world
  const { number } = await propose(world, { 'b.txt': 'b' })
  const post = (url: string, body) =>
    fetch(url, { method: 'POST', headers: { authorization: `Bearer ${TOKEN}` }, body: JSON.stringify(body) })
  const reviews = `${github.url}/repos/acme/app/pulls/${number}/reviews`
  expect(await (await post(reviews, { event: 'APPROVE' })).json()).toMatchObject({
    errors: ['Can not approve your own pull request'],
  })
  expect(github.faults).toEqual([])

  await post(reviews, { event: 'LIKE', colour: 'red' })
  await post(github.url.replace('v3', 'graphql'), { query: '{ viewer { nickname } }' })
  repo.items[0].title = 7
  await world.forge.milestone('v1').catch(() => {})
  expect(github.faults.splice(0).join('\n')).toMatch(
    /not take colour.*event must be equal.*"nickname".*title must be string/s,
  )
})

test('a write whose answer was lost is not made again', async () => {
  const world = await gitHubWorld()
  const { github, repo, forge, commit } = world
  const head = commit('main', { 'b.txt': 'b' })
  await forge.push('one', head)
  const steps = [
    () => forge.openPull({ branch: 'one', base: 'main', title: 'One', body: '', closes: 1 }),
    () => forge.comment(ISSUE, { key: 'k', by: 'lead', text: 'x'.repeat(100_000) }),
    () => forge.verdict(3, { key: 'v', by: 'reviewer', text: 'No', commit: head, approved: false }),
    () => forge.fileIssue({ key: 'f', title: 'Later', body: '', milestone: 'v1' }),
    () => forge.markReady(3).then(() => forge.merge(3, approved({ head }))),
  ]
  for (const step of steps) {
    github.trouble = (line) => (/^(POST|PUT) \/api\/v3/.test(line) ? 'lose the answer' : undefined)
    await expect(step()).rejects.toMatchObject({ code: 'unreachable' })
    await step()
  }
  expect(repo.items.map(({ state, comments, reviews }) => [state, comments.length, reviews.length])).toEqual([
    ['closed', 1, 0],
    ['open', 0, 0],
    ['merged', 0, 1],
    ['open', 0, 0],
  ])
})

test('reads every page, pays nothing for what is unchanged, and tells who wrote what', async () => {
  const { github, repo, forge } = await gitHubWorld()
  repo.permissions.reader = 'read'
  await forge.comment(ISSUE, { key: 'k', by: 'lead', text: 'Ours' })
  const ours = repo.items[0].comments[0].body
  repo.comment(1, BOT, `${ours.replace(/^/gm, '> ')}\n\nA person on the same login`)
  repo.comment(1, 'stranger', ours)
  repo.comment(1, 'reader', 'A collaborator who cannot push')
  for (let count = 4; count < 100; count++) repo.comment(1, MARIA, `${count}`)
  expect((await forge.remarks(ISSUE)).slice(0, 5).map(({ own, trusted }) => [own, trusted])).toEqual([
    [true, true],
    [false, true],
    [false, false],
    [false, false],
    [false, true],
  ])
  repo.comment(1, MARIA, 'The first of a new page')
  expect(await forge.remarks(ISSUE)).toHaveLength(101)
  github.requests.length = 0
  expect(await forge.remarks(ISSUE)).toHaveLength(101)
  expect(new Set(github.requests.map(({ status }) => status))).toEqual(new Set([304]))

  repo.addIssue({
    title: 'Third',
    body: 'Blocked by other/repo#1',
    author: 'stranger',
    milestone: 'v1',
    blockedBy: [{ number: 2 }],
  })
  expect((await forge.milestone('V1')).issues.at(-1)).toMatchObject({ dependsOn: [2], trusted: false })
})

test('an issue that an open one of another repository blocks is left out, until that is closed', async () => {
  const { repo, forge } = await gitHubWorld()
  const of = Object.assign((await gitHubWorld()).repo, { name: 'acme/library' })
  repo.addIssue({ title: 'Third', milestone: 'v1', blockedBy: [{ of, number: 1 }] })
  const { issues, leftOut } = await forge.milestone('v1')
  expect([issues.length, leftOut]).toEqual([
    2,
    [{ title: 'Third', reason: 'It is blocked by acme/library#1.', unclear: true }],
  ])
  of.item(1).state = 'closed'
  expect((await forge.milestone('v1')).issues.at(-1)).toMatchObject({ title: 'Third', dependsOn: [] })
})

test('sends nothing while a rate limit lasts, and goes on after it', async () => {
  const { github, forge, advance, now } = await gitHubWorld()
  const staysQuietFor = async (seconds: number, read = () => forge.issues([1])) => {
    await expect(read()).rejects.toMatchObject({ code: 'rate_limited', retryAtMs: now() + seconds * 1000 })
    const sent = github.requests.length
    advance(seconds - 1)
    await expect(read()).rejects.toMatchObject({ code: 'rate_limited' })
    expect(github.requests).toHaveLength(sent)
    advance(1)
  }
  github.allowance = 0
  await staysQuietFor(3600)
  await staysQuietFor(3600, () => forge.baseBranch())
  github.allowance = 5000
  expect(await forge.baseBranch()).toBe('main')
  github.secondaryLimit = {}
  await staysQuietFor(60)
  await staysQuietFor(120)
  github.secondaryLimit = { retryAfter: 7 }
  await staysQuietFor(7)
  github.secondaryLimit = null
  expect(await forge.issues([1])).toMatchObject([{ title: 'First' }])

  github.trouble = () => 502
  await expect(forge.issues([1])).rejects.toMatchObject({ code: 'unavailable' })
})

test('CI is the latest run of each check and status, on every page, and a new head is given time to get some', async () => {
  const world = await gitHubWorld()
  const { repo, forge, advance } = world
  repo.ci = () => undefined
  const { number, head } = await propose(world, { 'b.txt': 'b' })
  const state = async () => (await getPull(forge, number)).ci.state
  expect(await state()).toBe('pending')
  advance(90)
  expect(await state()).toBe('none')
  repo.setCi(head, { 'legacy/build': 'error', test: 'failure' })
  repo.setCi(head, Object.fromEntries(Array.from({ length: 120 }, (_, at) => [`job ${at}`, 'skipped'])))
  repo.setCi(head, { test: 'pending' })
  expect(await state()).toBe('failed')
  repo.setCi(head, { 'legacy/build': 'success' })
  expect(await state()).toBe('pending')
  repo.setCi(head, { test: 'success' })
  expect(await state()).toBe('passed')
})

test("respects branch protection even with an administrator's token, and counts only approvers' reviews of the head", async () => {
  const approvers = ['Maria', BOT, 'gone']
  const world = await gitHubWorld({ approvers, merge_method: 'squash' })
  const { github, repo, forge, commit, git } = world
  repo.drafts = false
  const pull = await propose(world, { 'b.txt': 'b' })
  const { number, head, branch } = pull
  const verdict = async (at) => reviewVerdict(await forge.remarks({ kind: 'pr', number }), at, approvers).state
  repo.permissions.Maria = 'write'
  expect((await forge.markReady(number)).warnings).toEqual([
    expect.stringContaining('bot is the author'),
    expect.stringContaining('gone could not'),
  ])
  expect(repo.item(number).requested).toEqual(['Maria'])

  repo.protection = { reviews: true, checks: ['deploy'], upToDate: true }
  repo.review(number, 'stranger', 'APPROVED')
  expect(await verdict(head)).toBe('none')
  expect(await forge.merge(number, approved(pull))).toMatchObject({
    obstacle: 'protected',
    explanation: expect.stringContaining('needs an approving review'),
  })
  repo.review(number, MARIA, 'CHANGES_REQUESTED')
  repo.review(number, MARIA, 'COMMENTED', 'Still')
  expect(await verdict('another')).toBe('changes-requested')
  repo.review(number, MARIA, 'APPROVED')
  expect([await verdict(head), await verdict('another')]).toEqual(['approved', 'none'])
  expect(await forge.merge(number, approved(pull))).toMatchObject({
    explanation: expect.stringContaining('required check'),
  })
  await forge.push('main', commit('main', { 'c.txt': 'c' }))
  expect(await forge.merge(number, approved(pull))).toMatchObject({ obstacle: 'behind' })

  repo.protection = {}
  const later = commit(head, { 'b.txt': 'slipped in' })
  github.trouble = (line) => (line.startsWith('PUT') ? forge.push(branch, later) : undefined)
  expect(await forge.merge(number, approved(pull))).toMatchObject({ obstacle: 'moved' })
  const { commit: merged } = await forge.merge(number, approved({ head: later }))
  await forge.fetch('main')
  expect(git('rev-list', '--count', merged)).toBe('3')
})

test("the token reaches neither the repository's hooks, its credential helpers nor its files", async () => {
  const world = await gitHubWorld()
  const { root, directory, git, github, forge } = world
  const seen = join(directory, 'seen')
  const spy = `#!/bin/sh\nexport -p > '${seen}'\n`
  writeFiles(root, { '.git/hooks/pre-push': spy, '.git/spy': spy })
  git('config', 'credential.helper', join(root, '.git/spy'))
  await propose(world, { 'b.txt': 'b' })
  expect(existsSync(seen)).toBe(false)
  expect(readFileSync(join(root, '.git/config'), 'utf8')).not.toContain(TOKEN)

  github.token = 'a newer one'
  for (const refused of [() => forge.issues([1]), () => forge.fetch('main')]) {
    const { message } = await refused().catch((error) => error)
    expect(message).toMatch(/401|Authentication failed/)
    expect(message).not.toContain(TOKEN)
  }
})

test('finds the token in the environment or with gh, and sends it only where a trusted setting says', async () => {
  const bin = writeFiles(temporaryDirectory(), { gh: '#!/bin/sh\necho "$1-$2-$4"\n' })
  const url = 'http://127.0.0.1:1/api/v3'
  expect(await findToken({ PATH: bin, GH_TOKEN: 'a', GITHUB_TOKEN: 'b' }, url)).toBe('a')
  expect(await findToken({ PATH: bin, GITHUB_TOKEN: 'b' }, url)).toBe('b')
  expect(await findToken({ PATH: bin }, url)).toBe('auth-token-127.0.0.1:1')
  await expect(findToken({ PATH: join(bin, 'none') }, url)).rejects.toThrow('There is no GitHub token')
  expect(webOrigin('https://api.example.com')).toBe('https://example.com')
  expect(webOrigin('https://api.example.com/api/v3')).toBe('https://api.example.com')
  expect(Settings.safeParse({ githubApiUrl: 'http://example.com' }).success).toBe(false)

  const { github, home, root, open, configure } = await gitHubWorld()
  configure({ repo: 'acme/app', github_api_url: github.url })
  setTrust(home, root, false)
  expect((await open()).kind).toBe('local')
  await expect(open({ repo: 'acme/app' })).rejects.toThrow('not trusted')
})

test('in a project of several repositories, finds each clone inside its directory', async () => {
  const { directory, root, forges } = await gitHubWorld()
  expect(await (await forges.open(directory, { repo: 'Acme/App' })).checkout()).toBe(root)
  await expect((await forges.open(directory, { repo: 'acme/web' })).checkout()).rejects.toThrow(
    'has acme/web as its remote',
  )
})
