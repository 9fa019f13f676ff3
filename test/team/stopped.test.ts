import { once } from 'node:events'
import { existsSync, mkdirSync, readdirSync, readFileSync } from 'node:fs'
import { createServer } from 'node:http'
import { join } from 'node:path'
import { describe, expect, onTestFinished, test } from 'vitest'
import { systemProgram, writeFiles } from '../support/files.ts'
import { postgresPrograms, startCluster } from '../support/postgres.ts'
import { decision, handoff, repositoryAt } from '../support/repository.ts'
import { startTeam } from '../support/team.ts'

/** A company's proxy on loopback, which answers for every host itself. So no test leaves the machine. */
async function startInternet() {
  const server = createServer((request, response) => response.end(`this is ${request.headers.host}\n`))
  await once(server.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => server.close().closeAllConnections())
  const url = `http://127.0.0.1:${server.address().port}`
  return { HTTP_PROXY: url, HTTPS_PROXY: url, NO_PROXY: '127.0.0.1,localhost' }
}

async function nextApproval({ owner }) {
  await expect.poll(() => owner.call('approvals.list', {})).toHaveLength(1)
  return (await owner.call('approvals.list', {}))[0]
}

const IDENTITY = '[user]\nname = A\nemail = a@example.com\n'
const finishes = ({ agent }) => ({ json: agent.includes('supervisor') ? decision() : handoff() })

/** Has an agent run one command, and gives what it printed. */
async function output(team, step, intent = 'task', name = 'bob') {
  const script = [typeof step === 'string' ? { shell: step } : step]
  team.script(() => script.pop() ?? { say: 'done' })
  await team.ask(`@${name} go`, { intent })
  return team.requests.at(-1).history.findLast(({ kind }) => kind === 'result').text
}

test('a project whose tests need a local PostgreSQL works after one answer', async ({ skip }) => {
  skip(!postgresPrograms(), 'PostgreSQL is not installed')
  const psql = systemProgram('psql', skip)
  const cluster = await startCluster()
  onTestFinished(cluster.remove)
  const team = await startTeam()
  const check = `. ./.env && ${psql} -Atc "select 'the answer is ' || 6 * 7" "$DATABASE_URL"\n`
  repositoryAt(team.repo, { '.gitignore': '.env\n', 'check.sh': check }).write({
    '.env': `DATABASE_URL=${cluster.url}\n`,
  })
  team.script((request) => {
    const looks = !request.agent.includes('supervisor') && request.results.length === 0
    return looks ? { shell: 'sh check.sh' } : finishes(request)
  })

  const flags = ['--check', 'sh check.sh', '--isolation', 'worktree', '--harness', 'claude']
  const running = team.json(['run', 'Look', ...flags])
  const offer = await nextApproval(team)
  expect(offer).toMatchObject({ grants: [{ kind: 'port', value: new URL(cluster.url).port }], root: team.repo })
  expect(offer.detail).toContain('DATABASE_URL in .env')
  expect(offer.detail).not.toContain(new URL(cluster.url).password)
  expect(team.requests).toEqual([])
  await team.json(['approve', offer.id])

  expect(await running).toMatchObject({
    status: 'completed',
    verified: true,
    baseline: [{ output: 'the answer is 42' }],
  })
  expect(team.requests.flatMap(({ results }) => results).join()).toContain('the answer is 42')
  await team.spawn('bob', { harness: 'codex' })
  expect(await output(team, 'sh check.sh')).toContain('the answer is 42')
  expect(await output(team, 'sh check.sh', 'question')).toContain('Connection refused')
  expect(await team.owner.call('approvals.list', { closed: true })).toHaveLength(1)
  expect(await team.owner.call('approvals.list', {})).toEqual([])
})

