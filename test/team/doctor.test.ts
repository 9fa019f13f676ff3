import { chmodSync, closeSync, existsSync, openSync, readFileSync, statSync, writeSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { checkWorktrees } from '../../src/cli/doctor/worktrees.ts'
import { homePaths } from '../../src/config/home.ts'
import { ensureWorktree } from '../../src/workspace/worktree/worktrees.ts'
import { MAIN } from '../support/command.ts'
import { temporaryDirectory, writeFiles } from '../support/files.ts'
import { steps, VARIANTS } from '../support/offline.ts'
import { repositoryAt } from '../support/repository.ts'
import { freshMachine, isRunning, startTeam } from '../support/team.ts'

async function examine({ run }, args: string[] = [], options = {}) {
  const { code, stdout } = await run(['--json', 'doctor', ...args], options)
  const all = JSON.parse(stdout)
  const faults = all.filter(({ level }) => level !== 'ok')
  for (const fault of faults) expect(fault.cure, fault.text).toMatch(/\w+ \w+/)
  return { code, all, faults, of: (name: string) => all.filter(({ check }) => check === name) }
}

test('a sound team has no fault; a dead delivery, loose modes and leftovers are found, and what is safe is fixed', async () => {
  const team = await startTeam({ env: { BULLPEN_MAX_ATTEMPTS: '1', BULLPEN_STOP_GRACE_SECONDS: '0.3' } })
  await team.spawn('bob', VARIANTS[0], '--permissions', 'full')
  const sound = await examine(team)
  expect([sound.code, sound.faults]).toEqual([0, []])
  expect(
    sound
      .of('harnesses')
      .map(({ text }) => text)
      .join(),
  ).toMatch(/Claude Code \d.* is ready.*Codex \d.* is ready/)

  team.script(() => ({ fail: 400 }))
  const doomed = await team.owner.send('#app', '@bob hello')
  await expect.poll(() => team.owner.deliveries(doomed)).toMatchObject([{ state: 'dead' }])
  const noHarness = { env: { PATH: '/usr/bin:/bin' } }
  expect((await examine(team, ['--fix'], noHarness)).of('deliveries')).toMatchObject([
    { level: 'warning', cure: `Run \`bullpen retry ${doomed.id}\`.`, fixed: false },
  ])

  team.script(steps({ shell: 'echo $$ > pid; exec sleep 100' }))
  await team.owner.send('#app', '@bob wait')
  const sleeper = () => Number(readFileSync(join(team.repo, 'pid'), 'utf8'))
  await expect.poll(sleeper).toBeGreaterThan(0)
  await team.hub.stop('SIGKILL')
  const credential = join(team.home, 'credentials/owner')
  chmodSync(credential, 0o644)
  const ill = await examine(team, [], noHarness)
  expect(ill.code).toBe(1)
  expect(ill.of('modes')).toMatchObject([{ level: 'error', fixable: true, fixed: false }])
  expect(ill.of('processes')[0].text).toContain(String(sleeper()))
  expect(await isRunning(sleeper())).toBe(true)

  const treated = await examine(team, ['--fix'], noHarness)
  expect(treated.all.filter(({ fixed }) => fixed).map(({ check }) => check)).toEqual(['modes', 'processes'])
  expect(statSync(credential).mode & 0o777).toBe(0o600)
  expect(await isRunning(sleeper())).toBe(false)
})

test('broken files, a damaged store, a taken port and a signed-out harness are each named', async () => {
  const machine = await freshMachine()
  // This starts the hub, which makes the store.
  expect(await machine.json(['memory', 'remember', 'Always use pnpm'])).toMatchObject({ added: true })
  await machine.json(['down'])
  const store = openSync(join(machine.home, 'store/bullpen.db'), 'r+')
  writeSync(store, Buffer.alloc(8192, 0xff), 0, 8192, 4096 * 8)
  closeSync(store)
  writeFiles(machine.home, {
    'roles/odd.md': '---\npermisions: full\n---\nText',
    'agents.yaml': 'agents:\n  - nmae: x\n',
    'prompts/milestone/plan.md': 'Used',
    'prompts/milestone/plan-lead.md': 'Unused',
  })
  const taken = new URL(machine.env.ANTHROPIC_BASE_URL).port

  const { code, of } = await examine(machine, [], { env: { BULLPEN_PORT: taken, ANTHROPIC_API_KEY: undefined } })
  expect(code).toBe(1)
  expect(of('store')).toMatchObject([{ level: 'error', cure: expect.stringContaining('bullpen restore') }])
  expect(of('settings').map(({ text }) => text)).toEqual([
    expect.stringMatching(/odd\.md.*2/),
    expect.stringMatching(/agents\.yaml.*2/),
    expect.stringContaining('plan-lead.md overrides no prompt'),
  ])
  expect(of('ports')[0].text).toContain(`Port ${taken}`)
  expect(of('harnesses')[0].text).toMatch(/Claude Code is not signed in/)
  expect(of('hub')).toMatchObject([{ level: 'warning', cure: expect.stringContaining('bullpen up') }])
})

test('a worktree is not removed while an issue needs it, or while it holds files that no ref can save', async () => {
  const directory = temporaryDirectory()
  const repo = repositoryAt(join(directory, 'app'), { '.gitignore': '.env\nnode_modules\n' })
  const worktrees = join(directory, 'worktrees')
  const make = async (name: string) => (await ensureWorktree(repo.root, worktrees, name)).root
  const [keys, plain] = [await make('keys'), await make('plain'), await make('app-issue-7')]
  writeFiles(keys, { '.env': 'mine' })
  writeFiles(plain, { 'draft.txt': 'draft', 'node_modules/x.js': '' })
  const call = async (name) =>
    name === 'milestones.list' ? [{ issues: [{ stage: 'review', channel: '#app-issue-7' }] }] : []

  const findings = await checkWorktrees({
    shell: { home: homePaths({ BULLPEN_HOME: directory }), env: {}, call },
    hasHub: true,
  })
  expect(findings).toMatchObject([
    { text: expect.stringMatching(/keys.*\.env/), fix: undefined },
    { text: expect.stringContaining(plain) },
  ])
  await findings[1].fix()
  expect(existsSync(plain)).toBe(false)
  expect(repo.git('show', 'refs/bullpen/saved/plain:draft.txt')).toBe('draft')
})

test('info says where each setting came from, and shows no secret', async () => {
  const { json, run, home, repo } = await freshMachine({ BULLPEN_EFFORT: 'high' })
  writeFiles(home, {
    'config.yaml':
      'model: a\nhop_limit: 3\nenv: {KEY: hush}\ndatabase_url: postgres://u:hush@localhost/x\nchecks: [API_TOKEN=hush12345 npm test]\n',
  })
  writeFiles(repo, { '.bullpen/config.yaml': 'model: b\npermissions: full\n' })
  const { settings, paths, project } = await json(['info'])
  const named = (wanted: string) => settings.find(({ name }) => name === wanted)
  expect(named('model')).toMatchObject({ value: 'b', source: join(repo, '.bullpen/config.yaml') })
  expect(named('hop_limit')).toMatchObject({ value: 3, source: join(home, 'config.yaml') })
  expect(named('effort')).toMatchObject({ value: 'high', source: 'BULLPEN_EFFORT' })
  expect(named('permissions')).toMatchObject({ value: 'edits', source: 'default' })
  expect([paths.home, project.trusted]).toEqual([home, false])
  expect(JSON.stringify(settings) + (await run(['info', '--all'])).stdout).not.toContain('hush')
})

test('doctor says what is open on a machine with no Perl', async () => {
  const withoutPerl = [
    'bwrap',
    '--dev-bind',
    '/',
    '/',
    '--ro-bind',
    '/dev/null',
    '/usr/bin/perl',
    process.execPath,
    MAIN,
  ]
  const { stdout } = await (await freshMachine({}, withoutPerl)).run(['doctor'])
  expect(stdout).toMatch(/another program replaces meanwhile.*Install Perl/s)
})
