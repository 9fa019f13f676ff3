import { chmodSync, existsSync, readFileSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { toolNamed } from '../../src/gateways/mcp/server.ts'
import { changeRig } from '../support/changes.ts'
import { texts } from '../support/hub.ts'

const lines = (count: number) => Array.from({ length: count }, (_, at) => `line ${at}\n`).join('')

/** The team tool, as the agent of a turn has it. */
async function teamTool({ hub }, { token, agent }, input) {
  const caller = await hub.authenticate(token)
  return toolNamed('team').run(
    { name: agent, hosted: true, call: (name, given) => hub.call(caller, name, given) },
    input,
  )
}

test("an agent's work is listed, shown and landed as one commit, and its worktree goes on from there", async () => {
  const { worker, call, diff, land, repo, changeOf } = await changeRig({
    env: { BULLPEN_PERMISSIONS: 'edits', BULLPEN_CHECKS: '["sh check.sh"]' },
  })
  const ann = await worker('ann', { 'has/cart': 'one\n', 'secret.txt': 'hunter2\n' })
  ann.git('add', '--all')
  ann.git('commit', '--quiet', '--message', 'Add the cart')
  rmSync(join(ann.cwd, 'secret.txt'))
  ann.write({ 'uses/shop': 'cart\n' })
  repo.commit({ 'README.md': 'Hello\n' })
  repo.write({ 'has/total': 'mine\n' })

  expect(await call('changes.list', {})).toMatchObject([
    {
      title: 'Add the cart',
      author: 'ann',
      state: 'open',
      branch: 'bullpen/ann',
      base: 'main',
      ahead: 1,
      behind: 1,
      dirty: true,
    },
  ])
  const shown = await diff('ann')
  expect(shown.files).toMatchObject([
    { path: 'has/cart', added: 1, removed: 0 },
    { path: 'uses/shop', added: 1, removed: 0 },
  ])
  expect(shown.patch).toContain('+cart')

  expect(await land('ann')).toMatchObject([
    { id: shown.id, state: 'landed', verified: true, commit: repo.git('rev-parse', 'main') },
  ])
  expect(repo.git('log', '--format=%s')).toBe('Add the cart\nA change\nA change')
  expect(repo.git('log', '--format=%s', '--', 'secret.txt')).toBe('')
  expect(repo.git('status', '--short')).toBe('M has/total')
  expect(ann.git('rev-parse', 'HEAD')).toBe(repo.git('rev-parse', 'main'))
  expect(await call('changes.list', {})).toMatchObject([{ state: 'landed' }])
  expect(await land('ann'), 'a second try').toMatchObject([{ id: shown.id, state: 'landed' }])
  expect((await diff('ann')).files).toEqual([])

  ann.write({ 'has/more': 'yes\n' })
  expect(await changeOf('ann')).toMatchObject({ state: 'open', ahead: 0, behind: 0, dirty: true })
  expect((await diff('ann')).files).toMatchObject([{ path: 'has/more' }])
})

test('an approval is of the patch that was shown: it outlasts a base that moves cleanly, and nothing else', async () => {
  const { worker, call, diff, land, repo, add } = await changeRig({ files: { 'list.txt': lines(9) } })
  const ann = await worker('ann', { 'list.txt': lines(9).replace('line 4', 'four') })
  const first = await diff('ann')
  ann.write({ 'list.txt': lines(9).replace('line 4', 'four ') })
  await expect(land('ann')).rejects.toMatchObject({
    code: 'conflict',
    hint: expect.stringContaining(`bullpen diff ${first.id}`),
  })
  const second = await diff('ann', { paths: ['list.txt'] })
  await expect(call('changes.land', { refs: ['ann'], patchIds: { ann: first.patchId } })).rejects.toThrow(
    'has changed since you were shown it',
  )
  await expect((await add('bob')).call('changes.land', { refs: ['ann'] })).rejects.toMatchObject({ code: 'forbidden' })

  repo.commit({ 'list.txt': `new\n${lines(9).replace('line 6', 'six')}` })
  expect(await call('changes.land', { refs: ['ann'], patchIds: { ann: second.patchId } })).toMatchObject([
    { state: 'landed' },
  ])
  expect(repo.read('list.txt')).toMatch(/^new\n[\s\S]*four \nline 5\nsix/)
})

test('a commit that the person dropped stays dropped, in the files and in history', async () => {
  const { worker, diff, land, repo, task } = await changeRig()
  repo.commit({ 'key.pem': 'secret\n' })
  const [ann, bob] = [await worker('ann', { 'has/a': 'a\n' }), await worker('bob', { 'has/b': 'b\n' })]
  bob.git('add', '--all')
  bob.git('commit', '--quiet', '--message', 'Add b')
  repo.git('reset', '--quiet', '--hard', 'HEAD~')

  expect((await diff('ann')).files).toMatchObject([{ path: 'has/a' }])
  expect(await land('ann')).toMatchObject([{ state: 'landed' }])
  await task('bob')
  for (const git of [repo.git, ann.git, bob.git]) expect(git('log', '--format=%s', '--', 'key.pem')).toBe('')
  expect(existsSync(join(bob.cwd, 'key.pem'))).toBe(false)
  expect(bob.git('log', '--format=%s', 'main..')).toBe('Add b')
})

test('a change lands on the branch that it came from, or on one that a person names', async () => {
  const { worker, call, land, repo } = await changeRig()
  repo.git('switch', '--quiet', '--create', 'wip')
  repo.commit({ 'half.txt': 'done\n' })
  await worker('ann', { 'has/a': 'a\n' })
  await worker('bob', { 'has/b': 'b\n' })
  repo.git('switch', '--quiet', '--detach')
  await worker('cat', { 'has/c': 'c\n' })
  repo.git('switch', '--quiet', 'main')

  await land('ann')
  await expect(land('cat')).rejects.toMatchObject({ hint: expect.stringContaining('--base BRANCH') })
  await expect(call('changes.land', { refs: ['bob'], base: 'mian' })).rejects.toThrow('no branch "mian"')
  await call('changes.land', { refs: ['bob', 'cat'], base: 'main' })
  expect(repo.git('diff', '--name-status', 'main', 'wip')).toBe('A\thalf.txt\nA\thas/a\nD\thas/b\nD\thas/c')
  expect(repo.git('status', '--short')).toBe('')
})

test('of two changes that pass alone and fail together, the second goes back with the output and the first', async () => {
  const { worker, land, repo, told, alice, call } = await changeRig()
  const ann = await worker('ann')
  ann.git('mv', 'has/total', 'has/sum')
  ann.git('commit', '--quiet', '--message', 'Rename total to sum')
  await worker('bob', { 'uses/test': 'total\n' })
  await worker('cat', { 'has/c': 'c\n' })

  const [first, second, third] = await land('ann', 'cat', 'bob').then(([a, c, b]) => [a, b, c])
  expect([first.state, second.state, third.state]).toEqual(['landed', 'open', 'landed'])
  expect(second.detail).toContain(`clash with ${first.id} by ann`)
  expect(existsSync(join(repo.root, 'uses/test'))).toBe(false)
  const turn = await told('bob', 'cannot land yet')
  expect(turn).toMatchObject({ rights: 'write', prompt: expect.stringContaining('uses/test needs has/total') })
  expect(existsSync(join(turn.cwd, 'has/sum')), 'it has the base that it failed on').toBe(true)
  const answer = async () => (await alice.read('#app')).find(({ author }) => author === 'bob')
  await expect.poll(answer).toMatchObject({ text: 'Done.' })
  expect(await call('deliveries.list', { message: (await answer()).id })).not.toMatchObject([{ state: 'pending' }])
})

test.each([
  ['all good', -1, 1],
  ['the first bad', 0, 9],
  ['the sixth bad', 5, 9],
])('eight changes, %s, are checked together', async (_, bad, most) => {
  const { worker, land, repo, checksRun } = await changeRig()
  const names = Array.from({ length: 8 }, (_, at) => `w${at}`)
  for (const [at, name] of names.entries())
    await worker(name, { [`uses/${name}`]: at === bad ? 'nothing\n' : 'total\n' })
  expect((await land(...names)).map(({ state }) => state)).toEqual(
    names.map((_, at) => (at === bad ? 'open' : 'landed')),
  )
  expect(checksRun()).toBeLessThanOrEqual(most)
  expect(repo.git('rev-list', '--count', 'main')).toBe(bad < 0 ? '9' : '8')
})

test('a check that fails once convicts nobody, and one that fails on the base too is only reported', async () => {
  const flaky = await changeRig({ check: 'test -e "$HOME/ran" || { touch "$HOME/ran"; exit 1; }' })
  await flaky.worker('ann', { 'has/a': 'a\n' })
  expect(await flaky.land('ann')).toMatchObject([{ state: 'landed', verified: true }])

  flaky.repo.commit({ 'check.sh': 'exit 1' })
  await flaky.worker('bob', { 'has/b': 'b\n' })
  expect(await flaky.land('bob')).toMatchObject([
    { state: 'landed', verified: false, detail: expect.stringContaining('Failing on the base already') },
  ])
})

test.each([
  ['sh test.sh', false],
  ['npm run lint', true],
])('if `%s` fails on the base and another check passes, a landing is verified: %s', async (failing, verified) => {
  const files = { 'test.sh': 'exit 1', 'package.json': '{"scripts":{"lint":"exit 1"}}' }
  const { worker, land } = await changeRig({ files, env: { BULLPEN_CHECKS: JSON.stringify(['true', failing]) } })
  await worker('ann', { 'has/a': 'a\n' })
  expect(await land('ann')).toMatchObject([{ state: 'landed', verified }])
})

test('checks see only what the commit holds', async () => {
  const { worker, land } = await changeRig({ files: { '.gitignore': 'has/built\n' } })
  await worker('ann', { 'has/built': 'ignored\n', 'uses/it': 'built\n' })
  expect(await land('ann')).toMatchObject([
    { state: 'open', detail: expect.stringContaining('went back to its author') },
  ])
})

test("landing changes nothing while the person's files are in the way, and is not upset by their hooks", async () => {
  const { worker, land, repo } = await changeRig()
  await worker('ann', { 'has/total': 'theirs\n', 'has/a': 'a\n' })
  await worker('bob', { 'has/b': 'b\n' })
  repo.write({ 'has/total': 'mine\n' })
  const [ann, bob] = await land('ann', 'bob')
  expect([ann.state, bob.state]).toEqual(['ready', 'landed'])
  expect(ann.detail).toContain('would overwrite your uncommitted has/total')
  expect(repo.git('status', '--short')).toBe('M has/total')

  repo.git('checkout', '--quiet', '.')
  repo.write({ '.git/hooks/prepare-commit-msg': '#!/bin/sh\nexit 1\n' })
  chmodSync(join(repo.root, '.git/hooks/prepare-commit-msg'), 0o755)
  expect(await land('ann')).toMatchObject([{ state: 'landed' }])
  expect(repo.git('status', '--short')).toBe('')
})

test('a checkout whose filter fails half-way is put back', async () => {
  const { worker, land, repo } = await changeRig({ env: { BULLPEN_CHECKS: '[]' } })
  await worker('ann', { 'has/a': 'a\n', 'has/base': 'changed\n', 'z.bin': 'z\n' })
  repo.write({ '.git/info/attributes': '*.bin filter=broken\n' })
  for (const [key, value] of Object.entries({ clean: 'cat', smudge: 'false', required: 'true' }))
    repo.git('config', `filter.broken.${key}`, value)
  const before = repo.git('rev-parse', 'main')
  expect(await land('ann')).toMatchObject([{ state: 'ready', detail: expect.stringContaining('Nothing was changed') }])
  expect([repo.git('rev-parse', 'main'), repo.git('status', '--short')]).toEqual([before, ''])
})

test('a worktree takes in its base before a task, and authors hear of conflicts without a turn', async () => {
  const { worker, task, repo, land, turns, told, plays } = await changeRig()
  const ann = await worker('ann', { 'has/total': 'by ann\n' })
  const bob = await worker('bob', { 'has/total': 'by bob\n' })
  await worker('cat', { 'has/c': 'c\n' })
  repo.commit({ 'news.txt': 'new\n' })

  const { prompt } = await task('ann')
  expect(prompt).toContain('has taken in the newest commits of main')
  expect(prompt).toMatch(/conflicts with ch\d+ by bob in "has\/total"/)
  expect(ann.git('status', '--short')).toBe('M has/total')
  expect(existsSync(join(ann.cwd, 'news.txt'))).toBe(true)
  expect((await task('cat')).prompt).not.toContain('conflicts with')
  expect((await task('bob')).prompt).toMatch(/conflicts with ch\d+ by ann/)
  expect(turns).toHaveLength(3)

  await land('ann')
  expect((await task('bob')).prompt).toContain('so your worktree was left as it is')
  expect(readFileSync(join(bob.cwd, 'has/total'), 'utf8')).toBe('by bob\n')

  plays.bob = ({ cwd, write }) =>
    readFileSync(join(cwd, 'has/total'), 'utf8').includes('<<<<<<<') &&
    write({ 'has/total': 'by both\n' }) &&
    'Resolved.'
  expect(await land('bob')).toMatchObject([
    { state: 'open', detail: expect.stringContaining('conflicts with main in has/total') },
  ])
  await told('bob', "git's markers")
  await expect.poll(() => readFileSync(join(bob.cwd, 'has/total'), 'utf8')).toBe('by both\n')
  expect(await land('bob')).toMatchObject([{ state: 'landed' }])
  expect(repo.read('has/total')).toBe('by both\n')
})

test('an agent offers its work, a teammate reviews that commit, and landing it runs no check again', async () => {
  const rig = await changeRig()
  const { worker, task, plays, changeOf, told, land, checksRun, repo, alice, call } = rig
  const ann = await worker('ann')
  await call('agents.spawn', { name: 'bob', harness: 'claude', cwd: repo.root })
  const offer = (turn) => teamTool(rig, turn, { action: 'offer', text: 'Add a cart\n\nFor the shop.', name: 'bob' })
  const read = []
  plays.bob = async (turn) => {
    const [, name, commit] = /name (ch\d+).*commit (\w+)/.exec(turn.prompt)
    read.push(await teamTool(rig, turn, { action: 'diff', name }))
    await teamTool(rig, turn, { action: read.length > 1 ? 'approve' : 'reject', name, commit, text: 'Name it well.' })
  }
  await task('ann', (turn) => turn.write({ 'has/cart': 'x\n' }) && offer(turn))
  await told('ann', 'bob wants changes to')
  expect(read[0]).toContain('+x')
  const stale = ann.git('rev-parse', 'HEAD')

  await task('ann', (turn) => turn.write({ 'has/cart': 'cart\n' }) && offer(turn))
  await expect
    .poll(() => changeOf('ann'))
    .toMatchObject({ state: 'ready', title: 'Add a cart', reviews: [{ by: 'bob', approved: true }] })
  await expect(call('changes.review', { ref: 'ann', commit: stale, approved: true })).rejects.toThrow('does not count')
  expect(texts(await alice.read('#app')).join('\n')).toMatch(/ann offers ch\d+ \(Add a cart\). 1 check passed/)

  const before = checksRun()
  expect(await land('ann')).toMatchObject([{ state: 'landed', verified: true }])
  expect(checksRun()).toBe(before)
  expect(repo.git('log', '-1', '--format=%B')).toContain('For the shop.')
})

test('a change is sent back with words, or dropped with its work saved', async () => {
  const { worker, call, told, task, repo } = await changeRig()
  const ann = await worker('ann', { 'has/a': 'a\n' })
  expect(await call('changes.revise', { ref: 'ann', text: 'Ask @cat about it' })).toMatchObject({ author: 'ann' })
  expect(await told('ann', 'Ask @cat about it')).toMatchObject({ rights: 'write' })

  await expect.poll(async () => (await call('agents.list', {}))[0].status).toBe('idle')
  await call('changes.drop', { ref: 'ann' })
  await expect.poll(() => ann.git('status', '--short')).toBe('')
  expect(repo.git('show', 'refs/bullpen/saved/ann:has/a')).toBe('a')
  const dropInTurn = () => call('changes.drop', { ref: 'ann' }).catch(({ hint }) => refusals.push(hint))
  const refusals = []
  expect((await task('ann', dropInTurn)).prompt).toContain('dropped your last change')
  expect(refusals).toEqual(['`bullpen interrupt ann` ends that turn.'])
  await expect(call('changes.diff', { ref: 'nobody' })).rejects.toMatchObject({
    code: 'not_found',
    hint: '`bullpen changes` lists them.',
  })
})

test('commit hooks are part of the gate: a failure goes back, and a rewrite needs another look', async () => {
  const { worker, land, diff, repo, told } = await changeRig({
    env: { BULLPEN_PERMISSIONS: 'edits', BULLPEN_CHECKS: '[]' },
  })
  repo.write({
    '.git/hooks/pre-commit': '#!/bin/sh\n! grep -H TODO has/a || exit 1\nsed -i "s/ *$//" has/a && git add has/a\n',
  })
  chmodSync(join(repo.root, '.git/hooks/pre-commit'), 0o755)
  const ann = await worker('ann', { 'has/a': 'TODO\n' })
  expect(await land('ann')).toMatchObject([{ state: 'open', detail: expect.stringContaining('a commit hook failed') }])
  await told('ann', 'has/a:TODO')

  ann.write({ 'has/a': 'done  \n' })
  await diff('ann')
  expect(await land('ann')).toMatchObject([
    { state: 'open', detail: expect.stringContaining('hooks have rewritten it') },
  ])
  await diff('ann')
  expect(await land('ann')).toMatchObject([{ state: 'landed' }])
  expect(repo.read('has/a')).toBe('done\n')
})
