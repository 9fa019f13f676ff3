import { existsSync, mkdtempSync, readFileSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { expect, onTestFinished, test, vi } from 'vitest'
import { type Execution, execute, failureOf } from '../../src/workspace/exec/exec.ts'
import { findProcess } from '../../src/workspace/exec/process-table.ts'

const sh = (script: string, more: Partial<Execution> = {}) =>
  execute('/bin/sh', ['-c', script], { env: { PATH: process.env.PATH }, timeoutSeconds: 60, ...more })

test('a failing exit is an outcome, with what the program read and printed', async () => {
  const outcome = await sh('cat; echo "no $HOME" >&2; exit 3', { input: 'hello' })
  expect(outcome).toEqual({ code: 3, signal: null, stdout: 'hello', stderr: 'no \n', stopped: null })
})

test('a program that is not there is an error', async () => {
  await expect(execute('/no/such/program', [], { env: {}, timeoutSeconds: 60 })).rejects.toMatchObject({
    code: 'ENOENT',
  })
})

test('a program is stopped when its time is up', async () => {
  expect(failureOf(await sh('sleep 600', { timeoutSeconds: 0.05 }))).toBe('it took too long')
})

test('a program that prints without end is stopped, and little of that is kept', async () => {
  const { stopped, stdout } = await sh('yes', { maxBytes: 1000 })
  expect(stopped).toBe('output')
  expect(stdout.length).toBeLessThan(1000 + 128 * 1024)
})

test('aborting ends what the program started too, even if that ignores SIGTERM', async () => {
  const cwd = mkdtempSync(join(tmpdir(), 'bullpen-exec-'))
  onTestFinished(() => rmSync(cwd, { recursive: true }))
  const controller = new AbortController()
  const running = sh('trap "" TERM; sleep 600 & echo $! >new; mv new pid; wait', { cwd, signal: controller.signal })
  await vi.waitUntil(() => existsSync(join(cwd, 'pid')), 30_000)
  controller.abort(new Error('Enough.'))
  await expect(running).rejects.toThrow('Enough.')
  const pid = Number(readFileSync(join(cwd, 'pid'), 'utf8'))
  await vi.waitUntil(async () => !(await findProcess(pid)), 30_000)
})
