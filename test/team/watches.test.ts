import { execFileSync } from 'node:child_process'
import { existsSync, readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { MARIA, startGitHub, TOKEN } from '../github/stand-in.ts'
import { temporaryDirectory, writeFiles } from '../support/files.ts'
import { texts } from '../support/hub.ts'
import { freshMachine, startTeam } from '../support/team.ts'

const gitIn = (cwd: string, env, ...args: string[]) =>
  execFileSync('git', ['-c', 'user.name=Ann', '-c', 'user.email=ann@example.com', ...args], {
    cwd,
    env,
    encoding: 'utf8',
  })

test('init writes a project with no hub and no network, and keeps what is there unless forced', async () => {
  const { repo, env, json, error, home } = await freshMachine({ BULLPEN_GITHUB_API_URL: 'http://127.0.0.1:1' })
  const read = (name: string) => readFileSync(join(repo, '.bullpen', name), 'utf8')
  const actions = ({ files }) =>
    Object.fromEntries(files.map(({ path, action }) => [path.slice('.bullpen/'.length), action]))
  expect(await json(['init', '--dry-run'])).toMatchObject({ project: 'app', forge: 'local' })
  expect([existsSync(join(repo, '.bullpen')), existsSync(home)]).toEqual([false, false])
  expect(await error(['init', '--repo', 'app'])).toMatchObject({ exit: 2 })
  expect(await error(['init', '--project', 'My App'])).toMatchObject({ exit: 2, hint: 'Try "my-app".' })

  gitIn(repo, env, 'remote', 'add', 'origin', 'git@github.com:acme/shop.git')
  expect(await json(['init'])).toMatchObject({ forge: 'github', repo: 'acme/shop' })
  expect(JSON.parse(readFileSync(join(home, 'trusted.json'), 'utf8'))).toEqual([repo])
  expect(gitIn(repo, env, 'ls-files', '--others', '--exclude-standard').trim().split('\n')).toEqual(
    ['.gitignore', 'config.yaml', 'roles/lead.md', 'roles/reviewer.md', 'roles/worker.md'].map(
      (name) => `.bullpen/${name}`,
    ),
  )

  writeFiles(repo, { '.bullpen/roles/lead.md': 'Mine' })
  expect(await json(['init', '--project', 'other'])).toMatchObject({ project: 'app', repo: 'acme/shop' })
  expect(read('roles/lead.md')).toBe('Mine')
  const forced = await json(['init', '--force', '--multi-repo', '--project', 'shop'])
  expect(actions(forced)).toMatchObject({
    'config.yaml': 'replaced',
    'roles/lead.md': 'replaced',
    'roles/worker.md': 'kept',
  })
  expect(read('roles/lead.md.bak')).toBe('Mine')
  expect(await json(['init'])).toMatchObject({ project: 'shop', multiRepo: true, repo: null })
})

test('two projects are watched on one hub, through SIGKILL, and a red check wakes the worker without the token', async () => {
  const github = await startGitHub(temporaryDirectory())
  onTestFinished(github.close)
  const team = await startTeam({
    env: { ...github.env, BULLPEN_POLL_SECONDS: '0.2', BULLPEN_LOCAL_POLL_SECONDS: '0.2' },
  })
  const { repo: app, env, json, owner, awaitMessage } = team
  const site = team.repository('site')
  for (const root of [app, site]) gitIn(root, env, 'commit', '--quiet', '--allow-empty', '-m', 'Start')
  gitIn(app, env, 'branch', 'fix', gitIn(app, env, 'commit-tree', 'HEAD^{tree}', '-p', 'HEAD', '-m', 'Fix').trim())
  const repo = github.repository('acme/app', app)
  repo.addIssue({ title: 'Broken' })
  const { number, head } = repo.addPull({ branch: 'fix', body: 'Fixes #1' })
  await json(['init', '--repo', 'acme/app'])

  team.script(({ results }) => (results.length === 0 ? { shell: 'env' } : { say: 'On it' }))
  await team.spawn('app-worker-1', { harness: 'codex' })
  expect(await json(['watch', 'pr', '2', '#team'])).toMatchObject({ watches: [{ kind: 'pr', repo: 'acme/app' }] })
  await json(['watch', 'repo', '.', '#team'], { cwd: site })
  for (const name of ['app', 'site']) await awaitMessage('#team', ({ author }) => author === `${name}-dispatcher`)
  expect(team.requests).toEqual([])

  repo.setCi(head, { test: 'failure' })
  await awaitMessage('#app-issue-1', ({ author, text }) => author === 'app-worker-1' && text === 'On it')
  const seenByModel = JSON.stringify(team.requests)
  expect(seenByModel).toContain('CI failed on PR acme/app#2')
  expect(seenByModel).toContain('BULLPEN_SESSION=')
  expect(seenByModel).not.toContain(TOKEN)
  await json(['stop', 'app-worker-1'])

  repo.comment(number, MARIA, 'one')
  await awaitMessage('#app-issue-1', ({ text }) => text.includes('\none\n'))
  const polled = new Promise((resolve) => {
    github.trouble = (line) => void (line.endsWith('/comments') && resolve(undefined))
  })
  repo.comment(number, MARIA, 'two')
  await polled
  await team.hub.stop('SIGKILL')
  repo.comment(number, MARIA, 'three')
  gitIn(site, env, 'commit', '--quiet', '--allow-empty', '-m', 'While it was away')
  const again = await team.restart()
  await awaitMessage('#app-issue-1', ({ text }) => text.includes('\nthree\n'))
  await awaitMessage('#team', ({ text }) => text.includes('While it was away'))
  const comments = texts(await owner.read('#app-issue-1')).filter((text) => text.startsWith(MARIA))
  expect(comments.map((text) => text.split('\n')[1])).toEqual(['one', 'two', 'three'])

  expect(await json(['unwatch', 'pr', '2'])).toMatchObject({ watches: [] })
  await again.stop()
  const store = readdirSync(join(team.home, 'store')).map((name) =>
    readFileSync(join(team.home, 'store', name), 'latin1'),
  )
  expect([team.hub.log(), again.log(), ...store].some((text) => text.includes(TOKEN))).toBe(false)
})