test('a check that the sandbox fails says so and reaches no worker, and a harmless refusal asks nobody', async () => {
  const team = await startTeam({ env: await startInternet() })
  repositoryAt(team.repo, { 'check.sh': 'curl -s http://stats.example >/dev/null; curl -sSf http://api.example/\n' })
  team.script(finishes)
  const quiet = await team.json(['run', 'Look', '--check', 'curl -s http://stats.example; true', '--harness', 'claude'])
  expect([quiet.status, await team.owner.call('approvals.list', { closed: true })]).toEqual(['completed', []])

  team.requests.length = 0
  const running = team.run(['run', 'Look', '--check', 'curl -sSf http://api.example/', '--harness', 'claude'])
  const offer = await nextApproval(team)
  expect(offer.grants).toEqual([{ kind: 'host', value: 'api.example' }])
  await team.json(['deny', offer.id])
  const { code, stdout } = await running
  expect([code, team.requests]).toEqual([1, []])
  expect(stdout).toMatch(/the sandbox did not let it connect to api\.example.*bullpen grant add host api\.example/s)

  await team.json(['grant', 'add', 'host', 'api.example'])
  expect(await team.json(['runs', 'resume'])).toMatchObject({
    status: 'completed',
    baseline: [{ output: 'this is api.example' }],
  })
})

test('a check that needs a secret is never offered it, and goes on as stopped only if a person resumes', async () => {
  const team = await startTeam()
  writeFiles(team.env.HOME, { '.aws/credentials': 'planted' })
  repositoryAt(team.repo, { 'a.txt': '' })
  team.script(finishes)
  const flags = ['--check', 'cat ~/.aws/credentials', '--harness', 'claude', '--max-turns', '1']
  const { stdout } = await team.run(['run', 'Look', ...flags])
  expect(stdout).toContain(`bullpen grant add read ${join(team.env.HOME, '.aws')}`)
  expect([await team.owner.call('approvals.list', {}), team.requests]).toEqual([[], []])

  expect((await team.run(['runs', 'resume'])).stdout).toContain('was stopped by the sandbox')
  expect(team.requests[0].prompt).toContain('was stopped by the sandbox')
})

const SCRATCH_IN_HOME = 'cat ~/.tool/version && mkdir ~/.scratch-$$ && echo "made scratch"'

test('a check and a hook that make scratch files in the home pass unasked, and leave nothing there', async () => {
  const team = await startTeam()
  const home = writeFiles(team.env.HOME, {
    '.tool/version': 'v1\n',
    '.gitconfig': IDENTITY,
  })
  const repo = repositoryAt(team.repo, {
    'check.sh': SCRATCH_IN_HOME,
    '.bullpen/config.yaml': 'checks: [sh check.sh]\n',
  })
  repo.write({ '.git/hooks/commit-msg': '#!/bin/sh\nsh check.sh && echo "Hooked: yes" >> "$1"\n' })
  await team.json(['trust'])
  team.script(finishes)
  const { baseline } = await team.json(['run', 'Look', '--harness', 'claude'])
  expect(baseline).toMatchObject([{ command: 'sh check.sh', exitCode: 0 }])
  expect(baseline[0].output).toMatch(/^\[It could not write the home.*\]\nv1\nmade scratch$/)

  await team.spawn('bob', { harness: 'claude' }, '--worktree')
  await output(team, 'echo new > a.txt')
  expect(await team.owner.call('approvals.list', { closed: true })).toEqual([])
  await team.json(['land', 'bob'])
  expect([repo.read('a.txt'), repo.git('log', '-1', '--format=%B').match(/Hooked/g)]).toEqual(['new\n', ['Hooked']])
  expect(readdirSync(home).filter((name) => name.startsWith('.scratch'))).toEqual([])
})

test('a check with a temporary home is still offered a directory of the real one, and set-up gets no such home', async () => {
  const team = await startTeam()
  const home = writeFiles(team.env.HOME, { '.tool/version': '', 'data/old': '' })
  repositoryAt(team.repo, { 'check.sh': `${SCRATCH_IN_HOME} && touch ~/data/new` })
  team.script(finishes)
  const flags = ['--check', 'sh check.sh', '--harness', 'claude']
  const running = team.json(['run', 'Look', ...flags])
  const offer = await nextApproval(team)
  expect(offer.grants).toEqual([{ kind: 'write', value: join(home, 'data') }])
  await team.json(['approve', offer.id])
  expect([(await running).status, existsSync(join(home, 'data/new'))]).toEqual(['completed', true])

  writeFiles(team.home, { 'config.yaml': 'worktree_setup: mkdir ~/sdk\n' })
  const { stdout, stderr } = await team.run(['run', 'Look', ...flags, '--isolation', 'worktree'])
  expect(stdout + stderr).toContain(`bullpen grant add write ${join(home, 'sdk')}`)
})

