import { expect, test } from 'vitest'
import { controlRig } from '../support/controls.ts'
import { KEYS } from '../support/screen.ts'
import { openUi } from '../support/ui.ts'

const { ctrl } = KEYS

test('a dead delivery is tried again from its message, and its agent compacted', async () => {
  const { alice, unreliableAgent } = await controlRig()
  await unreliableAgent('bob')
  const { does, ui } = await openUi(alice, { address: '@bob', size: { width: 160, height: 24 } })
  await does('go\r', /failed for bob: .*It broke.*ctrl\+r, then t/)
  await does(`${ctrl('r')}${KEYS.home}`, 't try again')
  await does('t', 'answered by bob')
  await expect.poll(() => ui.state.agents[0].status).toBe('idle')
  await does('/compact\r', /bob's context (is|will be) compacted/)
})

test('a run is interrupted, resumed, advised when it is blocked, and applied', async () => {
  const { alice, haltingRun, repo, turns } = await controlRig()
  await haltingRun()
  const { does, shows } = await openUi(alice)
  await does(`${ctrl('k')}runs\r`, 'i interrupt')
  await does('i', /○ interrupted[\s\S]*r resume/)
  await does('r', /Needs you 1[\s\S]*✗ blocked/)
  await does(ctrl('o'), /I say blocked[\s\S]*r {2}Resume with advice/)
  await does('rthe key is under the mat\r', '› Message')
  await does(`${ctrl('k')}runs\r`, /✓ completed[\s\S]*a apply/)
  expect(turns.worker.at(-1).prompt).toContain('the key is under the mat')
  await does('a', 'Merge bullpen/run-')
  await does('\r', 'is merged into')
  await shows(/t thread {2}esc back/)
  expect(repo.read('state.txt')).toBe('good\n')
})

test('an owner cancels a run and pauses, resumes and stops a milestone; a member is offered none of that', async () => {
  const { alice, add, blockedRun, endlessMilestone } = await controlRig()
  await blockedRun()
  await endlessMilestone()

  const member = await openUi(await add('maya', 'human'))
  expect(member.ui.state.needs).toEqual([])
  await member.does(`${ctrl('k')}runs\r`, /✗ blocked[\s\S]*enter open {2}t thread {2}esc/)
  await member.does('\t', /● planning[\s\S]*enter open {2}t thread {2}esc/)
  await member.does(`${ctrl('k')}agents\r`, /^ m message {2}esc/m)

  const { does } = await openUi(alice)
  await does(`${ctrl('k')}runs\r`, 'x cancel')
  await does('x', 'for good?')
  await does('\r', '○ cancelled')
  await does('\t', 'p pause')
  await does('p', /○ paused[\s\S]*r resume/)
  await does('r', /● planning[\s\S]*p pause/)
  await does('x', 'Stop v1 for good?')
  await does('\r', '○ stopped')
})
