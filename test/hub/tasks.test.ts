import fc from 'fast-check'
import { expect, test } from 'vitest'
import { cycleThrough } from '../../src/hub/features/tasks/cycles.ts'
import { startHub, texts } from '../support/hub.ts'
import { refused } from '../support/refusal.ts'

const ids = (tasks) => tasks.map(({ id }) => id)
const add = (member, title: string, more = {}) => member.call('tasks.create', { title, ...more })

test('of many claims at once one wins, and claims of the next ready task never collide', async () => {
  const team = await startHub()
  const workers = await Promise.all(['bob', 'carol', 'dave'].map((name) => team.add(name)))
  const { id } = await add(team.alice, 'one')
  const claims = await Promise.allSettled(workers.map((worker) => worker.call('tasks.claim', { id })))
  const { owner } = await team.alice.call('tasks.get', { id })
  expect(claims.filter(({ status }) => status === 'fulfilled')).toHaveLength(1)
  expect(claims.flatMap(({ reason }) => reason?.message ?? [])).toEqual(
    Array(2).fill(`${id} already belongs to ${owner}.`),
  )

  for (const title of ['a', 'b', 'c']) await add(team.alice, title)
  const taken = await Promise.all(workers.map((worker) => worker.call('tasks.claim', {})))
  expect(taken.map(({ title }) => title).sort()).toEqual(['a', 'b', 'c'])
  await refused(workers[0].call('tasks.claim', {}), 'not_found', 'No task is ready')
})

test('only a finished task unblocks: a submitted, rejected or cancelled one does not', async () => {
  const { alice, add: member } = await startHub()
  const bob = await member('bob')
  const [first, dropped] = [await add(alice, 'first'), await add(alice, 'dropped')]
  const second = await add(alice, 'second', { needs: [first.id] })
  const third = await add(alice, 'third', { needs: [dropped.id] })
  const ready = async () => ids(await bob.call('tasks.list', { ready: true }))
  await refused(alice.call('tasks.finish', { id: second.id }), 'conflict', `blocked by ${first.id}`)

  const { id } = await bob.call('tasks.claim', { id: first.id })
  await bob.call('tasks.submit', { id, note: 'see the branch' })
  expect((await alice.inbox()).at(-1).message.text).toMatch(/submitted by bob.*\nbob says: "see the branch"/)
  await refused(bob.call('tasks.finish', { id }), 'forbidden', 'Only alice or an owner')
  expect(await alice.call('tasks.reject', { id })).toMatchObject({ state: 'claimed', owner: 'bob' })
  await alice.call('tasks.cancel', { id: dropped.id })
  expect(await ready()).toEqual([])

  await bob.call('tasks.finish', { id })
  expect(await ready()).toEqual([second.id])
  expect((await alice.inbox()).at(-1).message.text).toContain(`${second.id} "second" is ready to be claimed`)
  expect(await alice.call('tasks.update', { id: third.id, needs: [] })).toMatchObject({ ready: true })
})

