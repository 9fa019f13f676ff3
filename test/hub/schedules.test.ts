import { expect, test } from 'vitest'
import { loadNeeds } from '../../src/ui/model/need-sources.ts'
import { startHub, texts } from '../support/hub.ts'
import { refused } from '../support/refusal.ts'
import { supervisedHub } from '../support/supervised.ts'

const HOUR = 3600
const hourly = (to: string, more = {}) => ({
  when: '0 * * * *',
  timeZone: 'UTC',
  send: { to, text: 'look around' },
  ...more,
})
const history = async (alice) => (await alice.call('schedules.list', {}))[0].history.map(({ state }) => state)

test('times that were missed become one firing, in its own time zone', async () => {
  const { alice, advance, sweep } = await startHub()
  const { next } = await alice.call('schedules.add', hourly('#team', { when: '30 9 * * *', timeZone: 'Asia/Tokyo' }))
  expect(next).toBe('2027-01-05T00:30:00.000Z')
  advance(5 * 24 * HOUR)
  for (const _ of [1, 2]) await sweep()
  expect(texts(await alice.read('#team'))).toEqual(['look around'])
  expect(await alice.call('schedules.list', {})).toMatchObject([
    { next: '2027-01-10T00:30:00.000Z', history: [{ state: 'done' }] },
  ])
})

test('it never overlaps itself, and three failures running pause it', async () => {
  const { alice, hosted, advance, sweep } = await startHub({ maxAttempts: 1 })
  const bob = await hosted('bob')
  const { id } = await alice.call('schedules.add', hourly('@bob'))
  const later = async () => {
    advance(HOUR)
    await bob.heartbeat()
    await sweep()
  }
  await later()
  await later()
  expect(await history(alice)).toEqual(['running'])
  await bob.answer('All is well.')
  for (const _ of [1, 2, 3]) {
    await later()
    await (await bob.wake()).fail('It broke.')
  }
  await later()
  expect(await history(alice)).toEqual(['failed', 'failed', 'failed', 'done'])
  expect(texts(await alice.read('#alerts')).join()).toContain(
    `The schedule ${id} has failed 3 times running, and is paused.`,
  )
  expect(await alice.call('schedules.set', { id, on: true })).toMatchObject({ state: 'on', next: expect.any(String) })
})

test("a message's work is stopped at the budget that it has by default", async () => {
  const { alice, enrolled, advance, sweep } = await supervisedHub()
  const bob = await enrolled('bob')
  await alice.call('schedules.add', hourly('@bob', { when: '5 * * * * *' }))
  advance(5)
  await sweep()
  const turn = await bob.turn()
  await bob.spend({ costUsd: 6, outputTokens: 1 })
  await sweep()
  expect(await turn.orders()).toMatchObject({ interrupt: true })
  expect((await alice.call('schedules.list', {}))[0].history).toMatchObject([
    { state: 'failed', detail: expect.stringContaining('$6.00 of $5.00') },
  ])
})

test("a firing shares no turn with a person's task, which its budget would end", async () => {
  const { alice, enrolled, advance, sweep } = await supervisedHub()
  const bob = await enrolled('bob')
  await alice.call('schedules.add', hourly('@bob', { when: '5 * * * * *' }))
  await alice.send('@bob', 'my own task')
  advance(5)
  await sweep()
  const theirs = await bob.turn()
  await bob.spend({ costUsd: 6, outputTokens: 1 })
  await sweep()
  expect([(await theirs.orders()).interrupt, await history(alice)]).toEqual([false, ['running']])
  await theirs.say('done')
  await bob.turn()
  await bob.spend({ costUsd: 6, outputTokens: 1 })
  await sweep()
  expect(await history(alice)).toEqual(['failed'])
})

test('what a schedule says is not taken for a preference, which would undo a later one', async () => {
  const { alice, hosted, advance, sweep } = await startHub()
  await hosted('bob')
  await alice.call('schedules.add', hourly('@bob', { send: { to: '@bob', text: 'Always use pnpm.' } }))
  await alice.send('@bob', 'Never use pnpm.')
  advance(HOUR)
  await sweep()
  expect(texts(await alice.read('@bob'))).toHaveLength(2)
  expect(texts((await alice.call('memory.profile', {})).preferences)).toEqual([expect.stringMatching(/^Never/)])
})

test("an agent's schedule does nothing until an owner has approved it", async () => {
  const { alice, hosted, advance, sweep } = await startHub()
  const bob = await hosted('bob')
  const { id } = await bob.call('schedules.add', hourly('@bob'))
  await refused(bob.call('schedules.set', { id, on: true }), 'forbidden')
  advance(HOUR)
  await sweep()
  expect(await history(alice)).toEqual([])
  const [need] = await loadNeeds(alice.client, (await alice.call('hub.info', {})).me)
  expect(need.detail).toContain('send to @bob: look around')
  await need.answers[0].give(alice.client, '')
  advance(HOUR)
  await sweep()
  expect(await alice.read('@bob')).toMatchObject([{ author: 'alice', text: 'look around' }])
})

test.each([
  [{ when: 'every day' }, '"every day" is not a schedule'],
  [{ when: '61 * * * *' }, '"61 * * * *" is not a schedule'],
  [{ when: '0 0 30 2 *' }, 'never comes'],
  [{ when: '03:00' }, 'no cron expression'],
  [{ timeZone: 'Mars/Base' }, '"Mars/Base" is not a time zone'],
  [{ budget: 'lots' }, '"lots" is not a budget'],
  [{ send: { to: '#nowhere', text: 'x' } }, '#nowhere'],
])('%j is refused by name', async (wrong, words) => {
  const { alice } = await startHub()
  await expect(alice.call('schedules.add', hourly('#team', wrong))).rejects.toThrow(words)
  expect(await alice.call('schedules.list', {})).toEqual([])
})

test('a firing for red CI that has yet to begin is dropped once CI passes', async () => {
  const { alice, runner } = await supervisedHub()
  const { id } = await alice.call('schedules.add', { when: 'ci-red', cwd: '/app', run: { goal: 'Mend it' } })
  await runner.call('schedules.report', { id, isRed: true, found: [{ cause: 'ci abc', news: 'CI has failed.' }] })
  expect(await history(alice)).toEqual(['due'])
  await runner.call('schedules.report', { id, isRed: false, found: [] })
  expect(await history(alice)).toEqual(['idle'])
})
