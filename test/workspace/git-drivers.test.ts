import { chmodSync, existsSync, readdirSync, readFileSync } from 'node:fs'
import { delimiter, join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { confineGitCommandsWith } from '../../src/workspace/git/drivers.ts'
import { git, gitWith } from '../../src/workspace/git/git.ts'
import { mergeCommits } from '../../src/workspace/worktree/merges.ts'
import { snapshot } from '../../src/workspace/worktree/trees.ts'
import { temporaryDirectory, writeFiles } from '../support/files.ts'
import { worktreeRig } from '../support/private-git.ts'
import { refused } from '../support/refusal.ts'
import { repositoryAt } from '../support/repository.ts'

function setUp() {
  const log = join(temporaryDirectory(), 'log')
  const repo = repositoryAt(temporaryDirectory(), {
    'a.txt': 'a\n',
    '.gitattributes': '*.up filter=upper\n*.txt merge=theirs\n',
    'clean.sh': `echo "\${CONFINED:-unconfined} $1" >>${log}; tr a-z A-Z`,
    'merge.sh': `echo "\${CONFINED:-unconfined} $3" >>${log}; cat "$2" >"$1"`,
  })
  onTestFinished(() => confineGitCommandsWith(undefined))
  return { repo, ran: () => [...new Set(existsSync(log) ? readFileSync(log, 'utf8').trim().split('\n') : [])] }
}

/** Stands for a sandbox: it marks what runs in it, and has a `%` that git must leave alone. */
async function marking(command: string, root: string): Promise<string> {
  return `CONFINED='%f in ${root}' sh -c '${command.replaceAll("'", "'\\''")}'`
}

test('a filter runs confined, and a file name cannot break out of the command', async () => {
  const { repo, ran } = setUp()
  repo.git('config', 'filter.upper.clean', 'sh clean.sh %f')
  confineGitCommandsWith(marking)
  const name = "x; touch out '$(touch out)'.up"
  repo.write({ [name]: 'quiet' })
  expect(repo.git('show', `${await snapshot(repo.root)}:${name}`)).toBe('QUIET')
  expect(ran()).toEqual([`%f in ${repo.root} ${name}`])
  expect(readdirSync(repo.root)).not.toContain('out')
})

test.each(['clean', 'process'])('a %s filter that cannot be confined fails by name once it is needed', async (step) => {
  const { repo, ran } = setUp()
  repo.git('config', `filter.upper.${step}`, 'sh clean.sh')
  expect(await snapshot(repo.root)).toBe(repo.git('rev-parse', 'HEAD^{tree}'))
  repo.write({ 'b.up': 'quiet' })
  await refused(git(repo.root, 'add', '--all'), 'unavailable', 'filter "upper"')
  confineGitCommandsWith(() => Promise.reject(new Error('Bubblewrap is missing.')))
  await refused(snapshot(repo.root), 'unavailable', 'Bubblewrap is missing.')
  expect([ran(), repo.git('ls-files', 'b.up')]).toEqual([[], ''])
})

test('a filter that appears later, in a file that the settings include, is noticed', async () => {
  const { repo, ran } = setUp()
  repo.git('config', 'include.path', '../shared.config')
  repo.write({ 'b.up': 'quiet' })
  for (let times = 0; times < 3; times++) await snapshot(repo.root)
  repo.write({ 'shared.config': '[filter "upper"]\nclean = sh clean.sh\n' })
  await refused(snapshot(repo.root), 'unavailable', 'filter "upper"')
  expect(ran()).toEqual([])
})

test('a merge driver runs confined or not at all', async () => {
  const { repo, ran } = setUp()
  repo.git('switch', '--quiet', '--create', 'side')
  repo.commit({ 'a.txt': 'side\n' })
  repo.git('switch', '--quiet', 'main')
  repo.commit({ 'a.txt': 'main\n' })
  repo.git('config', 'merge.theirs.driver', 'sh merge.sh %A %B %P')
  await refused(mergeCommits(repo.root, 'main', 'side'), 'unavailable', 'merge driver "theirs"')
  confineGitCommandsWith(marking)
  const { tree, conflicts } = await mergeCommits(repo.root, 'main', 'side')
  expect([repo.git('show', `${tree}:a.txt`), conflicts, ran()]).toEqual(['side', [], [`%f in ${repo.root} a.txt`]])
})

test.each(['git-lfs clean -- %f', '"git-crypt" clean'])('the stock filter `%s` runs as it is', async (command) => {
  const { repo } = setUp()
  const bin = temporaryDirectory()
  for (const program of ['git-lfs', 'git-crypt']) {
    writeFiles(bin, { [program]: '#!/bin/sh\ntr a-z A-Z\n' })
    chmodSync(join(bin, program), 0o755)
  }
  repo.git('config', 'filter.upper.clean', command)
  repo.write({ 'b.up': 'quiet' })
  const options = { env: { PATH: `${bin}${delimiter}${process.env.PATH}` } }
  await gitWith(repo.root, ['add', '--all'], options)
  expect(repo.git('show', ':b.up')).toBe('QUIET')

  repo.git('config', 'filter.upper.clean', `${command}; sh clean.sh`)
  repo.write({ 'c.up': 'quiet' })
  await refused(gitWith(repo.root, ['add', '--all'], options), 'unavailable', 'filter "upper"')
})

test("an agent's git uses the user's filter, and taking its work back runs none", async () => {
  const { repo, ran } = setUp()
  repo.git('config', 'filter.upper.clean', 'sh clean.sh')
  const { turn } = await worktreeRig(repo)
  for (const name of ['b', 'c'])
    await turn(`export CONFINED=inside; echo quiet >${name}.up; git add .; git commit -m Up`)
  expect([repo.git('show', 'bullpen/task:c.up'), ran().map((line) => line.trim())[0]]).toEqual(['QUIET', 'inside'])
  expect(ran().join()).not.toContain('unconfined')
})
