import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { uncommittable } from '../../src/workspace/worktree/uncommittable.ts'
import { temporaryDirectory } from '../support/files.ts'
import { worktreeRig } from '../support/private-git.ts'
import { repositoryAt } from '../support/repository.ts'

async function withSubmodule() {
  const lib = repositoryAt(temporaryDirectory(), { 'lib.txt': 'lib\n', '.gitignore': 'out\n' })
  const repo = repositoryAt(temporaryDirectory(), { 'a.txt': 'a\n' })
  repo.git('-c', 'protocol.file.allow=always', 'submodule', '--quiet', 'add', lib.root, 'vendor/lib')
  repo.git('commit', '--quiet', '-m', 'Add lib')
  const rig = await worktreeRig(repo)
  rig.sh('git config --global user.name Bob; git config --global user.email bob@example.com')
  return { ...rig, init: () => rig.sh('git -c protocol.file.allow=always submodule --quiet update --init') }
}

test('a file in a submodule that is not checked out cannot be committed', async () => {
  const { root, sh } = await withSubmodule()
  expect(await uncommittable(root)).toEqual([])
  sh('echo new > vendor/lib/new.txt')
  expect(await uncommittable(root)).toEqual([expect.stringMatching(/vendor\/lib is a submodule.*new\.txt/)])
})

test("a submodule's edits and own commits cannot be committed, and its config is never run", async () => {
  const { root, sh, init, repo } = await withSubmodule()
  init()
  sh('echo built > vendor/lib/out')
  expect(await uncommittable(root)).toEqual([])
  sh('echo fixed > vendor/lib/lib.txt')
  expect(await uncommittable(root)).toEqual([expect.stringContaining('lib.txt')])
  sh('git -C vendor/lib commit -qam Fix; git commit -qam Bump')
  const mark = join(temporaryDirectory(), 'ran')
  sh(`cd vendor/lib; git config filter.x.clean 'touch ${mark}; cat'; git config core.fsmonitor 'touch ${mark}'`)
  sh('cd vendor/lib; echo "* filter=x" > "$(git rev-parse --git-dir)/info/attributes"')
  expect(await uncommittable(root)).toEqual([expect.stringContaining('only this worktree has')])
  expect(existsSync(mark)).toBe(false)

  repo.git('-C', 'vendor/lib', 'fetch', '--quiet', join(root, 'vendor/lib'), 'HEAD:refs/heads/fix')
  expect(await uncommittable(root)).toEqual([])
})

test('a nested repository cannot be committed, with a commit or without, staged or not', async () => {
  const { root, sh } = await withSubmodule()
  sh('git init -q scratch/idea')
  expect(await uncommittable(root)).toEqual([])
  for (const step of ['touch scratch/idea/x', 'cd scratch/idea; git add .; git commit -qm X', 'git add scratch']) {
    sh(step)
    expect(await uncommittable(root)).toEqual([expect.stringContaining('scratch/idea is a git repository')])
  }
  sh('rm -rf scratch/idea/.git; git rm -qf --cached scratch/idea')
  expect(await uncommittable(root)).toEqual([])
})
