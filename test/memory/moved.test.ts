import { mkdirSync, renameSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { agentHome } from '../../src/memory/memories.ts'
import { places } from '../support/learning.ts'

test('a shared memory follows its repository through moves, and no other repository gets it', () => {
  const { directory, repo, home } = places()
  const homeOf = (path: string) => agentHome(home, { directory: path, shared: true })
  const original = homeOf(repo)
  mkdirSync(original, { recursive: true })
  const [renamed, again, other] = ['renamed', 'again', 'other'].map((name) => join(directory, name))
  renameSync(repo, renamed)
  expect([homeOf(renamed), homeOf(repo)]).toEqual([original, original])
  renameSync(renamed, again)
  expect([homeOf(again), homeOf(renamed)]).toEqual([original, original])
  mkdirSync(join(other, '.git'), { recursive: true })
  expect(homeOf(other)).not.toBe(original)
})
