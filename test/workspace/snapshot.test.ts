import { execFileSync } from 'node:child_process'
import { chmodSync, readdirSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { confineGitCommandsWith } from '../../src/workspace/git/drivers.ts'
import { snapshot } from '../../src/workspace/worktree/trees.ts'
import { ensureWorktree } from '../../src/workspace/worktree/worktrees.ts'
import { systemProgram, temporaryDirectory } from '../support/files.ts'
import { repositoryAt } from '../support/repository.ts'

const FILES = { 'a.txt': 'a\n', 'in/b.txt': 'b\n', 'out/c.txt': 'c\n' }
const GIT = 'git() { command git -c user.name=A -c user.email=a@example.com -c protocol.file.allow=always "$@"; }'
const NESTED = 'nest() { git init -q "$1" && echo x > "$1/x" && git -C "$1" add x && git -C "$1" commit -qm x; }'
const sh = (cwd: string, script: string) =>
  execFileSync('sh', ['-ec', `${GIT}\n${NESTED}\n${script}`], { cwd, stdio: 'pipe' })

async function changesIn(repo, root = repo.root, since = 'HEAD') {
  const tree = await snapshot(root)
  // Git reads it even to compare two trees.
  rmSync(join(repo.root, '.git/index'), { force: true })
  return repo.git('diff-tree', '-r', '--name-status', since, tree).replaceAll('\t', ' ').split('\n').filter(Boolean)
}

const CONFLICT =
  'git checkout -qb other; echo x > a.txt; git commit -qam x; git checkout -q main; echo y > a.txt; git commit -qam y; ! git merge other'

test.each([
  [
    'a repository with no commit',
    'git init -q scratch/idea; echo x > scratch/idea/x; echo y > scratch/y',
    ['A scratch/y'],
  ],
  ['a repository with commits', 'nest "sub [1]"', []],
  ['a repository that was staged', 'nest sub; git add sub', []],
  ['a repository that the project has committed', 'nest sub; git add sub; git commit -qm sub', []],
  ['a repository in place of a file', 'rm a.txt; nest a.txt', ['D a.txt']],
  ['an empty repository in place of a file', 'rm a.txt; git init -q a.txt', ['D a.txt']],
  ['a repository round tracked files', 'git init -q in; echo B > in/b.txt', ['M in/b.txt']],
  ['a new submodule', 'nest .git/lib; git submodule add -q "$PWD/.git/lib" lib', ['A .gitmodules', 'A lib']],
  [
    'core.safecrlf',
    "git config core.autocrlf input; git config core.safecrlf true; printf 'a\\r\\n' | tee a.txt > d",
    ['A d'],
  ],
  [
    'core.ignoreStat',
    'git config core.ignoreStat true; echo b > a.txt; git commit -qam b; echo c > a.txt',
    ['M a.txt'],
  ],
  ['a file outside a sparse checkout', 'git sparse-checkout set in; mkdir new; echo d > new/d', ['A new/d']],
  ['a sparse index', 'git sparse-checkout set --sparse-index in; echo B > in/b.txt', ['M in/b.txt']],
  [
    'an edit outside a sparse index',
    'git sparse-checkout set --sparse-index in; mkdir out; echo C > out/c.txt',
    ['M out/c.txt'],
  ],
  ['a pipe', 'mkfifo pipe', []],
  ['a pipe in place of a file', 'rm a.txt; mkfifo a.txt', ['D a.txt']],
  ['a name that git refuses', "mkdir .GIT 'git~1'; echo x | tee .GIT/x 'git~1/x'", []],
  ['a name that is not UTF-8', `echo x > "$(printf 'caf\\351')"`, ['A "caf\\351"']],
  ['an unfinished merge', CONFLICT, ['M a.txt']],
  ['a locked index', 'touch .git/index.lock', []],
  ['a damaged index', 'echo a.txt > .git/info/exclude; echo damaged > .git/index', []],
  ['no index', 'echo a.txt > .git/info/exclude; rm .git/index', []],
])('a snapshot copes with %s', async (_, script, changes) => {
  const repo = repositoryAt(temporaryDirectory(), FILES)
  sh(repo.root, `${script}\necho z > z.txt`)
  expect(await changesIn(repo)).toEqual([...changes, 'A z.txt'])
})

test('a snapshot of a split index writes no shared index in the repository', async () => {
  const repo = repositoryAt(temporaryDirectory(), FILES)
  sh(repo.root, 'git config core.splitIndex true; git update-index --split-index; touch 1 2 3')
  const shared = () => readdirSync(join(repo.root, '.git')).filter((name) => name.startsWith('sharedindex'))
  const before = shared()
  expect(await changesIn(repo)).toEqual(['A 1', 'A 2', 'A 3'])
  expect(shared()).toEqual(before)
})

test('a repository that an agent has committed as a gitlink is left out', async () => {
  const repo = repositoryAt(temporaryDirectory(), FILES)
  const { root } = await ensureWorktree(repo.root, temporaryDirectory(), 'bob')
  sh(root, 'nest sub; echo z > z.txt; git add --all; git commit -qm Work')
  expect(await changesIn(repo, root, 'main')).toEqual(['A z.txt'])
})

test('a file that cannot be read stays as it was', async ({ skip }) => {
  const repo = repositoryAt(temporaryDirectory(), FILES)
  repo.write({ 'a.txt': 'changed\n', secret: 'x', 'z.txt': 'z\n' })
  for (const name of ['a.txt', 'secret']) chmodSync(join(repo.root, name), 0)
  // Root reads everything, unless it gives that right up.
  const limited =
    process.getuid() === 0 ? [systemProgram('setpriv', skip), '--bounding-set=-dac_override,-dac_read_search'] : []
  const module = new URL('../../src/workspace/worktree/trees.ts', import.meta.url)
  const script = `import('${module}').then(({ snapshot }) => snapshot(process.argv[1])).then(console.log)`
  const [program, ...args] = [...limited, process.execPath, '--import', 'tsx', '-e', script, repo.root]
  const tree = execFileSync(program, args, { encoding: 'utf8' }).trim()
  expect(repo.git('diff-tree', '-r', '--name-only', 'HEAD', tree)).toBe('z.txt')
})

test('a snapshot fails rather than leave out a file that git could not store', async () => {
  const repo = repositoryAt(temporaryDirectory(), FILES)
  confineGitCommandsWith(async (command) => command)
  onTestFinished(() => confineGitCommandsWith(undefined))
  sh(
    repo.root,
    "git config filter.no.clean 'exit 1'; git config filter.no.required true; echo 'd filter=no' > .gitattributes; echo d > d",
  )
  await expect(snapshot(repo.root)).rejects.toThrow(/filter .*failed/)
})
