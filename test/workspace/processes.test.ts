import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { readdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { detectChecks } from '../../src/workspace/checks/detect.ts'
import { findProcess } from '../../src/workspace/exec/process-table.ts'
import { Processes } from '../../src/workspace/exec/processes.ts'
import { temporaryDirectory, writeFiles } from '../support/files.ts'

const STUBBORN = `process.on('SIGTERM', () => {}); console.log(process.pid); setTimeout(() => {}, 60000)`

/** A process whose child ignores SIGTERM and has left its process group. */
async function family(directory: string, childEnv = 'process.env') {
  const parent = `require('child_process').spawn(process.execPath, ['-e', ${JSON.stringify(STUBBORN)}],
    { detached: true, stdio: 'inherit', env: ${childEnv} })`
  const child = await new Processes(directory, 0.1).start({
    program: process.execPath,
    args: ['-e', parent],
    cwd: '/',
    env: {},
  })
  onTestFinished(() => child.end())
  return { child, grandchild: Number(await once(child.stdout, 'data')) }
}

function stranger() {
  const child = spawn(process.execPath, ['-e', STUBBORN])
  onTestFinished(() => void child.kill('SIGKILL'))
  return child.pid
}

test.each(['process.env', '{}'])('ending a process ends a stubborn grandchild with the environment %s', async (env) => {
  const directory = temporaryDirectory()
  const { child, grandchild } = await family(directory, env)
  await child.end()
  expect(await findProcess(grandchild)).toBeUndefined()
  expect(readdirSync(directory)).toEqual([])
})

test('what a killed process leaves behind is ended', async () => {
  const { child, grandchild } = await family(temporaryDirectory())
  process.kill(child.pid, 'SIGKILL')
  expect(await child.ended).toMatchObject({ signal: 'SIGKILL' })
  expect(await findProcess(grandchild)).toBeUndefined()
})

test('the next start ends what was recorded, and neither a look-alike nor a process with a reused pid', async () => {
  const directory = temporaryDirectory()
  const { grandchild } = await family(directory)
  const outsider = stranger()
  writeFileSync(join(directory, crypto.randomUUID()), `${outsider} an earlier time`)
  await new Processes(directory, 0.1).endLeftovers()
  expect(await findProcess(grandchild)).toBeUndefined()
  expect(await findProcess(outsider)).toBeDefined()
})

test('a program that cannot start leaves no record', async () => {
  const directory = temporaryDirectory()
  await expect(new Processes(directory, 1).start({ program: '/missing', args: [], cwd: '/', env: {} })).rejects.toThrow(
    'ENOENT',
  )
  expect(readdirSync(directory)).toEqual([])
})

test.each([
  [{}, []],
  [{ 'package.json': '{"scripts":{"test":"vitest"}}', Makefile: 'test:\n' }, ['npm test', 'make test']],
  [{ 'package.json': '{"scripts":{"test":"vitest"}}', 'pnpm-lock.yaml': '' }, ['pnpm test']],
  [{ 'package.json': '{"scripts":{"test":"echo no test specified"}}' }, []],
  [{ 'pyproject.toml': '[tool.pytest]', 'Cargo.toml': '', 'go.mod': '' }, ['pytest', 'cargo test', 'go test ./...']],
])('the checks of %j are %j', (files, checks) => {
  expect(detectChecks(writeFiles(temporaryDirectory(), files))).toEqual(checks)
})
