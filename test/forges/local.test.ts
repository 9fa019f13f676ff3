import { existsSync, readFileSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { getPull } from '../../src/forges/rules.ts'
import { sift } from '../../src/workflows/milestone/workable.ts'
import { writeFiles } from '../support/files.ts'
import { approvalIn, localWorld, propose } from '../support/forges.ts'

const settled = async (forge, { number }) => {
  await expect.poll(async () => (await getPull(forge, number)).ci.state, { interval: 100 }).not.toBe('pending')
  return (await getPull(forge, number)).ci
}

async function readyToMerge(files, settings = {}) {
  const world = await localWorld({ checks: [], ...settings })
  const pull = await propose(world, files)
  await world.forge.markReady(pull.number)
  expect(await settled(world.forge, pull)).toMatchObject({ state: 'none' })
  const merge = () => world.forge.merge(pull.number, approvalIn(world, pull))
  return { ...world, pull, merge, read: (path: string) => readFileSync(join(world.root, path), 'utf8') }
}

test("a merge leaves the user's edits, untracked and ignored files as they are, or does not happen", async () => {
  const { root, git, merge, read } = await readyToMerge({
    'a.txt': 'two\n',
    'new.txt': 'theirs',
    'secret.env': 'theirs',
  })
  git('config', 'merge.autoStash', 'true')
  const before = git('rev-parse', 'main')
  for (const path of ['a.txt', 'new.txt', 'secret.env']) {
    writeFiles(root, { [path]: 'mine' })
    expect(await merge()).toMatchObject({
      obstacle: 'checkout',
      explanation: expect.stringContaining(`uncommitted ${path}`),
    })
    expect([read(path), git('rev-parse', 'main')]).toEqual(['mine', before])
    rmSync(join(root, path))
    git('checkout', '--', 'a.txt')
  }

  writeFiles(root, { 'staged.txt': 'staged', '.gitignore': 'edited' })
  git('add', 'staged.txt')
  expect(await merge()).toMatchObject({ merged: true })
  expect(['a.txt', '.gitignore'].map(read)).toEqual(['two\n', 'edited'])
  expect(git('status', '--porcelain', '--untracked-files=no')).toBe('M .gitignore\nA  staged.txt')
  expect(git('stash', 'list')).toBe('')
})

test('waits out a rebase of the base, and merges without touching a checkout that is on another branch', async () => {
  const { git, merge, read } = await readyToMerge({ 'a.txt': 'two\n' }, { merge_method: 'squash' })
  git('-c', 'sequence.editor=echo break >', 'rebase', '--interactive', 'HEAD')
  expect(await merge()).toMatchObject({ obstacle: 'checkout' })
  git('rebase', '--abort')
  git('switch', '--quiet', '--create', 'mine')
  expect(await merge()).toMatchObject({ merged: true })
  expect([read('a.txt'), git('show', 'main:a.txt'), git('rev-list', '--count', 'main')]).toEqual(['one\n', 'two', '2'])
})

test('a squash by hand counts as the merge, and a change that undoes itself does not', async () => {
  const { git, forge, commit, pull } = await readyToMerge({ 'a.txt': 'two\n' })
  const undone = commit(pull.head, { 'a.txt': 'one\n' })
  await forge.push(pull.branch, undone)
  expect((await getPull(forge, 1)).state).toBe('open')
  await expect(forge.push(pull.branch, 'main', undone)).rejects.toThrow('No commits')
  const redone = commit(undone, { 'a.txt': 'three\n' })
  await forge.push(pull.branch, redone)
  git('merge', '--quiet', '--squash', redone)
  git('commit', '--quiet', '-m', 'Squashed')
  expect(await getPull(forge, 1)).toMatchObject({ state: 'merged', mergeCommit: git('rev-parse', 'main') })
})

test('CI runs on the pushed commit alone, without the token, and starts again after a restart', async () => {
  const world = await localWorld({ checks: ['echo "token:$GH_TOKEN:"; test -e BACKLOG.md'] })
  const { forges, restart, root, git, home, env } = world
  env.GH_TOKEN = 'dummy'
  await forges.stop()
  const pull = await propose(world, { 'b.txt': 'b' })
  const again = restart()
  expect(await settled(await again.open(root), pull)).toMatchObject({
    state: 'failed',
    checks: [{ output: 'token::\nIt failed (exit 1).' }],
  })
  await again.stop()
  expect(git('worktree', 'list').split('\n')).toHaveLength(1)
  expect(existsSync(join(home.root, 'ci'))).toBe(true)
})

test('a red commit that is pushed again is checked again', async () => {
  const world = await localWorld({ checks: ['test -e "$HOME/online"'] })
  const { forge, directory } = world
  const pull = await propose(world, { 'b.txt': 'b' })
  expect((await settled(forge, pull)).state).toBe('failed')
  await world.forges.stop()
  writeFiles(directory, { online: '' })
  const again = await world.restart().open(world.root)
  await again.push(pull.branch, pull.head)
  expect((await settled(again, pull)).state).toBe('passed')
})

test('issues keep their numbers as the backlog is edited, and writers at once lose nothing', async () => {
  const { forge, root, open } = await localWorld()
  const listed = async (text: string, one = forge, file = 'BACKLOG.md') => {
    writeFiles(root, { [file]: text })
    return (await one.milestone('next')).issues.map(({ number, title, dependsOn, state }) =>
      `${number} ${title} ${state} ${dependsOn}`.trim(),
    )
  }
  expect(await listed('- [ ] A\n- [ ] B, depends on #1')).toEqual(['1 A open', '2 B open 1'])
  await forge.closeIssue(1)
  expect(await listed('- [ ] New\n- [ ] A\n- [ ] B, depends on A')).toEqual(['3 New open', '1 A closed', '2 B open 1'])
  const other = await open({ backlog: 'docs/plan.md' })
  expect(await listed('## 1. C\n## 7. D\nDepends on #1', other, 'docs/plan.md')).toEqual(['8 C open', '7 D open 8'])
  expect(await listed('## 1. Reworded\n## 7. D', other, 'docs/plan.md')).toEqual(['8 Reworded open', '7 D open'])
  expect(await forge.issues([8])).toMatchObject([{ title: 'Reworded' }])

  const item = { kind: 'issue', number: 2 }
  await Promise.all([...'abcab'].map((key) => forge.comment(item, { key, by: 'lead', text: key })))
  expect(await forge.remarks(item)).toHaveLength(3)

  writeFiles(root, { 'BACKLOG.md': Buffer.from('\ufeff- [ ] é', 'utf16le') })
  await expect(forge.milestone('next')).rejects.toMatchObject({ hint: 'Save it as UTF-8.' })
  await expect((await open({ backlog: 'nope.md' })).milestone('next')).rejects.toThrow('There is no backlog at')
})

test('a new list inherits neither the code of a dropped issue nor the end of one with the same title', async () => {
  const world = await localWorld()
  const { forge, root } = world
  const listed = async (name: string, text: string) => {
    writeFiles(root, { 'PLAN.md': `# ${name}\n${text}` })
    const { issues } = await (await world.open({ backlog: 'PLAN.md' })).milestone(name)
    return issues.map(({ number, state }) => `${number} ${state}`)
  }
  const first = await listed('v1', '## 11. Rewrite the login\n## 12. Update dependencies\nTo March.')
  expect(first).toEqual(['11 open', '12 open'])
  await propose(world, { 'login.txt': 'rejected' }, 'bullpen/login', 11)
  await forge.closeIssue(12)
  expect(await listed('v1', '## 11. Simplify the login\n## 12. Update dependencies\nTo April.')).toEqual([
    '11 open',
    '12 closed',
  ])
  expect(await listed('v2', '## 11. Fix a typo\n## 12. Update dependencies\nTo June.')).toEqual(['13 open', '14 open'])
  expect(await listed('v2', '## 11. Fix a typo\n## 12. Update dependencies (done)\nTo June.')).toEqual([
    '13 open',
    '14 closed',
  ])
})

test('a folder of task files is a backlog, a peek stores nothing, and a follow-up is a new file', async () => {
  const { root, open } = await localWorld()
  const task = (id: string, title: string, more = '') =>
    `---\nid: ${id}\ntitle: ${title}\nassignee: @ann\n${more}\n---\n\nDo it.\n`
  writeFiles(join(root, 'backlog'), {
    'milestones/m-0 - first.md': task('m-0', 'First release'),
    'completed/shop-1 - Old.md': task('SHOP-1', 'Old', 'status: Done'),
    'tasks/shop-10 - Pay.md': task(
      'SHOP-10',
      'Pay: by card',
      'status: To Do\nmilestone: m-0\ndependencies:\n  - shop-2\n  - SHOP-1',
    ),
    'tasks/shop-2 - Cart.md': `\ufeff${task('SHOP-2', 'Cart', 'status: In Progress\nmilestone: m-0').replaceAll('\n', '\r\n')}`,
    'tasks/shop-2.1 - Total.md': task('SHOP-2.1', 'Total', 'status: Done\nmilestone: m-0\nparent_task_id: SHOP-2'),
    'tasks/shop-3 - Tax.md': task('SHOP-3', 'Tax', 'status: In Review\nmilestone: m-0'),
    'tasks/shop-4 - Later.md': task('SHOP-4', 'Later', 'status: To Do'),
    'tasks/readme.md': '# Tasks',
    'drafts/draft-1 - Idea.md': task('DRAFT-1', 'Idea', 'milestone: m-0'),
  })
  const forge = await open({ backlog: 'backlog' })
  const found = await forge.milestone('First release', { peek: true })
  const { kept, leftOut } = sift(found)
  expect(kept).toMatchObject([
    { number: 2, title: 'Cart', body: 'Do it.', dependsOn: [] },
    { number: 10, title: 'Pay: by card', dependsOn: [2] },
  ])
  expect(leftOut.map(({ title, unclear }) => `${title}${unclear ? '?' : ''}`)).toEqual([
    'Tax?',
    'Later',
    'Old',
    'Idea',
    'Total',
  ])
  expect(existsSync(join(root, '.git/refs/bullpen/forge'))).toBe(false)
  await expect(forge.milestone('v9')).rejects.toMatchObject({ hint: expect.stringContaining('First release') })

  const filed = await forge.fileIssue({ key: 'k', title: 'Refunds: a/b', body: 'Soon.' })
  expect(await forge.fileIssue({ key: 'k', title: 'Refunds: a/b', body: 'Soon.' })).toEqual(filed)
  expect(await forge.issues([filed.number])).toMatchObject([{ title: 'Refunds: a/b', state: 'open' }])
  expect(existsSync(join(root, 'backlog/tasks/shop-11 - Refunds-a-b.md'))).toBe(true)
})
