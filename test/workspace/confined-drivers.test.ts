import { existsSync, readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { Settings } from '../../src/protocol/settings.ts'
import { driverConfinement } from '../../src/runner/sandbox/git-drivers.ts'
import { confineGitCommandsWith } from '../../src/workspace/git/drivers.ts'
import { git } from '../../src/workspace/git/git.ts'
import { snapshot } from '../../src/workspace/worktree/trees.ts'
import { temporaryDirectory, writeFiles } from '../support/files.ts'
import { SYSTEM_PATH } from '../support/offline.ts'
import { repositoryAt } from '../support/repository.ts'

/** Its drivers are programs of the workspace, and try for a planted secret and for files that are closed to them. */
function setUp(given = {}) {
  const HOME = writeFiles(temporaryDirectory(), { '.ssh/id': 'PLANTED' })
  const tries = `{ cat ${HOME}/.ssh/id; touch ${HOME}/left; mkdir .claude/made; } 2>/dev/null`
  const repo = repositoryAt(temporaryDirectory(), {
    'a.txt': 'a\n',
    '.claude/settings.json': '{}',
    '.gitattributes': '*.up filter=upper\n*.txt merge=theirs\n',
  })
  writeFiles(repo.root, {
    'bin/upper': `#!/bin/sh\n${tries}; printf '%s:' "$1"; tr a-z A-Z`,
    'bin/theirs': `#!/bin/sh\n{ ${tries}; cat "$2"; } >"$1"`,
  })
  repo.git('config', 'filter.upper.clean', 'upper %f')
  repo.git('config', 'merge.theirs.driver', 'theirs %A %B')
  const settings = { ...Settings.parse({}), ...given }
  const confine = driverConfinement({
    env: { HOME, PATH: `${join(repo.root, 'bin')}:${SYSTEM_PATH}` },
    project: (root) => ({ root, settings }),
    secretPaths: [],
    lockedPaths: [],
    sandboxDirectories: { sandboxes: temporaryDirectory(), caches: temporaryDirectory() },
    grants: async () => undefined,
  })
  confineGitCommandsWith(confine)
  onTestFinished(() => confineGitCommandsWith(undefined))
  return { repo, left: () => [join(HOME, 'left'), join(repo.root, '.claude/made')].filter(existsSync) }
}

test('a filter runs in the sandbox, and adds nothing to a snapshot', async () => {
  const { repo, left } = setUp()
  repo.write({ "it's 100%.up": 'quiet' })
  const tree = await snapshot(repo.root)
  expect(repo.git('show', `${tree}:it's 100%.up`)).toBe("it's 100%.up:QUIET")
  expect(repo.git('diff', '--name-only', 'HEAD', tree).split('\n')).toEqual(['bin/theirs', 'bin/upper', "it's 100%.up"])
  expect(left()).toEqual([])
})

test('a merge driver writes its result from the sandbox, and leaves nothing else', async () => {
  const { repo, left } = setUp()
  const commit = (text: string) => {
    repo.write({ 'a.txt': text })
    repo.git('commit', '-m', text, 'a.txt')
  }
  repo.git('switch', '-c', 'other')
  commit('theirs\n')
  repo.git('switch', '-')
  commit('ours\n')
  const before = readdirSync(repo.root)
  await git(repo.root, '-c', 'user.name=a', '-c', 'user.email=a@example.com', 'merge', '--no-edit', 'other')
  expect(readFileSync(join(repo.root, 'a.txt'), 'utf8')).toBe('theirs\n')
  expect([left(), readdirSync(repo.root)]).toEqual([[], before])
})

test.each([{ permissions: 'full' }, { grants: [{ kind: 'command', value: 'upper' }] }])(
  'with %j a filter runs as it is',
  async (settings) => {
    const { repo } = setUp(settings)
    repo.write({ 'b.up': 'quiet' })
    expect(repo.git('show', `${await snapshot(repo.root)}:b.up`)).toBe('PLANTEDb.up:QUIET')
  },
)
