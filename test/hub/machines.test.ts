import { expect, test } from 'vitest'
import { chooseRunner } from '../../src/hub/core/hosts/placement.ts'
import { startHub } from '../support/hub.ts'
import { refused } from '../support/refusal.ts'
import { contentsOf } from '../support/stores.ts'

test('an invite works once, even when redeemed twice at the same time, and is not stored', async () => {
  const { hub, alice, as, close, path } = await startHub()
  const { code } = await alice.call('invites.create', { name: 'bob' })
  const unused = await alice.call('invites.create', {})
  const outcomes = await Promise.allSettled([hub.redeem({ code, name: 'eve' }), hub.redeem({ code, name: 'eve' })])
  const won = outcomes.filter(({ status }) => status === 'fulfilled')
  expect(won).toMatchObject([{ value: { name: 'bob', kind: 'human', role: 'member' } }])
  const bob = as(won[0].value.token)
  await bob.send('#team', 'hello')
  await refused(bob.call('invites.create', {}), 'forbidden', 'Only an owner')
  await close()
  expect(await contentsOf(path)).not.toContain(unused.code.slice(4))
})

test('an invite expires, can be revoked, and ends with the owner who made it', async () => {
  const { hub, alice, as, advance } = await startHub()
  const invite = async (by = alice) => ({ code: (await by.call('invites.create', { hours: 1 })).code, name: 'bob' })
  const old = await invite()
  advance(3600)
  await refused(hub.redeem(old), 'unauthorized', 'expired')
  const cancelled = await invite()
  expect(await alice.call('invites.revoke', {})).toEqual({ revoked: 1 })
  await refused(hub.redeem(cancelled), 'unauthorized', 'revoked')
  const orphan = await invite(
    as((await alice.call('members.create', { name: 'ann', kind: 'human', owner: true })).token),
  )
  await alice.call('members.revoke', { name: 'ann' })
  await refused(hub.redeem(orphan), 'unauthorized', 'revoked')
})

test('a name that is taken does not use the invite up, and only `again` lets its holder in', async () => {
  const { hub, alice, as } = await startHub()
  const { code } = await alice.call('invites.create', {})
  await refused(hub.redeem({ code, name: 'ALICE' }), 'conflict', 'taken')
  const first = await hub.redeem({ code, name: 'bob' })
  await refused(alice.call('invites.create', { name: 'bob' }), 'conflict', 'taken')
  const second = await hub.redeem({ code: (await alice.call('invites.create', { name: 'bob', again: true })).code })
  expect(second.id).toBe(first.id)
  await as(first.token).call('credentials.revoke', {})
  await refused(as(first.token).inbox(), 'unauthorized', 'revoked')
  expect(await as(second.token).inbox()).toEqual([])
})

test("a runner's credential hosts the agents placed on it, and does nothing else", async () => {
  const { alice, as, add } = await startHub()
  const runner = as((await alice.call('runners.add', { name: 'gpu' })).token)
  await refused(runner.read('#team'), 'forbidden', 'A runner cannot')
  await add('bob')
  const { id: hostId } = await runner.call('hosts.register', { name: 'gpu', capabilities: ['codex'] })
  await refused(runner.call('hosts.take', { hostId, member: 'bob' }), 'forbidden', 'cannot host')
  expect(await alice.call('runners.list', {})).toMatchObject([{ name: 'gpu', live: true, harnesses: ['codex'] }])
  await refused(alice.call('runners.add', { name: 'gpu' }), 'conflict', 'already')
  await alice.call('runners.remove', { name: 'gpu' })
  await refused(runner.call('hosts.heartbeat', { hostId }), 'unauthorized', 'revoked')
  expect(await alice.call('runners.list', {})).toEqual([])
  expect(await alice.call('runners.add', { name: 'gpu' })).toMatchObject({ role: 'runner', presence: 'dormant' })
})

test('placement goes by name, then by advertised harness, and no runner can pose as another', async () => {
  const { alice, as, advance, store, settings } = await startHub()
  async function join(member: string, name: string, capabilities: string[]) {
    advance(1)
    const runner = as((await alice.call('runners.add', { name: member })).token)
    return (await runner.call('hosts.register', { name, capabilities })).id
  }
  const [poser, gpu] = [await join('old', 'gpu', ['claude']), await join('gpu', 'gpu', ['codex'])]
  const choose = async (on, harness) =>
    (await chooseRunner({ ...store, settings, now: store.now() }, on, undefined, harness)).id
  expect([await choose('GPU'), await choose(undefined, 'codex'), await choose()]).toEqual([gpu, gpu, poser])
  await refused(choose('cpu'), 'no_runner', '"cpu"')
})

test("an invite with no name cannot take a removed runner's place", async () => {
  const { hub, alice } = await startHub()
  await alice.call('runners.add', { name: 'gpu' })
  await alice.call('runners.remove', { name: 'gpu' })
  const { code } = await alice.call('invites.create', { role: 'runner' })
  await refused(hub.redeem({ code, name: 'gpu' }), 'conflict', 'is taken')
  expect(await hub.redeem({ code, name: 'spare' })).toMatchObject({ role: 'runner' })
})

test('a heartbeat names only the members that have open deliveries', async () => {
  const { alice } = await startHub()
  const { id: hostId } = await alice.call('hosts.register', { name: 'here' })
  const [ann, bob] = await Promise.all(['ann', 'bob'].map((name) => alice.call('members.create', { name })))
  for (const { id } of [ann, bob]) await alice.call('hosts.take', { hostId, member: id })
  await alice.send('#team', '@bob hello')
  expect(await alice.call('hosts.heartbeat', { hostId })).toEqual({ awaited: [bob.id] })
})
