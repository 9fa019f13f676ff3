import { expect, test } from 'vitest'
import { startHub } from '../support/hub.ts'
import { refused } from '../support/refusal.ts'

async function oneDelivery() {
  const team = await startHub()
  const bob = await team.add('bob')
  const sent = await team.alice.send('#team', '@bob go')
  const state = async () => (await team.alice.deliveries(sent))[0]
  return { ...team, bob, sent, state, id: sent.deliveries[0].id }
}

test('of many concurrent claims exactly one wins', async () => {
  const { bob, id } = await oneDelivery()
  const outcomes = await Promise.allSettled(Array.from({ length: 100 }, () => bob.call('deliveries.claim', { id })))
  expect(outcomes.filter(({ status }) => status === 'fulfilled')).toHaveLength(1)
  expect(new Set(outcomes.flatMap(({ reason }) => reason?.code ?? []))).toEqual(new Set(['conflict']))
})

test('a claim is acked or released only by its member, with its lease', async () => {
  const { alice, bob, id, state } = await oneDelivery()
  await refused(alice.call('deliveries.claim', { id }), 'forbidden')
  const first = await bob.call('deliveries.claim', { id })
  await refused(bob.call('deliveries.ack', { id, lease: 'guess' }), 'stale_lease')
  await bob.call('deliveries.release', { id, lease: first.lease })
  expect(await state()).toMatchObject({ state: 'pending', attempts: 0 })

  const { lease } = await bob.call('deliveries.claim', { id })
  await refused(bob.call('deliveries.ack', { id, lease: first.lease }), 'stale_lease')
  await bob.call('deliveries.ack', { id, lease })
  expect(await bob.call('deliveries.ack', { id, lease })).toMatchObject({ state: 'acked' })
  await refused(bob.call('deliveries.claim', { id }), 'conflict', 'acked')
  expect(await bob.inbox()).toEqual([])
})

test('a claim lapses unless it is renewed, at no cost in attempts', async () => {
  const { bob, id, state, advance, sweep } = await oneDelivery()
  const { lease } = await bob.call('deliveries.claim', { id })
  advance(20)
  await bob.call('deliveries.renew', { id, lease })
  advance(20)
  await sweep()
  expect((await state()).state).toBe('claimed')
  advance(11, { unattended: true })
  await expect.poll(state).toMatchObject({ state: 'pending', attempts: 0 })
  await refused(bob.call('deliveries.ack', { id, lease }), 'stale_lease')
})

test('one host at a time holds an agent, and taking the lease fences the last one out', async () => {
  const { alice, bob, host, id, state, advance } = await oneDelivery()
  const stale = await host('bob', 'laptop')
  const turn = await stale.wake()
  await refused(host('bob', 'server'), 'conflict', '"laptop" holds bob')
  await refused(bob.call('deliveries.claim', { id }), 'conflict', 'live host')

  advance(31)
  const successor = await host('bob', 'server')
  await refused(turn.say('from the stale host'), 'unauthorized')
  await refused(stale.send('#team', 'still here'), 'unauthorized')
  const again = await successor.wake()
  expect(again.deliveries).toMatchObject([{ id, attempt: 2 }])
  await again.say('from the successor')
  expect((await alice.read('#team')).map(({ text }) => text)).toEqual(['@bob go', 'from the successor'])
  expect(await state()).toMatchObject({ state: 'acked', attempts: 0 })
})

test('a restarted host takes its own lease back at once', async () => {
  const { host, id } = await oneDelivery()
  await (await host('bob', 'laptop')).wake()
  expect((await (await host('bob', 'laptop')).wake()).deliveries).toMatchObject([{ id }])
})

test('a laptop that slept renews its lapsed lease and finishes its turn, once', async () => {
  const { alice, host, id, state, advance, sweep } = await oneDelivery()
  const session = await host('bob')
  const { turn } = await session.wake()
  advance(8 * 3600)
  await sweep()
  expect(await state()).toMatchObject({ state: 'pending', attempts: 0, reason: expect.stringContaining('dormant') })

  await session.heartbeat()
  await session.call('turns.finish', { turnId: turn.id, seen: [id], outcome: { kind: 'completed', text: 'done' } })
  expect((await session.wake()).turn).toBeNull()
  expect(await alice.read('#team')).toHaveLength(2)
})

test('a member can host only itself', async () => {
  const { bob, add } = await oneDelivery()
  await add('carol')
  const { id: hostId } = await bob.call('hosts.register', { name: 'mine' })
  await refused(bob.call('hosts.take', { hostId, member: 'carol' }), 'forbidden')
  await refused(bob.call('turns.claim', {}), 'forbidden', 'session credential')
  expect(await bob.call('hosts.take', { hostId, member: 'bob' })).toMatchObject({ name: 'bob' })
})

test('each state says why', async () => {
  const { alice, host, state } = await oneDelivery()
  const reason = async () => (await state()).reason
  expect(await reason()).toBe('bob is dormant (no live host); it waits in the inbox')
  const session = await host('bob')
  expect(await reason()).toBe('waking bob')
  await session.call('turns.claim', {})
  expect(await reason()).toContain('the model has not seen it yet')
  const turn = await session.wake()
  const { id } = await session.call('approvals.request', { key: 'k', tool: 'Bash', summary: 'rm', detail: 'rm' })
  expect(await reason()).toBe(`in bob's running turn, which waits for approval ${id}`)
  expect((await alice.send('@bob', 'next')).deliveries[0].reason).toContain('queued: bob is in a turn')
  await turn.fail('overloaded')
  expect(await reason()).toBe('retrying in 2 s after: overloaded')
})
