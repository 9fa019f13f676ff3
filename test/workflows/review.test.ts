import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { recapSince } from '../../src/ui/model/recap.ts'
import { changeRig } from '../support/changes.ts'
import { TOKEN } from '../support/files.ts'
import { milestoneRig } from '../support/milestones.ts'
import { refused } from '../support/refusal.ts'

const numbered = (lines: number) => Array.from({ length: lines }, (_, at) => `the line number ${at + 1}\n`).join('')

test('a review goes as one, with its code; its comments are answered, and follow their lines', async () => {
  const { worker, call, told, as, add, plays } = await changeRig({ files: { 'cart.txt': numbered(20) } })
  const changed = numbered(20).replace('number 10\n', 'ten is new\n').replace('number 15\n', 'fifteen is new\n')
  const bob = await worker('bob', { 'cart.txt': changed })
  const draft = (line: number, text: string, more = {}) =>
    call('comments.draft', { ref: 'bob', place: { path: 'cart.txt', line, ...more }, text })
  const [first] = [
    await draft(10, 'Why ten?'),
    await draft(15, 'Take this out'),
    await draft(10, 'It was fine', { side: 'old' }),
  ]
  await refused(draft(99, 'Nowhere'), 'not_found', 'cart.txt:99')
  expect(await (await add('eve', 'human')).call('comments.list', { ref: 'bob' })).toEqual([])

  plays.bob = async ({ token }) => {
    await as(token).call('comments.answer', { id: first.id, text: 'It is the limit.' })
    bob.git('mv', 'cart.txt', 'basket.txt')
    bob.write({ 'basket.txt': `a heading\n\n${changed.replace('the line fifteen is new\n', '')}` })
  }
  expect(await call('comments.send', { ref: 'bob', verdict: 'request-changes', text: 'Two things' })).toMatchObject({
    comments: 3,
    woken: true,
  })
  const { prompt, rights } = await told('bob', 'Two things')
  expect(rights).toBe('write')
  expect(prompt).toContain(`${first.id} at cart.txt:10\n  7 | the line number 7`)
  expect(prompt).toContain('> 10 | the line ten is new')

  await expect
    .poll(() => call('comments.list', { ref: 'bob' }))
    .toMatchObject([
      {
        place: { path: 'basket.txt', line: 12 },
        outdated: false,
        awaitsAnswer: false,
        replies: [{ author: 'bob', text: 'It is the limit.' }],
      },
      { outdated: true, awaitsAnswer: true, original: { line: 15 } },
      { place: { path: 'basket.txt', side: 'old', line: 10 }, outdated: false },
    ])
})

test("what is new since the last look leaves out the base's own news, and a viewed mark lasts until its file changes", async () => {
  const { worker, call, diff, repo, land } = await changeRig()
  const bob = await worker('bob', { 'a.txt': 'a\n', 'b.txt': 'b\n' })
  const before = await diff('bob')
  expect(before.hasNew).toBe(false)
  for (const { path, version } of before.files) await call('changes.viewed', { ref: 'bob', path, version })

  bob.write({ 'b.txt': 'b\nmore\n' })
  repo.write({ 'theirs.txt': 'of the base\n' })
  repo.git('add', '.')
  repo.git('commit', '-m', 'Move the base')
  await diff('bob', { peek: true })
  await refused(land('bob'), 'conflict', 'changed since you were shown it')
  await refused(
    call('comments.send', { ref: 'bob', verdict: 'approve', patchId: before.patchId }),
    'conflict',
    'changed since',
  )

  const news = await diff('bob', { onlyNew: true })
  expect(news.files).toMatchObject([{ path: 'b.txt', kind: 'modified', added: 1, removed: 0 }])
  expect(await diff('bob')).toMatchObject({ hasNew: true, viewed: ['a.txt'], patchId: news.patchId })
  const listed = { ref: 'bob', patchId: before.patchId }
  expect((await call('changes.patches', { ...listed, paths: ['b.txt'] }))[0].patch).not.toContain('more')
  await refused(call('changes.content', { ...listed, path: 'check.sh', side: 'new' }), 'not_found')

  const [{ id }] = await land('bob')
  expect((await diff(id)).files.map(({ path }) => path)).toEqual(['a.txt', 'b.txt'])
})

