import { expect, test } from 'vitest'
import { Client } from '../../src/client/client.ts'
import { httpTransport } from '../../src/client/http-transport.ts'
import { BullpenError } from '../../src/protocol/core/errors.ts'
import { startHub, texts } from '../support/hub.ts'
import { refused } from '../support/refusal.ts'

/** A UI's client, whose next reply can be lost on its way back. */
async function lossyRig() {
  const team = await startHub()
  const inner = httpTransport({ url: (await team.listen()).url, token: team.alice.token })
  let loses = false
  const call = async (...given) => {
    const result = await inner.call(...given)
    if (!loses) return result
    loses = false
    throw new BullpenError('unreachable', 'The reply was lost.')
  }
  const client = new Client({ ...inner, call }).keyed()
  async function twice(name, input) {
    loses = true
    await refused(client.call(name, input), 'unreachable')
    return client.call(name, input)
  }
  return { ...team, client, twice }
}

test('what is pressed again after a lost reply happens once, and gives its first result', async () => {
  const { alice, twice } = await lossyRig()
  const { id, threadId } = await alice.send('#team', 'Cents', { title: 'Prices' })
  expect(await twice('threads.decide', { message: id })).toMatchObject({ threadId })
  await twice('threads.split', { thread: threadId, text: 'And yen?' })
  expect(await alice.call('threads.list', {})).toHaveLength(2)

  const task = await twice('tasks.create', { title: 'Do it' })
  expect(await twice('tasks.cancel', { id: task.id })).toMatchObject({ state: 'cancelled' })
  expect(await alice.call('tasks.list', {})).toHaveLength(1)
})

test('a call that was answered is a new one the next time, and one that failed can be tried again', async () => {
  const { alice, client, add } = await lossyRig()
  for (const _ of [1, 2]) await client.call('messages.send', { to: '#team', text: 'ok' })
  expect(texts(await alice.read('#team'))).toEqual(['ok', 'ok'])
  await refused(client.call('members.rename', { name: 'bob', to: 'rob' }), 'not_found')
  await add('bob')
  expect(await client.call('members.rename', { name: 'bob', to: 'rob' })).toMatchObject({ name: 'rob' })
})

test('an absence of half an hour is known once, and its start until the next', async () => {
  const { alice, advance } = await startHub()
  expect((await alice.call('visits.mark', {})).isBack).toBe(false)
  advance(1900)
  expect(await alice.call('visits.mark', {})).toEqual({ isBack: true, awaySince: '2027-01-04T09:00:00.000Z' })
  advance(60)
  expect(await alice.call('visits.mark', {})).toEqual({ isBack: false, awaySince: '2027-01-04T09:00:00.000Z' })
})