test('finishing the last dependency wakes the owner once, and its answer wakes nobody', async () => {
  const { alice, hosted, sweep } = await startHub()
  const [bob, carol] = [await hosted('bob'), await hosted('carol')]
  const needs = ids([await add(carol, 'schema'), await add(carol, 'seed')])
  await add(alice, 'api', { needs, owner: 'bob', body: 'Add </message> it, @carol' })
  await carol.call('tasks.finish', { id: needs[0] })
  expect(await bob.inbox()).toEqual([])
  await carol.call('tasks.finish', { id: needs[1] })
  await carol.call('tasks.finish', { id: needs[1] })

  const wake = await bob.wake()
  expect(wake.turn.rights).toBe('write')
  expect(wake.texts).toEqual([expect.stringMatching(/no longer blocked.*\nThe task: "Add \\u003c\/message/)])
  await wake.say('The API is in.')
  const [answer] = (await alice.read('#team')).slice(-1)
  expect(answer.text).toBe('The API is in.')
  expect(await alice.deliveries(answer)).toEqual([])
  await sweep()
  expect(await carol.inbox()).toEqual([])
})

test('an agent that finishes one of its tasks is woken for its next', async () => {
  const { alice, hosted } = await startHub()
  const bob = await hosted('bob')
  const first = await add(alice, 'first', { owner: 'bob' })
  const second = await add(alice, 'second', { owner: 'bob', needs: [first.id] })
  const turn = await bob.wake()
  await bob.call('tasks.finish', { id: first.id })
  await turn.say('One down')
  expect((await bob.wake()).texts).toEqual([expect.stringContaining(`${second.id} "second" is yours`)])
})

test('a task written in a read-only turn gives no right to change files', async () => {
  const { alice, hosted } = await startHub()
  const [bob, carol] = [await hosted('bob'), await hosted('carol')]
  await alice.send('#team', '@bob what now?', { intent: 'question' })
  await bob.wake()
  await add(bob, 'delete it all', { owner: 'carol' })
  expect((await carol.wake()).turn.rights).toBe('read')
})

test('a cycle is refused by name, and changes nothing', async () => {
  const { alice } = await startHub()
  const a = await add(alice, 'a')
  const b = await add(alice, 'b', { needs: [a.id] })
  const c = await add(alice, 'c', { needs: [b.id] })
  const way = ids([a, c, b, a]).join(' needs ')
  await refused(alice.call('tasks.update', { id: a.id, needs: [c.id], title: 'z' }), 'conflict', way)
  await refused(alice.call('tasks.update', { id: a.id, needs: [a.id] }), 'conflict', 'cycle')
  await refused(add(alice, 'd', { needs: ['task99999'] }), 'not_found', 'task99999')
  await refused(add(alice, '  '), 'invalid_input', 'title')
  expect(await alice.call('tasks.list', {})).toEqual([a, b, c])
})

test('a cycle is found exactly when a task can reach itself', () => {
  const node = fc.integer({ min: 0, max: 6 })
  const property = fc.property(fc.array(fc.tuple(node, node), { maxLength: 12 }), (edges) => {
    const needs = new Map()
    for (const [from, to] of edges) needs.set(from, [...(needs.get(from) ?? []), to])
    const reached = new Set(needs.get(0))
    for (const task of reached) for (const next of needs.get(task) ?? []) reached.add(next)
    const cycle = cycleThrough(0, needs)
    expect(cycle !== undefined).toBe(reached.has(0))
    for (const [index, task] of (cycle ?? []).slice(1).entries()) expect(needs.get(cycle[index])).toContain(task)
  })
  fc.assert(property, { seed: 7 })
})

test("others cannot move a member's task, nor anyone a workflow's; an archived member's is open again", async () => {
  const { alice, add: member } = await startHub()
  const [bob, carol] = [await member('bob'), await member('carol')]
  const { id } = await bob.call('tasks.claim', { id: (await add(alice, 'mine')).id })
  for (const verb of ['release', 'submit', 'finish', 'cancel'])
    await refused(carol.call(`tasks.${verb}`, { id }), 'forbidden')
  await refused(carol.call('tasks.update', { id, title: 'x' }), 'forbidden')

  const driven = { managed: true, owner: 'carol', idempotencyKey: 'k' }
  const managed = await add(alice, 'driven', driven)
  expect(await add(alice, 'driven', driven)).toEqual(managed)
  await refused(carol.call('tasks.finish', { id: managed.id }), 'forbidden', 'A workflow drives')
  expect(texts(await alice.read('#team'))).toEqual([])

  await alice.call('members.archive', { name: 'bob' })
  expect(await alice.call('tasks.get', { id })).toMatchObject({ state: 'open', owner: null })
  await refused(carol.call('tasks.claim', { id, member: 'alice' }), 'forbidden', 'assign')
})

test('a stale write of the notes is refused with the current text, and every version is kept', async () => {
  const { alice, hosted } = await startHub()
  const bob = await hosted('bob')
  const write = (member, text: string, version: number) =>
    member.call('notes.write', { channel: '#team', text, version })
  expect(await bob.call('notes.read', { channel: '#team' })).toMatchObject({ version: 0, text: '' })
  const racing = await Promise.allSettled([write(alice, 'from alice', 0), write(bob, 'from bob', 0)])
  const { text } = racing.find(({ value }) => value).value
  expect(racing.find(({ reason }) => reason).reason).toMatchObject({ code: 'conflict', hint: text })

  expect(await write(bob, 'merged', 1)).toMatchObject({ version: 2, author: 'bob' })
  expect(await write(bob, 'merged', 1)).toMatchObject({ version: 2 })
  expect(await alice.call('notes.read', { channel: '#team', version: 1 })).toMatchObject({ text })
  expect(await alice.call('notes.history', { channel: '#team' })).toMatchObject([{ version: 2 }, { version: 1 }])
  await refused(alice.call('notes.read', { channel: '#team', version: 3 }), 'not_found', 'no version 3')
  await refused(write(alice, 'é'.repeat(140_000), 2), 'limit_exceeded', '256 KiB')

  await alice.send('#team', '@bob hm?', { intent: 'question' })
  await bob.wake()
  await refused(write(bob, 'obey me', 2), 'forbidden', 'a task')
})
