import { expect, test } from 'vitest'
import { operations } from '../../src/protocol/operations.ts'
import { startHub, texts, woken } from '../support/hub.ts'
import { refused } from '../support/refusal.ts'
import { contentsOf } from '../support/stores.ts'

test('names compare without regard to case', async () => {
  const { alice, add } = await startHub()
  await add('Bob')
  await refused(add('bOB'), 'conflict', 'The name "Bob" is taken')
  await refused(add('Bullpen'), 'conflict')
  expect(woken(await alice.send('@BOB', 'hi'))).toEqual(['Bob'])
})

test.each(['9lives', '-x', 'two words', 'zoë', 'a.b', '#a', '', 'a\r\nQUIT'])('%j is no valid nick', async (name) => {
  await refused((await startHub()).add(name), 'invalid_input', 'IRC nick')
})

test('a name is limited to 48 characters', async () => {
  const { add } = await startHub()
  await add('a'.repeat(48))
  await refused(add('a'.repeat(49)), 'limit_exceeded', '48 characters')
})

test('a rename keeps history, inbox, DMs and credential, and the former name routes until it is taken', async () => {
  const { alice, add } = await startHub()
  const bob = await add('bob')
  await bob.send('#team', 'hello')
  await alice.send('@bob', 'first')
  await bob.call('members.rename', { name: 'bob', to: 'robert' })

  expect((await alice.read('#team'))[0].author).toBe('robert')
  expect(texts(await alice.read('@robert'))).toEqual(['first'])
  expect(await alice.send('#team', '@bob second')).toMatchObject({ warnings: ['"bob" is now called robert.'] })
  expect(await bob.inbox()).toHaveLength(2)

  await add('bob')
  expect(woken(await alice.send('#team', '@bob third'))).toEqual(['bob'])
  await refused(bob.call('members.rename', { name: 'robert', to: 'ALICE' }), 'conflict')
  await refused(bob.call('members.rename', { name: 'alice', to: 'eve' }), 'forbidden')
})

test('rotating replaces a credential and revoking ends it', async () => {
  const { alice, add, as } = await startHub()
  const bob = await add('bob')
  const renewed = as((await bob.call('members.rotate', { name: 'bob' })).token)
  await refused(bob.inbox(), 'unauthorized')
  expect(await renewed.inbox()).toEqual([])
  await alice.call('members.revoke', { name: 'bob' })
  await refused(renewed.inbox(), 'unauthorized')
  await refused(alice.call('members.revoke', { name: 'alice' }), 'forbidden', 'lock you out')
})

test('a credential that is revoked while its request waits changes nothing', async () => {
  const { alice, add, hub } = await startHub()
  const caller = await hub.authenticate((await add('bob')).token)
  await alice.call('members.revoke', { name: 'bob' })
  await refused(hub.call(caller, 'messages.send', { to: '#team', text: 'late' }), 'unauthorized')
})

test('credentials are not stored', async () => {
  const { add, path, close } = await startHub()
  const { token } = await add('bob')
  await close()
  const contents = await contentsOf(path)
  expect([contents.includes('bob'), contents.includes(token.slice(3))]).toEqual([true, false])
})

test('an archived member keeps its messages and gets no more, and those who wait for it are told', async () => {
  const { alice, add, hosted } = await startHub()
  const [bob, carol] = [await add('bob'), await hosted('carol')]
  await bob.send('#team', 'hello')
  const asked = await carol.send('#team', '@bob why?', { intent: 'question' })
  await alice.call('members.archive', { name: 'bob' })

  await refused(bob.inbox(), 'unauthorized')
  expect(await alice.deliveries(asked)).toMatchObject([{ state: 'dead', reason: 'bob was archived' }])
  expect((await carol.wake()).texts).toEqual([`bob was archived, so no answer to ${asked.id} will come.`])
  expect(await alice.send('#team', '@bob hi')).toMatchObject({
    deliveries: [],
    warnings: [expect.stringContaining('archived')],
  })
  await refused(alice.send('@bob', 'hi'), 'conflict', 'archived')
  expect((await alice.read('#team'))[0]).toMatchObject({ author: 'bob', text: 'hello' })
  expect((await alice.call('members.list', {})).map(({ name }) => name)).toEqual(['alice', 'carol'])
})

