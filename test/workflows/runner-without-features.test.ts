import { mkdirSync } from 'node:fs'
import { join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { temporaryDirectory } from '../support/files.ts'
import { startHub } from '../support/hub.ts'
import { type PuppetTurn, puppetRunner } from '../support/puppet.ts'

test('a runner with no features wakes an agent, in its sandbox, and posts the answer', async () => {
  const { hub, settings, alice } = await startHub()
  const directory = temporaryDirectory()
  const cwd = join(directory, 'app')
  mkdirSync(cwd)
  const turns: PuppetTurn[] = []
  const play = (turn: PuppetTurn) => {
    turns.push(turn)
    return 'Here.'
  }
  const runner = await puppetRunner({ hub, settings, directory, play, features: [] })
  onTestFinished(runner.stop)

  await alice.call('agents.spawn', { name: 'ann', cwd })
  await alice.send('@ann', 'Are you there?')
  await expect.poll(async () => (await alice.read('@ann')).at(-1).text).toBe('Here.')

  const [{ prompt, limits }] = turns
  expect(prompt).toContain('Are you there?')
  expect(prompt).not.toContain('keeping-memory')
  expect(limits.sandbox.rights).toBe('write')
  expect(limits.sandbox.policy.writable).toEqual([cwd])
  expect(limits.secretPaths).toContain(join(directory, '.claude.json'))
  expect(runner.errors).toEqual([])
})
