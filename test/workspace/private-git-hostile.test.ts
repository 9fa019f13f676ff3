import { createHash } from 'node:crypto'
import { existsSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs'
import { basename, join } from 'node:path'
import { expect, test } from 'vitest'
import { askGit, git } from '../../src/workspace/git/git.ts'
import { usePrivateGit } from '../../src/workspace/git/private/index.ts'
import { placeOf } from '../../src/workspace/git/private/places.ts'
import { removeWorktree } from '../../src/workspace/worktree/removal.ts'
import { snapshot } from '../../src/workspace/worktree/trees.ts'
import { temporaryDirectory, writeFiles } from '../support/files.ts'
import { worktreeRig } from '../support/private-git.ts'
import { refused } from '../support/refusal.ts'
import { repositoryAt } from '../support/repository.ts'

const isOwnWorktree = (root: string) => placeOf(root) !== null

const COMMIT = 'echo more >>a.txt; git commit -qam'
const UNMOVED = ['refs/heads/bullpen/task A change', 'refs/heads/main A change']

test("no setting, hook or pointer of the private directory has any effect on Bullpen's git", async () => {
  const { repo, root, sh, turn, inside, common } = await worktreeRig()
  const log = join(temporaryDirectory(), 'log')
  const use = await usePrivateGit(root)
  sh(`${COMMIT} Honest; echo '* filter=planted' >.gitattributes; echo edit >b.txt
    hook=${inside}/hooks/reference-transaction; printf '#!/bin/sh\\necho ran >>${log}\\n' >$hook; chmod +x $hook
    git config core.fsmonitor $hook; git config filter.planted.clean $hook; echo ${common} >${inside}/commondir`)
  expect(repo.git('show', `${await snapshot(root)}:b.txt`)).toBe('edit')
  expect(await git(root, 'log', '-1', '--format=%s')).toBe('Honest')
  await use.release()
  expect(await turn('git config core.fsmonitor; git rev-parse --git-common-dir')).toBe(`false\n${inside}`)
  await removeWorktree(repo.root, root)
  expect(existsSync(log)).toBe(false)
})

test.each([
  ['alternates', (from: string) => `echo ${from} >objects/info/alternates`],
  ['linked directories', (from: string) => `ln -s ${from}/?? objects/`],
  ['linked files', (from: string) => `for d in ${from}/??; do n=objects/\${d##*/}; mkdir -p $n; ln -s $d/* $n; done`],
])("another repository's objects cannot be drawn in through %s", async (_, reach) => {
  const { repo, root, sh, refs, inside } = await worktreeRig()
  const secret = repositoryAt(temporaryDirectory(), { key: 'planted' })
  const [commit = '', blob = ''] = secret.git('rev-parse', 'HEAD', 'HEAD:key').split('\n')
  const use = await usePrivateGit(root)
  sh(`cd ${inside}; ${reach(join(secret.root, '.git/objects'))}; echo ${commit} >refs/heads/bullpen/task`)
  expect(sh('git show HEAD:key')).toBe('planted')
  await refused(use.release(), 'conflict', 'cannot be copied')
  expect([refs(), await askGit(repo.root, 'cat-file', '-t', blob)]).toEqual([UNMOVED, null])
})

test('nothing is written or deleted through a link, and a named pipe holds nothing up', async () => {
  const { repo, root, turn, inside, common } = await worktreeRig()
  const victim = temporaryDirectory()
  writeFiles(victim, { file: 'mine', 'heads/main': `${repo.git('rev-parse', 'HEAD')}\n` })
  await turn(`cd ${inside}; rm -r refs info hooks index packed-refs config.inherited; mkfifo index
    for name in refs info hooks; do ln -s ${victim} $name; done
    for name in packed-refs config.inherited; do ln -s ${victim}/file $name; done`)
  repo.commit({ 'c.txt': 'c' })
  writeFiles(common, { 'info/exclude': 'changed' })
  await turn(`ln -s ${victim} ${inside}/objects/last`)
  await removeWorktree(repo.root, root)
  expect(readdirSync(victim, { recursive: true }).sort()).toEqual(['file', 'heads', 'heads/main'])
  expect([readFileSync(join(victim, 'file'), 'utf8'), existsSync(inside)]).toEqual(['mine', false])
})

test('a malformed commit is refused in words, keeps the worktree from removal, and can be mended', async () => {
  const { repo, root, turn, refs } = await worktreeRig()
  const plant = `tree=$(printf '40000 tree %s\\t.git\\n' $(git rev-parse HEAD^{tree}) | git mktree)
    git update-ref HEAD $(git commit-tree -p HEAD -m Bad $tree)`
  await refused(turn(plant), 'conflict', 'hasDotgit')
  await refused(removeWorktree(repo.root, root), 'conflict', 'cannot be copied')
  expect([refs(), await snapshot(root)]).toEqual([UNMOVED, repo.git('rev-parse', 'HEAD^{tree}')])
  await turn(`git reset -q --soft HEAD^; ${COMMIT} Mended`)
  expect(refs()).toContain('refs/heads/bullpen/task Mended')
})

test('an object that is filed under a false name is refused', async () => {
  const { repo, turn, refs, inside } = await worktreeRig()
  const swap = `${COMMIT} Swapped; at() { echo ${inside}/objects/$(echo $1 | sed 's,..,&/,'); }
    mv -f $(at $(echo other | git hash-object -w --stdin)) $(at $(git rev-parse HEAD:a.txt))`
  await refused(turn(swap), 'conflict', 'cannot be copied')
  expect([refs(), repo.git('fsck', '--no-dangling')]).toEqual([UNMOVED, ''])
})

test('an index can neither hide an edit from a snapshot nor name a file outside the worktree', async () => {
  const { repo, root, sh, turn, inside } = await worktreeRig()
  await turn('git update-index --assume-unchanged a.txt; echo hidden >a.txt; mkdir zz; echo x >zz/out; git add zz')
  expect(sh('git status -s')).toBe('M a.txt\nA  zz/out')

  writeFiles(join(root, '..'), { out: 'planted' })
  const use = await usePrivateGit(root)
  sh('git update-index --force-remove a.txt b.txt')
  const body = readFileSync(join(inside, 'index')).subarray(0, -20)
  body.write('../out', body.indexOf('zz/out'))
  writeFileSync(join(inside, 'index'), Buffer.concat([body, createHash('sha1').update(body).digest()]))
  expect(sh('git ls-files')).toBe('../out')
  await refused(use.release(), 'conflict', 'hasDotdot')
  expect(repo.git('ls-tree', '-r', '--name-only', await snapshot(root))).toBe('a.txt\nb.txt\nzz/out')
  await git(root, 'reset', '--hard')
  expect(readFileSync(join(root, '../out'), 'utf8')).toBe('planted')
})

test('a private directory that was emptied or deleted is made again', async () => {
  const { turn, refs, inside } = await worktreeRig()
  await turn(`${COMMIT} First`)
  await turn(`rm -r ${inside}/*`)
  await turn(`${COMMIT} Second`)
  rmSync(inside, { recursive: true })
  expect(await turn(`${COMMIT} Third; git log -3 --format=%s; git status -s`)).toBe('Third\nSecond\nFirst')
  expect(refs()).toContain('refs/heads/bullpen/task Third')
})

test("a worktree that an agent forges among its files is not taken for one of Bullpen's", async () => {
  const { root, common } = await worktreeRig()
  const [forged, admin] = [join(root, 'a/b'), join(root, 'fake/worktrees/b')]
  writeFiles(admin, { gitdir: `${forged}/.git\n`, commondir: `${common}\n`, HEAD: 'ref: refs/heads/main\n' })
  writeFiles(root, { 'a/b/.git': `gitdir: ${admin}\n`, 'a/.git-dirs/b.record/admin': admin })
  expect(isOwnWorktree(forged)).toBe(false)
})

test('git is not run with the private directory when the repository has gone', async () => {
  const { repo, root } = await worktreeRig()
  const use = await usePrivateGit(root)
  const moved = join(temporaryDirectory(), 'moved')
  renameSync(repo.root, moved)
  await refused(git(root, 'status'), 'conflict', 'no longer knows it')
  renameSync(moved, repo.root)
  await use.release()
})

test('Git LFS content comes back only under its true digest', async () => {
  const { turn, inside, common } = await worktreeRig()
  const pathOf = (text: string) =>
    createHash('sha256')
      .update(text)
      .digest('hex')
      .replace(/^(..)(..)/, 'lfs/objects/$1/$2/$1$2')
  writeFiles(inside, { [pathOf('large')]: 'large', [pathOf('other')]: 'forged' })
  await turn(`${COMMIT} Pointer`)
  const files = readdirSync(join(common, 'lfs/objects'), { recursive: true, withFileTypes: true })
  expect(files.filter((entry) => entry.isFile()).map(({ name }) => name)).toEqual([basename(pathOf('large'))])
  expect(readFileSync(join(common, pathOf('large')), 'utf8')).toBe('large')
})