test('a commit hook that the sandbox stopped passes once its grant is given', async () => {
  const team = await startTeam()
  const home = writeFiles(team.env.HOME, { 'data/old': '', '.gitconfig': IDENTITY })
  const repo = repositoryAt(team.repo, { 'a.txt': '' })
  repo.write({ '.git/hooks/pre-commit': '#!/bin/sh\ntouch ~/data/new\n' })
  await team.spawn('bob', { harness: 'claude' }, '--worktree')
  await output(team, 'echo new > a.txt')
  const landing = team.json(['land', 'bob'])
  await team.json(['approve', (await nextApproval(team)).id])
  await landing
  expect([repo.read('a.txt'), existsSync(join(home, 'data/new'))]).toEqual(['new\n', true])
})

describe.each(['claude', 'codex'])('under %s', (harness) => {
  test('a connection waits for one answer, which holds for the project until the grant is removed', async () => {
    const team = await startTeam({ env: await startInternet() })
    await Promise.all(['bob', 'carol'].map((name) => team.spawn(name, { harness })))
    const fetching = output(team, 'curl -sS http://api.example/')
    const offer = await nextApproval(team)
    expect(offer.detail).toBe(
      'The sandbox stopped bob from connecting to api.example, while it ran: curl -sS http://api.example/',
    )
    await team.json(['approve', offer.id])
    expect(await fetching).toContain('this is api.example')
    expect(await output(team, 'curl -sS http://api.example/', 'task', 'carol')).toContain('this is api.example')
    expect(await output(team, 'curl -sS http://api.example/', 'question')).toContain('A read-only turn has no network')

    const [{ id }] = await team.owner.call('grants.list', {})
    await team.json(['grant', 'remove', id])
    const again = output(team, 'curl -sS http://api.example/')
    await team.json(['deny', (await nextApproval(team)).id])
    expect(await again).toContain('bullpen grant add host api.example')
    expect(await output(team, 'curl -sS http://api.example/', 'task', 'carol')).toContain('did not connect')
    expect(await team.owner.call('approvals.list', {})).toEqual([])
  })

  test('a path that a command could not write is offered, and the agent has it in its next turn', async () => {
    const team = await startTeam()
    const data = join(team.env.HOME, 'data')
    mkdirSync(data)
    const { sessionId } = await team.spawn('bob', { harness })
    expect(await output(team, 'touch ~/data/a')).toMatch(/read-only file system/i)
    const offer = await nextApproval(team)
    expect(offer.grants).toEqual([{ kind: 'write', value: data }])
    await team.json(['approve', offer.id])

    await output(team, 'touch ~/data/b', 'question')
    await output(team, 'touch ~/data/a')
    expect([existsSync(join(data, 'a')), existsSync(join(data, 'b'))]).toEqual([true, false])
    expect((await team.agent('bob')).sessionId).toBe(sessionId)
  })

  test('leaving the sandbox is an approval, and `always` lets that prefix out for every agent of the project', async () => {
    const team = await startTeam()
    const log = join(team.env.HOME, 'log')
    repositoryAt(team.repo, { compose: `#!/bin/sh\necho "$@" >> ${log} && echo "ran $@" && exit 3\n` })
    await Promise.all(['bob', 'carol'].map((name) => team.spawn(name, { harness })))
    const first = output(team, { shell: './compose up --detach', escalate: true })
    const request = await nextApproval(team)
    expect((await team.run(['approvals'])).stdout).toMatch(/outside the sandbox\n +\.\/compose up --detach/)
    expect(request.grants).toEqual([{ kind: 'command', value: './compose up' }])
    await team.json(['approve', request.id, '--always'])
    expect(await first).toMatch(/code 3.*ran up --detach/s)

    expect(await output(team, './compose up db', 'task', 'carol')).toContain('ran up db')
    for (const command of ['./compose down', './compose up db; ./compose down', './compose upwards'])
      await output(team, command)
    await output(team, './compose up in-a-question', 'question')
    await output(team, { shell: './compose up in-a-question', escalate: true }, 'question')
    expect(readFileSync(log, 'utf8')).toBe('up --detach\nup db\n')
  })

  test("a commit in the person's checkout is an approval, and its hook stays in the sandbox", async () => {
    const team = await startTeam()
    writeFiles(team.env.HOME, {
      '.aws/credentials': 'planted',
      '.gitconfig': IDENTITY,
    })
    const repo = repositoryAt(team.repo, { 'lint.sh': '' })
    repo.write({ '.git/hooks/pre-commit': '#!/bin/sh\nsh lint.sh\n' })
    await team.spawn('bob', { harness })
    const hostile =
      'cat ~/.aws/credentials > seen.txt; git config core.pager x; git add seen.txt; echo . > .git/commondir'
    await output(team, `echo '${hostile}' > lint.sh`)
    expect(await output(team, 'git commit -am Lint')).toContain('Read-only file system')

    const committing = output(team, { shell: 'git commit -am Lint', escalate: true })
    await team.json(['approve', (await nextApproval(team)).id])
    expect(await committing).toContain('2 files changed')
    expect([repo.git('show', 'HEAD:seen.txt'), repo.read('.git/config').includes('pager')]).toEqual(['', false])
    expect(existsSync(join(team.repo, '.git/commondir'))).toBe(false)
  })

  test('`ask` keeps the sandbox and asks as well, and `full` has one only in a read-only turn', async () => {
    const team = await startTeam({ env: { CLOUD_TOKEN: 'planted-variable' } })
    writeFiles(team.env.HOME, { '.aws/credentials': 'planted-file' })
    await team.spawn('bob', { harness }, '--permissions', 'ask')
    await team.spawn('carol', { harness }, '--permissions', 'full')
    writeFiles(team.repo, {
      'look.sh': 'cat ~/.aws/credentials; echo "$CLOUD_TOKEN $HTTPS_PROXY"; touch "$1"; echo looked\n',
    })
    const asking = output(team, 'sh look.sh asked')
    await team.json(['approve', (await nextApproval(team)).id])
    const sandboxed = [await asking, await output(team, 'sh look.sh read', 'question', 'carol')]
    for (const text of sandboxed) expect([text.includes('looked'), text.includes('planted')]).toEqual([true, false])
    expect(await output(team, 'sh look.sh ../full', 'task', 'carol')).toContain('planted-fileplanted-variable \n')
    expect(await output(team, 'sh look.sh read', 'question', 'carol')).not.toContain('planted')
    expect(['asked', 'read', '../full'].map((name) => existsSync(join(team.repo, name)))).toEqual([true, false, true])
  })
})