test('a change shows why it was made, what its checks printed, its concerns and its turns', async () => {
  const { worker, call, task, as, changeOf, alice } = await changeRig({ check: `echo checked with ${TOKEN}` })
  await worker('bob')
  await task('bob', async ({ write, token }) => {
    write({ 'config.js': `export const token = '${TOKEN}'\n` })
    await as(token).call('changes.offer', { message: `Add the settings\n\nIt uses ${TOKEN}.` })
  })
  await expect.poll(() => changeOf('bob')).toMatchObject({ state: 'ready', checks: { passed: 1, failed: 0 } })
  expect(await call('changes.show', { ref: 'bob' })).toMatchObject({
    description: 'Add the settings\n\nIt uses [redacted].',
    reasons: [{ by: 'alice', text: '@bob go on' }],
    rounds: [{ stage: 'gate', checks: [{ exitCode: 0, output: 'checked with [redacted]' }] }],
    concerns: [{ kind: 'secret', text: expect.stringContaining('config.js') }],
  })
  expect((await call('changes.diff', { ref: 'bob' })).patch).toContain(TOKEN)

  await expect
    .poll(() => call('turns.list', { change: 'bob' }))
    .toMatchObject([{ agent: 'bob', usage: { inputTokens: 90 } }])
  const answer = (await alice.read('#app')).find(({ kind }) => kind === 'answer')
  expect((await call('turns.get', { id: answer.id })).page).toMatchObject([
    { kind: 'told', text: expect.stringContaining('@bob go on') },
    { title: 'Turn ended' },
  ])
})

test("a milestone's change is described whole, has its findings on their lines, and leaves a recap and nothing unread", async () => {
  const { begin, roles, asked, answer, call, rested, alice, turns } = await milestoneRig()
  const summaries = ['Adds the first thing.', 'Kept both tests.']
  roles.propose = () => ({ issues: [{ number: 1, needsPlan: false }] })
  roles.implement = ({ write }) =>
    write({ 'a.txt': `start\nround ${summaries.length}\n` }) && { summary: summaries.shift() }
  roles.review = () =>
    summaries.length > 0
      ? { approved: false, findings: [{ severity: 'major', place: 'a.txt:2', text: 'A test is lost' }] }
      : {}
  roles.close = () => ({ summary: 'It all shipped.', followUps: [{ title: 'Tidy up', body: 'Later.' }] })
  await begin()
  const request = await asked('merge')
  const ref = /Change (ch\d+)/.exec(request.detail)[1]
  expect((await call('changes.show', { ref })).description).toMatch(/^Adds the first thing\..*Kept both tests\.$/s)
  expect(await call('comments.list', { ref })).toMatchObject([
    { severity: 'major', place: { path: 'a.txt', line: 2 }, resolvedBy: expect.any(String) },
  ])
  expect(turns.filter(({ step }) => step === 'implement')[1].prompt).toContain('> 2 | round 2')

  await answer(request)
  await rested()
  const unread = await call('messages.unread', {})
  expect(unread).toEqual([])
  expect(await recapSince('2027-01-01T00:00:00Z').load(alice.client)).toMatchObject({
    landed: [{ id: ref }],
    failed: [],
    waiting: [],
    milestones: [{ status: 'completed', summary: 'It all shipped.', followUps: ['Tidy up'] }],
    spent: { turns: turns.length },
  })
})

test('a secret in a diff is neither committed nor pushed until a person has passed it', async () => {
  const { begin, roles, asked, answer, repo, rested, turns } = await milestoneRig()
  const contents = [`token=${TOKEN}\n`, `sample=${TOKEN.replace('Zx8', 'Ab1')}\n`]
  roles.propose = () => ({ issues: [{ number: 1, needsPlan: false }] })
  roles.implement = ({ write }) => write({ 'a.txt': contents.shift() }) && {}
  await begin({ autoMerge: true })
  const first = await asked('secret')
  expect(first.detail).toContain('a.txt seems to gain a secret')
  await answer(first, false, 'That one is real')
  await answer(await asked('secret', first))
  await rested()
  expect(turns.filter(({ step }) => step === 'implement')[1].prompt).toContain('That one is real')
  expect(readFileSync(join(repo.root, 'a.txt'), 'utf8')).toMatch(/^sample=ghp_Ab1/)
  expect(repo.git('log', '--all', '-p')).not.toContain(TOKEN)
})

test('a secret that a worker has committed and taken out again is not in what a milestone pushes', async () => {
  const { begin, roles, repo, rested } = await milestoneRig()
  roles.propose = () => ({ issues: [{ number: 1, needsPlan: false }] })
  roles.implement = ({ write, cwd }) => {
    write({ 'a.txt': `token=${TOKEN}\n` })
    repo.git('-C', cwd, 'add', '--all')
    repo.git('-C', cwd, 'commit', '--quiet', '--message', 'Try it')
    return write({ 'a.txt': 'token from the environment\n' }) && {}
  }
  await begin({ autoMerge: true })
  await rested()
  expect(repo.read('a.txt')).toBe('token from the environment\n')
  expect(repo.git('log', 'main', '-p')).not.toContain(TOKEN)
})

test('a change with a secret lands only for someone who has looked at it', async () => {
  const { worker, call } = await changeRig()
  await worker('bob', { 'a.txt': `token=${TOKEN}\n` })
  await expect(call('changes.land', { refs: ['bob'] })).rejects.toThrow('a.txt seems to gain a secret')
  await call('changes.diff', { ref: 'bob' })
  expect(await call('changes.land', { refs: ['bob'] })).toMatchObject([{ state: 'landed' }])
})
