import { existsSync, mkdirSync, readFileSync, renameSync, rmSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { expect, test } from 'vitest'
import { temporaryDirectory } from '../support/files.ts'
import { repositoryAt } from '../support/repository.ts'
import { startTeam } from '../support/team.ts'
import { terminalTeam } from '../support/terminal-team.ts'

const SETUP = 'cat .env > ready; echo $BULLPEN_WORKTREE_PORT_FIRST >> ready'
const FILES = { '.gitignore': '.env\nready\n.venv\n', 'requirements.txt': '' }

test("an agent's commands have its set-up and its ports, also after its worktree is lost and its repository moved", async () => {
  const team = await startTeam({ env: { BULLPEN_WORKTREE_SETUP: SETUP } })
  repositoryAt(team.repo, FILES).write({ '.env': 'A=1\n' })
  const shell = 'cat ready; echo $BULLPEN_WORKTREE_PORT_FIRST; git branch --show-current; echo $PATH'
  team.script(({ results }) => (results.length === 0 ? { shell } : { say: results[0] }))
  const { cwd } = await team.spawn('bob', { harness: 'claude' }, '--worktree')
  const seen = expect.stringMatching(new RegExp(`A=1\n(\\d+)\n\\1\nbullpen/bob\n.*${cwd}/.venv/bin`))
  expect((await team.ask('@bob look')).text).toEqual(seen)

  rmSync(cwd, { recursive: true })
  const far = join(temporaryDirectory(), 'moved/app')
  mkdirSync(dirname(far))
  renameSync(team.repo, far)
  mkdirSync(team.repo)
  const doctor = async () => JSON.parse((await team.run(['--json', 'doctor'], { cwd: far })).stdout)
  expect(await doctor()).toContainEqual(expect.objectContaining({ text: expect.stringContaining('has moved to') }))
  await team.json(['list'], { cwd: far })
  expect((await team.ask('@bob look again')).text).toEqual(seen)

  rmSync(cwd, { recursive: true })
  await team.json(['down'])
  expect(existsSync(cwd)).toBe(false)
})

test('a worktree is set up before a terminal opens in it, and its agent is told', async ({ skip }) => {
  const team = await terminalTeam(skip)
  repositoryAt(team.repo, FILES).write({ '.env': 'A=1\n' })
  const env = { BULLPEN_WORKTREE_SETUP: `${SETUP}; exit 3` }
  const { cwd, warnings } = await team.json(['spawn', 'bob', '--harness', 'claude', '--tmux', '--worktree'], { env })
  expect(readFileSync(join(cwd, 'ready'), 'utf8')).toMatch(/^A=1\n\d+\n$/)
  expect(warnings).toEqual([expect.stringContaining('exit 3')])
  team.play(() => ({ say: 'Heard.' }))
  await team.ask('@bob hello')
  expect(team.requests.some(({ raw }) => raw.includes('This part of the set-up failed'))).toBe(true)
})