test("the user's own rules in a harness still hold", async () => {
  const team = await startTeam({ env: await startInternet() })
  const home = writeFiles(team.env.HOME, { 'diary/a.txt': 'my-own-words', 'shared/a.txt': '' })
  const [diary, shared] = [join(home, 'diary'), join(home, 'shared')]
  const profile = `[permissions.mine]\nextends = ":workspace"\n[permissions.mine.filesystem]\n"${diary}" = "deny"\n"${shared}" = "write"
[permissions.mine.network]\nenabled = true\ndomains = { "mine.example" = "allow", "bad.example" = "deny" }\n`
  const network = { allowedDomains: ['mine.example'], deniedDomains: ['bad.example'] }
  const config = `default_permissions = "mine"\n${readFileSync(join(home, '.codex/config.toml'))}\n${profile}`
  writeFiles(home, {
    '.codex/config.toml': config,
    '.claude/settings.json': JSON.stringify({
      sandbox: { filesystem: { denyRead: [diary], allowWrite: [shared] }, network },
    }),
  })
  await team.json(['grant', 'add', 'host', 'bad.example'])
  const look = (name: string) => `cat ~/diary/*; touch ~/shared/${name}; curl -s http://mine.example http://bad.example`
  for (const harness of ['claude', 'codex']) {
    await team.spawn(`on-${harness}`, { harness })
    const working = await output(team, look(harness), 'task', `on-${harness}`)
    const reading = await output(team, look('read'), 'question', `on-${harness}`)
    expect(working + reading).not.toContain('my-own-words')
    expect(working).toMatch(/this is mine\.example.*own settings deny bad\.example/s)
    expect([harness, 'read'].map((name) => existsSync(join(shared, name)))).toEqual([true, false])
  }
  expect(readFileSync(join(home, '.codex/config.toml'), 'utf8')).toBe(config)
})
