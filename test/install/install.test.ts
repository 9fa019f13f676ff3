import { execFileSync } from 'node:child_process'
import { cpSync, existsSync, readdirSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { runProgram } from '../support/command.ts'
import { CHECKOUT, temporaryDirectory, writeFiles } from '../support/files.ts'
import { theMainJob } from '../support/main-job.ts'
import { freshMachine, startTeam } from '../support/team.ts'

/** npm needs this machine's own configuration to reach its registry. SQLite compiles much faster unoptimised. */
const NPM_ENV = {
  CFLAGS: '-O0',
  CXXFLAGS: '-O0',
  ...Object.fromEntries(
    Object.entries(process.env).filter(
      ([name]) => !/^(npm_(package|lifecycle|config_local)|BULLPEN_|NODE_ENV)/.test(name),
    ),
  ),
}

async function npm(cwd: string, args: string[], env = {}) {
  const { code, stdout, stderr } = await runProgram(['npm', ...args], { cwd, env: { ...NPM_ENV, ...env } })
  expect(code, stderr).toBe(0)
  return stdout
}

/** A repository that holds what this one would after a commit, and nothing installed or built. */
function freshClone() {
  const clone = temporaryDirectory()
  const listed = execFileSync('git', ['ls-files', '-z', '--cached', '--others', '--exclude-standard'], {
    cwd: CHECKOUT,
    encoding: 'utf8',
  })
  for (const name of listed.split('\0').filter((one) => one && existsSync(join(CHECKOUT, one))))
    cpSync(join(CHECKOUT, name), join(clone, name))
  for (const args of ['init -q', 'add .', '-c user.name=test -c user.email=test@example.com commit -qm all']) {
    execFileSync('git', args.split(' '), { cwd: clone })
  }
  return clone
}

test('in a fresh clone `npm start` installs, builds and starts a hub; its tarball then does the main job', async () => {
  const clone = freshClone()
  const { home } = await freshMachine()
  expect(await npm(clone, ['start'], { BULLPEN_HOME: home, BULLPEN_PORT: '0' })).toMatch(/Started the hub[\s\S]*Next:/)
  expect(existsSync(join(clone, 'test', 'harnesses', 'node_modules'))).toBe(false)

  const prefix = temporaryDirectory()
  const [{ filename }] = Object.values(JSON.parse(await npm(clone, ['pack', '--json'])))
  await npm(prefix, ['install', '--global', '--prefix', prefix, join(clone, filename)])
  expect(readdirSync(join(prefix, 'lib', 'node_modules', 'bullpen-agents'))).not.toContain('test')
  await theMainJob(await startTeam({ command: [join(prefix, 'bin', 'bullpen')] }))
})

test('installed from a git URL it does the main job, and exports its client', async () => {
  const project = writeFiles(temporaryDirectory(), { 'package.json': '{}' })
  await npm(project, ['install', `git+file://${freshClone()}`])
  const team = await startTeam({ command: [join(project, 'node_modules', '.bin', 'bullpen')] })
  await theMainJob(team)

  const program = `import { createClient } from 'bullpen-agents'
    console.log((await createClient({ url: process.env.URL, token: process.env.TOKEN }).call('agents.list', {})).length)`
  const env = { URL: team.hub.url, TOKEN: team.owner.token }
  expect(
    (await runProgram([process.execPath, '--input-type=module', '-e', program], { cwd: project, env })).stdout,
  ).toBe('2\n')
})

test('packed from a git URL and installed globally it does the main job', async () => {
  const prefix = temporaryDirectory()
  const [{ filename }] = Object.values(JSON.parse(await npm(prefix, ['pack', '--json', `git+file://${freshClone()}`])))
  await npm(prefix, ['install', '--global', '--prefix', prefix, join(prefix, filename)])
  await theMainJob(await startTeam({ command: [join(prefix, 'bin', 'bullpen')] }))
})
