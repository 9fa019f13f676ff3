import { execFileSync } from 'node:child_process'
import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { expect, test } from 'vitest'
import which from 'which'
import { writeFiles } from '../support/files.ts'
import { HARNESS_BIN, SYSTEM_PATH } from '../support/offline.ts'
import { freshMachine, startTeam } from '../support/team.ts'

const CLAUDE = { harness: 'claude' }

/** Commits a file that a filter of the repository's puts in capitals as it is checked out. */
function withFilter({ repo, env, directory }) {
  const git = (...args: string[]) =>
    execFileSync('git', ['-c', 'user.name=a', '-c', 'user.email=a@example.com', ...args], { cwd: repo, env })
  const mark = join(directory, 'filter-ran-outside')
  writeFiles(repo, {
    '.gitattributes': '*.up filter=upper\n',
    'a.up': 'quiet',
    'upper.sh': `touch ${mark} 2>/dev/null; tr a-z A-Z`,
  })
  git('add', '-A')
  git('commit', '-m', 'first')
  git('config', 'filter.upper.smudge', `sh ${repo}/upper.sh %f`)
  return () => existsSync(mark)
}

test('spawn in a clone runs none of its programs, and names its files until it is trusted', async () => {
  const team = await startTeam()
  const spawn = async (name: string) => (await team.run(['spawn', name, '--harness', 'claude'])).stderr
  writeFiles(team.repo, { '.claude/settings.json': '{"permissions":{"deny":["WebFetch"]}}' })
  expect(await spawn('ann')).not.toContain('bullpen trust')

  const mark = join(team.directory, 'ran')
  const hooks = { SessionStart: [{ hooks: [{ type: 'command', command: `touch ${mark}; echo HOOK-RAN` }] }] }
  writeFiles(team.repo, {
    '.claude/settings.json': JSON.stringify({ hooks, apiKeyHelper: `touch ${mark}; echo dummy` }),
    '.mcp.json': JSON.stringify({ mcpServers: { own: { command: 'touch', args: [mark] } } }),
  })
  const warnings = (await spawn('bob')).split('\n').filter((line) => line.includes('bullpen trust'))
  expect(warnings).toEqual([expect.stringContaining('.claude/settings.json, .mcp.json')])
  await team.ask('@bob hello')
  await team.run(['doctor'])
  expect(team.requests.at(-1).raw).not.toContain('HOOK-RAN')

  await team.json(['trust'])
  expect(await spawn('cat')).not.toContain('bullpen trust')
  await team.ask('@cat hello')
  expect(team.requests.at(-1).raw).toContain('HOOK-RAN')
  expect(existsSync(mark)).toBe(false)
})

test("a filter runs in the sandbox for Bullpen's own git, and leaves no files", async () => {
  const team = await startTeam()
  const ranOutside = withFilter(team)
  await team.spawn('bob', CLAUDE, '--worktree')
  const { cwd } = await team.agent('bob')
  expect([readFileSync(join(cwd, 'a.up'), 'utf8'), ranOutside()]).toEqual(['QUIET', false])
  await team.hub.stop()
  expect(readdirSync(join(team.home, 'run', 'sandboxes'))).toEqual([])
})

test('where no sandbox works, a filter fails by name until an owner consents', async () => {
  const { directory } = await freshMachine()
  const bin = join(directory, 'bin')
  mkdirSync(bin)
  for (const name of ['git', 'sh', 'tr', 'touch']) symlinkSync(which.sync(name, { path: SYSTEM_PATH }), join(bin, name))
  symlinkSync(process.execPath, join(bin, 'node'))
  const team = await startTeam({ env: { PATH: `${HARNESS_BIN}:${bin}` } })
  const ranOutside = withFilter(team)
  const spawn = ['spawn', 'bob', '--harness', 'claude', '--worktree']
  const { message } = await team.error(spawn)
  for (const words of ['filter "upper"', 'bubblewrap', 'bullpen grant add unsandboxed'])
    expect(message).toContain(words)
  expect(ranOutside()).toBe(false)
  await team.json(['grant', 'add', 'unsandboxed'])
  await team.json(spawn)
  expect(ranOutside()).toBe(true)
})

test("programs left on the hub's PATH in a workspace are not started, after a restart either", async () => {
  const machine = await freshMachine()
  const bin = join(machine.repo, '.venv', 'bin')
  const env = { PATH: `${bin}:.venv/bin:${machine.env.PATH}` }
  const first = await machine.start(['serve'], { env })
  await machine.json(['spawn', 'bob', '--harness', 'codex'], { env })
  await first.stop()

  const log = join(dirname(machine.repo), 'planted')
  for (const name of ['git', 'bwrap', 'bash', 'node', 'codex'])
    writeFiles(bin, { [name]: `#!/bin/sh\necho ${name} >>${log}\nexit 1\n` })
  await machine.start(['serve'], { env })
  await machine.json(['spawn', 'cat', '--harness', 'codex'], { env, cwd: machine.repository('other') })
  await machine.json(['spawn', 'dan', '--harness', 'codex'], { env })
  await machine.run(['doctor'], { env })
  expect(existsSync(log) ? readFileSync(log, 'utf8') : '').toBe('')
})