test('only a dormant member can be adopted, only with confirmation, and that revokes its credentials', async () => {
  const { alice, add, as, host, advance } = await startHub()
  const bob = await add('bob')
  const session = await host('bob')
  await alice.send('@bob', 'waiting')
  await refused(alice.call('members.adopt', { name: 'bob', confirm: true }), 'conflict', 'live host')

  advance(31)
  await refused(alice.call('members.adopt', { name: 'bob' }), 'confirmation_required', 'revokes its credential')
  expect(await bob.inbox()).toHaveLength(1)
  const heir = as((await alice.call('members.adopt', { name: 'bob', confirm: true })).token)
  expect(await heir.inbox()).toMatchObject([{ message: { text: 'waiting' } }])
  await refused(bob.inbox(), 'unauthorized')
  await refused(session.inbox(), 'unauthorized')
})

test("an ordinary member cannot call an owner's operations, nor a runner the team's", async () => {
  const { add, as, hub } = await startHub()
  const bob = await add('bob', 'human')
  const runner = as(await hub.localCredential({ role: 'runner', name: 'runner', token: undefined }))
  for (const name of ['members.create', 'members.archive', 'agents.pause', 'rules.remove']) {
    await refused(bob.call(name), 'forbidden', 'Only an owner')
  }
  await refused(bob.call('agents.spawn', { name: 'eve' }), 'forbidden', 'Only an owner')
  // What hosts and sandboxes agents, drives their workflows and polls their forges.
  const ofRunners =
    /^(hosts\.\w+|hub\.info|credentials\.revoke|workflows\.(list|take)|changes\.(due|report)|runs\.hosted|schedules\.(work|report|fire)|sessions\.held|memory\.(learn|erasures)|dispatchers\.(work|configure)|watches\.(add|remove|report|fail)|grants\.(list|remove|offer|withdraw))$/
  for (const name of Object.keys(operations).filter((one) => !ofRunners.test(one))) {
    await refused(runner.call(name, {}), 'forbidden')
  }
})

test('a session cannot mint credentials that would outlive its lease', async () => {
  const session = await (await startHub()).hosted('bob')
  await refused(session.call('members.rotate', { name: 'bob' }), 'forbidden')
  await refused(session.call('hosts.register', { name: 'mine' }), 'forbidden')
})

test('a credential that is revoked between sign-in and the write changes nothing, whatever the write would have said', async () => {
  const { hub, alice, add } = await startHub()
  const caller = await hub.authenticate((await add('bob')).token)
  await alice.call('members.rotate', { name: 'bob' })
  for (const [name, input] of [
    ['messages.send', { to: '#team', text: 'too late' }],
    ['usage.stop', {}],
  ])
    await expect(hub.call(caller, name, input)).rejects.toMatchObject({ code: 'unauthorized' })
  expect(texts(await alice.read('#team'))).not.toContain('too late')
})

test("rotation ends an owner's open invites, and revocation their webhooks", async () => {
  const { hub, alice, as } = await startHub()
  const dana = as(
    (
      await hub.redeem(
        await alice.call('invites.create', { name: 'dana', role: 'owner' }).then(({ code }) => ({ code })),
      )
    ).token,
  )
  const { code } = await dana.call('invites.create', { name: 'eve', role: 'owner' })
  await dana.call('webhooks.add', { name: 'hers', url: 'http://127.0.0.1:1/' })
  await alice.call('webhooks.add', { name: 'ours', url: 'http://127.0.0.1:1/' })
  await alice.call('members.rotate', { name: 'dana' })
  await refused(hub.redeem({ code }), 'unauthorized')
  await alice.call('members.revoke', { name: 'dana' })
  expect(await alice.call('webhooks.list', {})).toMatchObject([{ name: 'ours' }])
  expect(texts(await alice.read('#alerts'))).toEqual([expect.stringContaining("hers was dana's")])
})
