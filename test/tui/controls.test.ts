import { expect, test } from 'vitest'
import { controlRig } from '../support/controls.ts'
import { never, runRig } from '../support/runs.ts'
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
  await does('\r', 'has landed')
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

test('a member is offered only the commands that the hub lets them use', async () => {
  const { alice, add } = await controlRig()
  const ofOwners = ['run', 'resume', 'spawn', 'watch', 'pause', 'compact', 'stop', 'supervisor', 'skills']
  const size = { width: 110, height: 70 }
  const listed = (text: string) => ofOwners.filter((name) => text.includes(`/${name} `))
  const owner = await openUi(alice, { size })
  await owner.does('/help\r', /Keys and commands[\s\S]*\/exit/)
  expect(listed(owner.text())).toEqual(ofOwners)

  const { does, text, lacks, type } = await openUi(await add('maya', 'human'), { size })
  await does('/s', '/search')
  expect(text()).not.toMatch(/\/(spawn|stop|supervisor|skills)/)
  await does('pawn\r', 'Only an owner can use /spawn.')
  await does(`${ctrl('u')}/memory\r`, 'No preference is recorded')
  type('q')
  await lacks('No preference is recorded')
  await does('/help\r', /Keys and commands[\s\S]*\/exit/)
  expect(listed(text())).toEqual([])
  expect(text()).not.toContain('status|')
})

test('a member is not offered to interrupt an agent, nor to decide what they have no part in', async () => {
  const { alice, add, call, repo, roles, reached } = await runRig()
  const maya = await add('maya', 'human')
  roles.worker = never
  await call('agents.spawn', { name: 'ann', cwd: repo.root })
  await maya.send('@ann', 'work')
  await reached('worker')
  const dm = await openUi(maya, { address: '@ann' })
  await dm.shows(/working[\s\S]*\? help/)
  expect(dm.text()).not.toContain('esc interrupt')

  await alice.send('#team', 'Use tabs')
  const { does, shows, text } = await openUi(maya)
  await shows('Use tabs')
  await does(ctrl('r'), /v view all {2}c copy/)
  await does(KEYS.esc, '? help')
  await does('/decide\r', 'There is nothing here that you can decide.')
  await alice.send('#team', '@maya or spaces')
  await shows('or spaces')
  await does(`${ctrl('u')}/decide\r`, '❯ @maya or spaces')
  expect(text().split('Which message')[1]).not.toContain('Use tabs')
  await does('\r', 'lock its thread?')
  await does('\r', 'Decided:')
})
