import { EventEmitter, on } from 'node:events'
import { expect, onTestFinished, test } from 'vitest'
import { TEAM } from '../../src/hub/core/audience.ts'
import { Followers } from '../../src/hub/core/followers.ts'
import { HubEvent } from '../../src/protocol/events.ts'
import { startHub } from '../support/hub.ts'
import { refused } from '../support/refusal.ts'

async function upToTheEnd(member, after: number) {
  const events = []
  for await (const event of member.client.events({ after })) {
    events.push(event)
    if (event.message?.text === 'the end') break
  }
  return events
}

test('a reader gets the same events live as from the store, once and in order, wherever it resumes', async () => {
  const { alice, hosted } = await startHub()
  const live = upToTheEnd(alice, 0)
  const bob = await hosted('bob')
  await Promise.all(Array.from({ length: 300 }, (_, index) => alice.send('#team', index % 50 ? 'chat' : '@bob go')))
  await bob.answer('done')
  await alice.send('#team', 'the end', { title: 'Last' })

  const stored = await upToTheEnd(alice, 0)
  const seqs = stored.map(({ seq }) => seq)
  expect(await live).toEqual(stored)
  expect(seqs).toEqual([...new Set(seqs)].sort((a, b) => a - b))
  expect(stored.filter(({ type }) => type === 'message.posted')).toHaveLength(302)
  expect(stored.map((event) => HubEvent.parse(event))).toEqual(stored)
  expect(await upToTheEnd(alice, seqs[100])).toEqual(stored.slice(101))
})

test("a stream holds nothing of other people's DMs", async () => {
  const { alice, add } = await startHub()
  const [dave, erin] = [await add('dave', 'human'), await add('erin', 'human')]
  const { seq } = await alice.call('hub.info', {})
  await dave.send('@erin', 'secret', { title: 'Secret' })
  await erin.read('@dave', { peek: false })
  await alice.send('#team', 'the end')
  expect(await upToTheEnd(alice, seq)).toHaveLength(1)
  expect(JSON.stringify(await upToTheEnd(erin, seq))).toContain('secret')
})

test('each of a crowd gets live exactly what the store holds for it, among DMs and pages of any size', async () => {
  const { alice, add } = await startHub()
  const crowd = await Promise.all(Array.from({ length: 50 }, (_, number) => add(`m${number}`, 'human')))
  const { seq } = await alice.call('hub.info', {})
  const live = crowd.map((member) => upToTheEnd(member, seq))
  for (let round = 0; round < 12; round++) {
    const [from, to] = [crowd[round], `@m${round + 1}`]
    await Promise.all([from.send(to, `for you ${round}`), round % 3 === 0 && alice.send('#team', 'x'.repeat(60_000))])
  }
  await alice.send('#team', 'the end')

  const heard = await Promise.all(live)
  expect(heard).toEqual(await Promise.all(crowd.map((member) => upToTheEnd(member, seq))))
  const dms = (events) => events.flatMap(({ message }) => (message?.dm ? message.text : []))
  expect([dms(heard[5]), dms(heard[49])]).toEqual([['for you 4', 'for you 5'], []])
})

test('a crowd misses nothing that comes while the hub rests, and one who is named does not wait for it', async () => {
  const [log, over] = [new EventEmitter(), new AbortController()]
  onTestFinished(() => over.abort())
  const followers = new Followers({
    head: 0,
    async *commits() {
      for await (const [lastSeq, audience] of on(log, 'commit', over)) yield { lastSeq, events: [{ audience }] }
    },
  })
  void followers.follow(over.signal)
  const crowd = Array.from({ length: 40 }, (_, number) => `m${number}`)
  const woken = []
  const sleep = async (id: string, seq: number) =>
    woken.push([id, await followers.nextFor({ id, role: 'member' }, seq, new AbortController().signal)])
  const first = Promise.all(crowd.map((id) => sleep(id, 0)))
  log.emit('commit', 1, TEAM)
  await first

  // The rest has just begun, and no timer can end it before these commits have been noticed.
  woken.length = 0
  const second = Promise.all(crowd.map((id) => sleep(id, 1)))
  log.emit('commit', 2, TEAM)
  log.emit('commit', 3, 'm39')
  log.emit('commit', 4, TEAM)
  await second
  // Each reads on from the last event that it had.
  expect(woken).toEqual(['m39', ...crowd.slice(0, -1)].map((id) => [id, 1]))
})

test('a reader who is behind gets a message as it is now, and not as it was sent', async () => {
  const { alice } = await startHub()
  const { seq } = await alice.call('hub.info', {})
  const { id } = await alice.send('#team', 'a slip')
  await alice.call('messages.delete', { id })
  await alice.send('#team', 'the end')
  expect(JSON.stringify(await upToTheEnd(alice, seq))).not.toContain('a slip')
})

test('a stream ends when its credential is revoked', async () => {
  const { alice, add } = await startHub()
  const events = (await add('bob')).client.events({ after: (await alice.call('hub.info', {})).seq })
  await alice.send('#team', 'before')
  expect((await events.next()).value.message.text).toBe('before')
  await alice.call('members.revoke', { name: 'bob' })
  await alice.send('#team', 'after')
  await refused(events.next(), 'unauthorized')
})

test('a stream that starts ahead of the log does not outlive its credential', async () => {
  const { alice, add, hub } = await startHub()
  const bob = await hub.authenticate((await add('bob')).token)
  const next = hub.events(bob, (await alice.call('hub.info', {})).seq + 5).next()
  const ended = refused(next, 'unauthorized')
  await alice.call('members.revoke', { name: 'bob' })
  for (let sent = 0; sent < 10; sent++) await alice.send('#team', 'after')
  await ended
})
