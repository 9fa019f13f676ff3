import { execFileSync, spawn, spawnSync } from 'node:child_process'
import { once } from 'node:events'
import { chmodSync, existsSync, readdirSync, readFileSync, rmSync, statSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { createInterface } from 'node:readline'
import { expect, onTestFinished, test, vi } from 'vitest'
import { commitWork } from '../../src/workspace/commit/work.ts'
import { currentBranch, git } from '../../src/workspace/git/git.ts'
import { trustedGitDirectories, usePrivateGit } from '../../src/workspace/git/private/index.ts'
import { placeOf, recordOf } from '../../src/workspace/git/private/places.ts'
import { listWorktrees, removeWorktree } from '../../src/workspace/worktree/removal.ts'
import { snapshot } from '../../src/workspace/worktree/trees.ts'
import { ensureWorktree } from '../../src/workspace/worktree/worktrees.ts'
import { temporaryDirectory, writeFiles } from '../support/files.ts'
import { worktreeRig } from '../support/private-git.ts'
import { repositoryAt } from '../support/repository.ts'

const isOwnWorktree = (root: string) => placeOf(root) !== null

const COMMIT = 'echo more >>a.txt; git commit -qam'
const WHERE = 'git rev-parse --absolute-git-dir'
const hasBubblewrap = spawnSync('bwrap', ['--ro-bind', '/', '/', 'true']).status === 0

test("only Bullpen's own worktrees get a private directory, even those that an earlier version made", async () => {
  const { repo, root, common, under } = await worktreeRig()
  const personal = join(temporaryDirectory(), 'project-0123abcd', 'feature')
  repo.git('worktree', 'add', '--quiet', personal)
  expect(listWorktrees(under)).toEqual([root])
  rmSync(dirname(recordOf(root)), { recursive: true })
  expect([root, repo.root, personal, under].map(isOwnWorktree)).toEqual([true, false, false, false])

  const uses = await Promise.all([root, repo.root, personal].map(usePrivateGit))
  expect(await trustedGitDirectories(root)).toEqual({ admin: join(common, 'worktrees/task'), common })
  expect(await trustedGitDirectories(personal)).toBeNull()
  expect(readdirSync(dirname(personal))).toEqual(['feature'])
  for (const use of uses) await use.release()
})

test('commits and staged changes come back, and the worktree is an ordinary one between turns', async () => {
  const { root, sh, turn, refs, inside, common } = await worktreeRig()
  const identities = () => [join(root, '.git'), inside].map((path) => statSync(path).ino)
  const [before, pointer] = [identities(), readFileSync(join(root, '.git'), 'utf8')]
  expect(await turn(`${COMMIT} First; echo new >c.txt; git add c.txt; echo edit >b.txt; ${WHERE}`)).toBe(inside)

  expect(refs()).toEqual(['refs/heads/bullpen/task First', 'refs/heads/main A change'])
  expect(sh(WHERE)).toBe(join(common, 'worktrees/task'))
  expect(sh('git status --short --branch; git fsck --no-dangling')).toBe('## bullpen/task\n M b.txt\nA  c.txt')
  expect([identities(), readFileSync(join(root, '.git'), 'utf8')]).toEqual([before, pointer])

  await turn('head -c 2000000 /dev/urandom >big; git add big; git commit -q --amend -m Amended; git gc -q')
  expect(sh('git log --format=%s; git cat-file -s HEAD:big; git fsck --no-dangling')).toBe('Amended\nA change\n2000000')
})

test.skipIf(!hasBubblewrap)('a sandbox that outlives turns can commit, with the repository read-only', async () => {
  const { root, env, inside, common, refs } = await worktreeRig()
  const pointer = join(root, '.git')
  const mounts = ['--ro-bind', '/', '/', '--dev', '/dev', '--bind', root, root, '--bind', inside, inside]
  const shell = spawn('bwrap', [...mounts, '--ro-bind', pointer, pointer, '--unshare-net', 'sh'], { cwd: root, env })
  onTestFinished(() => void shell.stdin.end())
  const lines = createInterface(shell.stdout)[Symbol.asyncIterator]()
  const succeeds = async (script: string) => {
    shell.stdin.write(`(set -e; ${script}) >/dev/null 2>&1; echo $?\n`)
    return (await lines.next()).value === '0'
  }
  expect(await succeeds('git commit --allow-empty -m Early')).toBe(false)
  for (const subject of ['First', 'Second']) {
    const use = await usePrivateGit(root)
    const work = `echo x >>a.txt; git stash; git stash pop; git add -A; git config a.b c; git commit -m ${subject}`
    expect(await succeeds(work)).toBe(true)
    expect(await succeeds(`git --git-dir=${common} branch planted`)).toBe(false)
    expect(await succeeds('echo "gitdir: /" >.git')).toBe(false)
    await use.release()
    expect(refs()).toEqual([`refs/heads/bullpen/task ${subject}`, 'refs/heads/main A change'])
  }
})

test("the user's refs, identity, excludes and hooks are there, but no credential and no signing", async () => {
  const { repo, turn, inside, common } = await worktreeRig()
  const settings = {
    'remote.origin.url': 'https://alice:planted@example.invalid/a.git?token=planted',
    'remote.other.url': 'ssh://git:planted@example.invalid/a.git',
    'http.extraheader': 'Authorization: planted',
    'credential.helper': '!echo planted',
    'commit.gpgsign': 'true',
    'user.name': 'Alice "A\\" B',
  }
  for (const [key, value] of Object.entries(settings)) repo.git('config', key, value)
  repo.git('tag', '-a', '-m', 'One', 'v1')
  repo.git('update-ref', 'refs/remotes/origin/main', 'HEAD')
  repo.git('symbolic-ref', 'refs/remotes/origin/HEAD', 'refs/remotes/origin/main')
  writeFiles(common, { 'info/exclude': '*.log\n', 'hooks/commit-msg': '#!/bin/sh\necho Hooked >"$1"\n' })
  chmodSync(join(common, 'hooks/commit-msg'), 0o755)

  const asked = 'git describe; git symbolic-ref refs/remotes/origin/HEAD; touch x.log; git status -s'
  expect(await turn(asked)).toBe('v1\nrefs/remotes/origin/main')
  expect(await turn('git remote get-url origin')).toBe('https://example.invalid/a.git')
  expect(await turn(`${COMMIT} Plain; git log -1 --format='%s by %an'`)).toBe('Hooked by Alice "A\\" B')
  expect(spawnSync('grep', ['-r', 'planted', inside]).status).toBe(1)

  repo.git('commit', '--quiet', '--allow-empty', '--no-verify', '-m', 'Later')
  repo.git('tag', '-d', 'v1')
  rmSync(join(common, 'hooks/commit-msg'))
  expect(await turn(`git tag; ${COMMIT} Plain; git rebase -q main; git log -3 --format=%s`)).toBe(
    'Plain\nHooked\nLater',
  )
})

test("stashes, settings and a hooks path last between turns, and never reach the user's repository", async () => {
  const { repo, root, turn, common } = await worktreeRig()
  const config = readFileSync(join(common, 'config'), 'utf8')
  writeFiles(root, { '.husky/_/pre-commit': '#!/bin/sh\ngit stash store "$(git stash create)"\n' })
  await turn('chmod +x .husky/_/*; git config core.hooksPath .husky/_; git config user.name Bob')
  await turn(`echo kept >b.txt; git stash -q; ${COMMIT} Hooked`)
  expect(await turn('git log -1 --format=%an; git stash list | wc -l; git show stash@{1}:b.txt')).toMatch(
    /^Bob\s+2\nkept$/,
  )
  expect([repo.git('stash', 'list'), readFileSync(join(common, 'config'), 'utf8')]).toEqual(['', config])
})

test('on another branch the commits come back with no ref moved, and the agent stays on that branch', async () => {
  const { repo, sh, turn, refs } = await worktreeRig()
  const before = refs()
  await turn(`git switch -q main; ${COMMIT} 'On main'; git tag v9; git switch -qc feature; ${COMMIT} Feature`)
  expect(refs()).toEqual(before)
  expect(sh('git status -sb; git log -2 --format=%s')).toBe('## HEAD (no branch)\nFeature\nOn main')

  repo.commit({ 'c.txt': 'c' })
  expect(await turn('git branch --show-current; git log -1 --format=%s main')).toBe('feature\nOn main')
  await turn('git switch -q bullpen/task; git merge -q feature')
  expect(sh('git status -sb; git log -1 --format=%s')).toBe('## bullpen/task\nFeature')
})

test("a branch that the person has since checked out is no longer the worktree's to move", async () => {
  const { repo, turn, refs } = await worktreeRig()
  await turn('git switch -q --detach')
  repo.git('switch', '--quiet', 'bullpen/task')
  await turn(`git switch -q bullpen/task; ${COMMIT} Late`)
  expect(refs()).toEqual(['refs/heads/bullpen/task A change', 'refs/heads/main A change'])
})

test('what the person or Bullpen does in the worktree reaches the agent, even during a turn', async () => {
  const { root, sh, turn } = await worktreeRig()
  await turn(`${COMMIT} Agent`)
  sh(`${COMMIT} Person; echo staged >b.txt; git add b.txt`)
  expect(await turn('git log -2 --format=%s; git status -s')).toBe('Person\nAgent\nM  b.txt')

  const use = await usePrivateGit(root)
  sh('git commit -qm During; echo c >c.txt')
  await commitWork(root, {
    branch: 'bullpen/task',
    tree: await snapshot(root),
    message: 'Gate',
    since: 'main',
    keep: [],
  })
  expect(sh('git log -3 --format=%s; git status -s')).toBe('Gate\nDuring\nPerson')
  await use.release()
})

test("when both sides move the branch the user's wins, and the agent's commit is kept", async () => {
  const { repo, root, sh, turn, refs } = await worktreeRig()
  const use = await usePrivateGit(root)
  sh(`${COMMIT} Agent`)
  repo.git(
    'update-ref',
    'refs/heads/bullpen/task',
    repo.git('commit-tree', '-p', 'main', '-m', 'Person', 'main^{tree}'),
  )
  await use.release()
  expect(refs()).toContain('refs/heads/bullpen/task Person')
  expect(await turn("git log -1 --format=%s --branches='rescued-*'; git status -s")).toBe('Agent\n M a.txt')
})

test('an unfinished merge lasts between turns, until Bullpen resets the worktree', async () => {
  const { repo, root, sh, turn } = await worktreeRig()
  repo.commit({ 'a.txt': 'theirs\n' })
  await turn(`${COMMIT} Ours; git merge main || true`)
  sh('touch b.txt; git status')
  expect(await turn('git status -s; git rev-parse -q --verify MERGE_HEAD >/dev/null')).toBe('UU a.txt')
  await git(root, 'reset', '--hard')
  expect(await turn('git status -s; git rev-parse -q --verify MERGE_HEAD || echo over')).toBe('over')

  sh('git merge main || true')
  await turn('echo both >a.txt; git commit -qam Merged')
  expect(sh('git status -s; git log -1 --merges --format=%s; git rev-parse -q --verify MERGE_HEAD || true')).toBe(
    'Merged',
  )
})

test('a shallow, sparse clone stays so', async () => {
  const origin = repositoryAt(temporaryDirectory(), { 'a.txt': 'a\n', 'out/far.txt': 'far\n' })
  origin.commit({ 'b.txt': 'b\n' })
  const clone = temporaryDirectory()
  origin.git('clone', '--quiet', '--depth=1', `file://${origin.root}`, clone)
  const { root, sh, turn } = await worktreeRig(repositoryAt(clone, { 'c.txt': 'c\n' }))
  sh('git sparse-checkout set in')
  expect(await turn(`${COMMIT} Sparse; git rev-list --count HEAD; git sparse-checkout list; git status -s`)).toBe(
    '3\nin',
  )
  expect(sh('git status -s; git log -1 --format=%s; git show HEAD:out/far.txt')).toBe('Sparse\nfar')
  expect(await snapshot(root)).toBe(sh('git rev-parse HEAD^{tree}'))
})

test('files that a merge brings from outside a sparse checkout are not taken for deleted', async () => {
  const { repo, root, sh, turn } = await worktreeRig()
  sh('git sparse-checkout set in')
  repo.commit({ 'out/new.txt': 'new' })
  await turn('git merge -q main')
  expect([sh('git status -s'), await snapshot(root)]).toEqual(['', repo.git('rev-parse', 'main^{tree}')])
})

test('a partial clone works without the objects that it lacks', async () => {
  const origin = repositoryAt(temporaryDirectory(), { 'a.txt': 'old\n' })
  origin.commit({ 'a.txt': 'a\n' })
  origin.git('config', 'uploadpack.allowFilter', 'true')
  const clone = temporaryDirectory()
  origin.git('clone', '--quiet', '--filter=blob:none', `file://${origin.root}`, clone)
  const { turn, refs } = await worktreeRig(repositoryAt(clone, { 'c.txt': 'c\n' }))
  rmSync(origin.root, { recursive: true })
  await turn(`${COMMIT} Partial`)
  expect(refs()).toContain('refs/heads/bullpen/task Partial')
})

test("Bullpen's git can run all the while an agent commits", async () => {
  const { root, env, sh } = await worktreeRig()
  const use = await usePrivateGit(root)
  const work = `for n in $(seq 30); do ${COMMIT} $n; done`
  const agent = spawn('sh', ['-ec', work], { cwd: root, env })
  while (agent.exitCode === null) await Promise.all([snapshot(root), currentBranch(root), use.sync()])
  await use.release()
  expect([agent.exitCode, sh('git status -s; git rev-list --count bullpen/task')]).toEqual([0, '31'])
})

test('a repository with SHA-256 names works', async () => {
  const directory = temporaryDirectory()
  execFileSync('git', ['init', '--quiet', '--object-format=sha256', '--initial-branch=main', directory])
  const { turn, refs } = await worktreeRig(repositoryAt(directory, { 'a.txt': 'a\n' }))
  await turn(`${COMMIT} Long`)
  expect(refs()).toContain('refs/heads/bullpen/task Long')
})

test('users are counted, and one can take work back without leaving', async () => {
  const { root, sh, refs, inside } = await worktreeRig()
  const [first, second] = await Promise.all([usePrivateGit(root), usePrivateGit(root)])
  await first.release()
  await first.release()
  sh(`${COMMIT} Synced`)
  await second.sync()
  expect([sh(WHERE), refs()[0]]).toEqual([inside, 'refs/heads/bullpen/task Synced'])
  await second.release()
  expect(sh(WHERE)).not.toBe(inside)
})

test('another process counts as a user until it is killed, and then the next git command takes its work back', async () => {
  const { root, sh, turn, refs, inside } = await worktreeRig()
  const module = new URL('../../src/workspace/git/private/index.ts', import.meta.url).href
  const script = `await (await import('${module}')).usePrivateGit('${root}'); console.log('in'); process.stdin.resume()`
  const other = spawn(process.execPath, ['--import', 'tsx', '--input-type=module', '-e', script])
  onTestFinished(() => void other.kill('SIGKILL'))
  await once(other.stdout, 'data')
  await turn('true')
  expect(sh(`${COMMIT} Orphaned; ${WHERE}`)).toBe(inside)

  other.kill('SIGKILL')
  await once(other, 'exit')
  expect(await currentBranch(root)).toBe('bullpen/task')
  expect(refs()).toContain('refs/heads/bullpen/task Orphaned')
  expect(sh(WHERE)).not.toBe(inside)
})

test('a turn in which nothing changed starts no git', async () => {
  const { root, turn } = await worktreeRig()
  await turn(`${COMMIT} First`)
  const trace = join(temporaryDirectory(), 'trace')
  vi.stubEnv('GIT_TRACE', trace)
  onTestFinished(() => void vi.unstubAllEnvs())
  await (await usePrivateGit(root)).release()
  expect(existsSync(trace)).toBe(false)
  await turn(`${COMMIT} Second`)
  expect(existsSync(trace)).toBe(true)
})

const SCATTER = `git switch -qc side; ${COMMIT} Side; git switch -q -
  for name in Older Newer; do echo $name >b.txt; git stash -qm $name; done; ${COMMIT} Untaken`
const ALL_SAVED = /(?=.*Side)(?=.*Older)(?=.*Newer)(?=.*Untaken)/s

test('removal saves every commit and stash, even in the middle of a use, and leaves nothing behind', async () => {
  const { repo, root, sh, inside } = await worktreeRig()
  const use = await usePrivateGit(root)
  sh(SCATTER)
  const ref = await removeWorktree(repo.root, root)
  await use.release()
  repo.git('gc', '--quiet', '--prune=now')
  expect(repo.git('log', '--format=%s', `${ref}`)).toMatch(ALL_SAVED)
  expect(readdirSync(dirname(inside))).toEqual([])
})

test('a worktree that was used but holds nothing of its own leaves no ref', async () => {
  const { repo, root, turn, refs } = await worktreeRig()
  await turn('git branch same; echo x >a.txt; git stash -q; git stash drop -q')
  expect(await removeWorktree(repo.root, root)).toBeNull()
  expect(refs()).toEqual(['refs/heads/main A change'])
})

test('the commits of a worktree that was deleted by hand are saved before it is made again', async () => {
  const { repo, root, sh, turn, under } = await worktreeRig()
  const use = await usePrivateGit(root)
  sh(SCATTER)
  rmSync(root, { recursive: true })
  await ensureWorktree(repo.root, under, 'task')
  await use.release()
  expect(repo.git('log', '--format=%s', 'refs/bullpen/saved/task')).toMatch(ALL_SAVED)
  expect(await turn('git status -sb; git stash list')).toBe('## bullpen/task')
})
