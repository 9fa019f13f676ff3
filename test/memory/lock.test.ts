import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { setImmediate as breathe } from 'node:timers/promises'
import { expect, onTestFinished, test } from 'vitest'
import { archive } from '../../src/memory/archive.ts'
import { withLock } from '../../src/memory/lock.ts'
import { Memory } from '../../src/memory/memory.ts'
import { temporaryDirectory } from '../support/files.ts'

const HOLDER = `
  const { withLock } = await import(${JSON.stringify(new URL('../../src/memory/lock.ts', import.meta.url))})
  await withLock(process.argv[1], () => new Promise(() => {
    process.stdin.resume()
    console.log('held')
  }))`

/** Another process that has the lock. Gives a way to kill it. */
async function heldElsewhere(directory: string) {
  const args = ['--import', 'tsx', '--input-type=module', '--eval', HOLDER, directory]
  const env = { ...process.env, TSX_DISABLE_CACHE: '1' }
  const holder = spawn(process.execPath, args, { env, stdio: ['pipe', 'pipe', 'inherit'] })
  const exited = once(holder, 'exit')
  const kill = async () => {
    holder.kill('SIGKILL')
    await exited
  }
  onTestFinished(kill)
  expect(String(await Promise.race([once(holder.stdout, 'data'), exited]))).toBe('held\n')
  return kill
}

test('those who wait for a holder that is killed go in one at a time, and only the first is told', async () => {
  const directory = join(temporaryDirectory(), 'memory')
  const kill = await heldElsewhere(directory)
  const steps: string[] = []
  const enter = () =>
    withLock(directory, async (afterCrash) => {
      steps.push(afterCrash ? 'in after a crash' : 'in')
      await breathe()
      steps.push('out')
    })
  const waiters = [enter(), enter(), enter()]
  await breathe()
  expect(steps).toEqual([])

  await kill()
  await Promise.all(waiters)
  expect(steps).toEqual(['in after a crash', 'out', 'in', 'out', 'in', 'out'])
})

test('work that fails frees the lock, and is no crash', async () => {
  const directory = join(temporaryDirectory(), 'memory')
  await expect(withLock(directory, () => Promise.reject(new Error('no')))).rejects.toThrow('no')
  expect(await withLock(directory, async (afterCrash) => afterCrash)).toBe(false)
})

test.each(['a write', 'a backup'])("a killed writer's git locks are cleared when %s comes next", async (next) => {
  const agentHomes = temporaryDirectory()
  const memory = new Memory(join(agentHomes, 'bob', 'memory'), 4000)
  onTestFinished(() => memory.close())
  const write = (text: string) => memory.change(() => ({ files: { 'project/notes.md': text }, subject: text }))
  await write('First')
  const kill = await heldElsewhere(memory.directory)
  writeFileSync(join(memory.directory, '.git/index.lock'), '')
  await kill()

  if (next === 'a backup') for await (const _ of archive(agentHomes, expect.unreachable));
  await write('Second')
  expect((await memory.repository.log(2)).map(({ subject }) => subject)).toEqual(['Second', 'First'])
})
