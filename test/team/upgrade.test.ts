import { execFileSync } from 'node:child_process'
import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { gunzipSync } from 'node:zlib'
import { expect, test } from 'vitest'
import { VERSION } from '../../src/protocol/core/version.ts'
import { MIGRATIONS } from '../../src/store/migrate.ts'
import { openSqlite, versionOf } from '../../src/store/sqlite.ts'
import { MAIN, runProgram } from '../support/command.ts'
import { writeFiles } from '../support/files.ts'
import { gate, VARIANTS } from '../support/offline.ts'
import { freshMachine, isRunning, startTeam } from '../support/team.ts'

test('a restart lets the running turn end, starts no other, and keeps the ports and flags', async () => {
  const team = await startTeam({ serve: ['--irc-name', 'kept.example'] })
  await team.spawn('bob', VARIANTS[0])
  const model = gate()
  team.script(async () => model.opened.then(() => ({ say: 'done' })))
  const first = await team.owner.send('#app', '@bob first')
  await expect.poll(() => team.owner.deliveries(first)).toMatchObject([{ state: 'seen' }])
  const later = await team.owner.send('#team', '@bob later')

  const restarting = team.launch(['--json', 'restart'])
  await expect.poll(restarting.stderr).toContain('Waiting for bob')
  model.open()
  const hub = JSON.parse((await restarting.ended).stdout)
  expect(hub).toMatchObject({ url: team.hub.url, ircPort: team.hub.ircPort, interrupted: [] })
  expect(hub.pid).not.toBe(team.hub.pid)
  expect(JSON.parse(readFileSync(join(team.home, 'run/hub.json'), 'utf8')).flags.ircName).toBe('kept.example')
  await team.answerTo(first)
  await team.answerTo(later, '#team')
  expect(team.requests.map(({ prompt }) => /attempt=/.test(prompt))).toEqual([false, false])
})

test('a store of an older format is backed up before it is migrated, and only then', async () => {
  const { json, home } = await freshMachine()
  const store = join(home, 'store/bullpen.db')
  mkdirSync(dirname(store), { recursive: true })
  await (await openSqlite(store, { migrations: MIGRATIONS.slice(0, 3) })).close()
  await json(['up'])
  await json(['restart'])
  expect(versionOf(store)).toBe(MIGRATIONS.length)
  const backups = readdirSync(join(home, 'store/backups')).map((name) => join(home, 'store/backups', name))
  expect(backups).toHaveLength(1)
  expect(JSON.parse(String(gunzipSync(readFileSync(backups[0]))).split('\n')[0])).toMatchObject({ schema: 3 })
})

test('a command that meets an older hub says so', async () => {
  const { json, run, home } = await freshMachine()
  await json(['up'])
  expect((await run(['list'])).stderr).toBe('')
  const file = join(home, 'run/hub.json')
  writeFileSync(file, JSON.stringify({ ...JSON.parse(readFileSync(file, 'utf8')), version: '0.0.9' }))
  expect((await run(['list'])).stderr).toMatch(/hub is version 0\.0\.9, older .*bullpen restart/)
})

test('what setup wrote goes on working when Node and Bullpen have moved, and the next start mends it', async () => {
  const { json, env, home, directory } = await freshMachine()
  await json(['setup', 'claude'])
  const { command, args } = JSON.parse(readFileSync(join(env.CLAUDE_CONFIG_DIR ?? env.HOME, '.claude.json'), 'utf8'))
    .mcpServers.bullpen_team
  expect(command).toBe(join(home, 'bin/launch'))
  const script = readFileSync(command, 'utf8')
  writeFileSync(command, script.replace(/^(node|build)=.*/gm, '$1=/gone'))
  mkdirSync(join(directory, 'bin'))
  symlinkSync(MAIN, join(directory, 'bin/bullpen'))

  const PATH = `${join(directory, 'bin')}:${dirname(process.execPath)}`
  expect((await runProgram([command, args[0], '--version'], { env: { PATH } })).stdout.trim()).toBe(VERSION)
  await json(['up'])
  expect(readFileSync(command, 'utf8')).toBe(script)
})

test('uninstall stops everything, reverses setup and saves work; a purge deletes only what is ours', async () => {
  const team = await startTeam()
  const git = (...args: string[]) =>
    String(
      execFileSync('git', ['-c', 'user.name=t', '-c', 'user.email=t@example.com', ...args], {
        cwd: team.repo,
        env: team.env,
      }),
    )
  git('commit', '--allow-empty', '-qm', 'Start')
  const config = join(team.env.HOME, '.codex/config.toml')
  const before = readFileSync(config, 'utf8')
  await team.json(['setup', 'codex'])
  const { cwd, pid } = await team.spawn('bob', VARIANTS[0], '--worktree')
  writeFiles(cwd, { 'draft.txt': 'half done' })
  writeFiles(team.home, { 'mine.txt': '', 'agents.replaced/ann/memory/project/old.md': 'left by a restore' })

  const planned = await team.json(['uninstall', '--purge', '--dry-run'])
  expect([await isRunning(pid), git('for-each-ref', 'refs/bullpen/saved')]).toEqual([true, ''])
  expect(readFileSync(config, 'utf8')).not.toBe(before)
  expect(planned.done.join('\n')).toMatch(/Stop the hub.*Take Bullpen out.*Save the work.*Remove the worktree.*Delete/s)

  const { remains } = await team.json(['uninstall'])
  expect([await isRunning(pid), await isRunning(team.hub.pid), existsSync(cwd)]).toEqual([false, false, true])
  expect(readFileSync(config, 'utf8')).toBe(before)
  expect(remains.join('\n')).toMatch(/refs\/bullpen\/saved\/bob.*--purge/s)

  expect((await team.json(['uninstall', '--purge'])).remains.join()).toContain('mine.txt')
  expect(readdirSync(team.home)).toEqual(['mine.txt'])
  expect(git('show', 'refs/bullpen/saved/bob:draft.txt')).toBe('half done')
  expect(git('worktree', 'list').trim().split('\n')).toHaveLength(1)
})

test('a purge of a directory that is no home deletes nothing', async () => {
  const { run, home } = await freshMachine()
  writeFiles(home, { 'bin/tool': '' })
  expect(await run(['uninstall', '--purge'])).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('nothing in it'),
  })
  expect(existsSync(join(home, 'bin/tool'))).toBe(true)
})
