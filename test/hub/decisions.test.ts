import fc from 'fast-check'
import { expect, test } from 'vitest'
import { startHub, texts } from '../support/hub.ts'
import { decided } from '../support/knowledge.ts'
import { refused } from '../support/refusal.ts'

const why = (member, query: string, more = {}) => member.call('decisions.why', { query, ...more })
const threadOf = async (member, id: string) => (await member.call('threads.list', {})).find((one) => one.id === id)

test('a three-deep supersession is answered by words, by tag and by path, current first', async () => {
  const { alice, add, advance } = await startHub()
  const bob = await add('bob')
  const opening = { title: 'Job queue', tags: ['Infra'], artifacts: ['./src/jobs/queue.ts:12'] }
  const first = await decided(bob, alice, 'Keep jobs in memory', opening)
  await decided(bob, alice, 'Logs are JSON', { title: 'Logging', artifacts: ['src/log.ts', 'lib/queue.ts.bak'] })
  const second = await decided(bob, alice, 'Move them to Redis', { after: first })
  advance(3600)
  const third = await decided(alice, alice, 'Use a Postgres table', { after: second })

  const lineage = [
    {
      text: 'Use a Postgres table',
      superseded: false,
      supersedes: second.threadId,
      decidedAt: '2027-01-04T10:00:00.000Z',
    },
    { text: 'Move them to Redis', superseded: true, supersedes: first.threadId, author: 'bob', decidedBy: 'alice' },
    { text: 'Keep jobs in memory', superseded: true, supersedes: null, supersededBy: second.threadId },
  ]
  const words = ['redis', 'Why do we use Postgres for queues?', 'memory jobs', 'job queue backend', 'infra', '#INFRA']
  for (const query of [...words, 'src/jobs/queue.ts', 'src/jobs/', 'queue.ts', '/elsewhere/app/src/jobs/queue.ts']) {
    expect(await why(bob, query), query).toMatchObject(lineage)
  }
  expect(await why(bob, 'src/work/line.ts', { paths: ['src/jobs/queue.ts'] })).toMatchObject(lineage)
  for (const query of ['kafka', 'redis logging', 'src/work/line.ts', '%', '"'])
    expect(await why(bob, query), query).toEqual([])
  expect(texts(await alice.call('decisions.list', { current: true }))).toEqual([third.text, 'Logs are JSON'])
})

test('the discussion and its artifacts are searched too, after titles and decisions; a DM stays private', async () => {
  const { alice, add } = await startHub()
  const [bob, carol] = [await add('bob'), await add('carol')]
  await alice.call('projects.ensure', { root: '/home/a/app', name: 'app' })
  await decided(bob, bob, 'Zebra stripes it is')
  const { threadId } = await bob.send('#team', 'A zebra? 数据库', { title: 'Mascot', artifacts: ['/home/a/app/art/'] })
  await alice.call('threads.decide', { message: (await carol.send(threadId, 'An owl')).id })
  await decided(bob, bob, 'Zebra in secret', { to: '@alice' })
  expect(texts(await why(carol, 'zebra'))).toEqual(['Zebra stripes it is', 'An owl'])
  expect(texts(await why(carol, 'zebra', { limit: 1 }))).toEqual(['Zebra stripes it is'])
  for (const query of ['数据', 'art/owl.svg']) expect(texts(await why(carol, query))).toEqual(['An owl'])
  expect(texts(await why(alice, 'zebra', { in: '@bob' }))).toEqual(['Zebra in secret'])
  expect(await carol.call('decisions.list', {})).toHaveLength(2)
})

test('of two racing decisions one wins, and only participants and owners decide', async () => {
  const { alice, add } = await startHub()
  const [bob, carol, dave] = [await add('bob'), await add('carol'), await add('dave')]
  const tabs = await bob.send('#team', 'tabs', { title: 'Indent' })
  const spaces = await carol.send(tabs.threadId, 'spaces')
  await refused(dave.call('threads.decide', { message: tabs.id }), 'forbidden', 'has written in')
  await refused(alice.call('threads.decide', { message: tabs.threadId }), 'invalid_input', 'is a thread')
  const racing = await Promise.allSettled([
    bob.call('threads.decide', { message: tabs.id }),
    carol.call('threads.decide', { message: spaces.id }),
  ])
  expect(racing.flatMap(({ reason }) => reason?.code ?? [])).toEqual(['conflict'])
  expect(await why(dave, 'indent')).toEqual([racing.find(({ value }) => value).value])
  await refused(alice.call('threads.update', { id: tabs.threadId, tags: ['x'] }), 'conflict', 'locked for good')
  await refused(alice.call('threads.reopen', { id: tabs.threadId }), 'conflict', 'locked for good')
})

test('a main-line message is first made a thread of its own, and the channel stays open', async () => {
  const { alice, add, hosted } = await startHub()
  const [bob, carol, dave] = [await hosted('bob'), await add('carol', 'human'), await add('dave')]
  await carol.send('#team', '@bob which port for metrics?')
  await bob.answer('Take 9090.\nIt is free.')
  const answer = (await alice.read('#team')).at(-1)
  await refused(dave.call('threads.decide', { message: answer.id }), 'forbidden')
  const decision = await carol.call('threads.decide', { message: answer.id, tags: ['ops'] })
  expect(decision).toMatchObject({ title: 'Take 9090.', tags: ['ops'], author: 'bob', decidedBy: 'carol' })
  expect(await alice.read(decision.threadId)).toMatchObject([{ id: answer.id }])
  expect(await why(dave, 'metrics')).toEqual([decision])
  await alice.send('#team', 'onwards')
  const mainLine = await alice.read('#team')
  expect(mainLine.map(({ kind }) => kind)).toEqual(['message', 'answer', 'notice', 'message'])
  await refused(alice.call('threads.decide', { message: mainLine[2].id }), 'invalid_input', 'notice')
})

test('a decision stands, under review, until its follow-up is decided or closed', async () => {
  const { alice, add } = await startHub()
  const bob = await add('bob')
  const old = await decided(alice, alice, 'REST', { title: 'API style', tags: ['api'] })
  const split = { thread: old.threadId, text: 'gRPC, @bob?', idempotencyKey: 'k' }
  const { threadId: id, deliveries } = await alice.call('threads.split', split)
  expect(deliveries).toMatchObject([{ member: 'bob' }])
  expect(await alice.call('threads.split', split)).toMatchObject({ threadId: id })
  expect(await threadOf(bob, id)).toMatchObject({ title: 'API style', tags: ['api'], supersedes: old.threadId })
  expect(await why(bob, 'api')).toMatchObject([
    { text: 'REST', superseded: false, underReview: true, reviewedIn: [id] },
  ])

  await refused(bob.call('threads.close', { id, summary: 'no' }), 'forbidden')
  expect(await alice.call('threads.close', { id, summary: 'Not now' })).toMatchObject({
    state: 'closed',
    summary: 'Not now',
  })
  expect(await why(bob, 'api')).toMatchObject([{ underReview: false }])
  await refused(bob.send(id, 'wait'), 'conflict', 'thread reopen')
  await alice.call('threads.reopen', { id })
  const aside = await bob.call('threads.split', { thread: (await bob.send(id, 'wait')).threadId, text: 'An aside' })
  expect(await threadOf(bob, aside.threadId)).toMatchObject({ title: 'An aside', splitFrom: id, supersedes: null })
  expect(await threadOf(bob, old.threadId)).toMatchObject({ state: 'decided', underReview: true })
})

test('however threads are split and decided, a lineage is one chain with one current decision', async () => {
  const { alice } = await startHub()
  let round = 0
  const property = fc.asyncProperty(
    fc.array(fc.tuple(fc.boolean(), fc.nat()), { minLength: 6, maxLength: 10 }),
    async (steps) => {
      const tag = `round${round++}`
      const done = [await decided(alice, alice, 'start', { tags: [tag] })]
      const open = []
      for (const [splits, pick] of steps) {
        if (splits || open.length === 0)
          open.push(await alice.call('threads.split', { thread: done[pick % done.length].threadId, text: 'or' }))
        else done.push(await alice.call('threads.decide', { message: open.splice(pick % open.length, 1)[0].id }))
      }
      const newestFirst = done.map(({ threadId }) => threadId).reverse()
      const chain = newestFirst.map((threadId, at) => ({
        threadId,
        superseded: at > 0,
        supersedes: newestFirst[at + 1] ?? null,
      }))
      expect(await why(alice, tag)).toMatchObject(chain)
    },
  )
  await fc.assert(property, { seed: 11, numRuns: 6 })
})

test('when a thread is locked under a running turn, its notice and its answer go to the main line', async () => {
  const { alice, hosted } = await startHub()
  const [bob, carol] = [await hosted('bob'), await hosted('carol')]
  const draft = { title: 'Plan', idempotencyKey: 'first' }
  const ask = await alice.send('#team', '@bob @carol thoughts?', draft)
  const again = await alice.send(ask.threadId, 'anyone?', { idempotencyKey: 'second' })
  const [bobs, carols] = [await bob.wake(), await carol.wake()]
  await alice.call('threads.decide', { message: ask.id })

  await bob.call('turns.notice', { turnId: bobs.turn.id, text: 'a refusal' })
  const { id } = await bob.call('approvals.request', { key: 'k', tool: 'Bash', summary: 'ls', detail: 'ls' })
  await alice.send('@bob', `yes ${id}`)
  expect(await alice.call('approvals.list', {})).toEqual([])
  await bobs.say('late answer')
  await refused(carol.send(ask.threadId, 'progress'), 'conflict', 'locked')
  expect(await carol.call('messages.send', { replyTo: ask.id, text: 'late reply' })).toMatchObject({ threadId: null })
  await carols.say('')
  await refused(carol.call('messages.send', { replyTo: ask.id, text: 'more' }), 'conflict', 'locked')

  expect(texts(await alice.read(ask.threadId))).toEqual(['@bob @carol thoughts?', 'anyone?'])
  expect(texts(await alice.read('#team')).slice(-3)).toEqual(['a refusal', 'late answer', 'late reply'])
  expect(await alice.deliveries(ask)).toMatchObject(Array(2).fill({ state: 'acked', owed: false }))
  expect(await alice.send(ask.threadId, 'anyone?', { idempotencyKey: 'second' })).toMatchObject({ id: again.id })
})

test('an ask that waits in a locked thread is still delivered, and its asker told if no answer comes', async () => {
  const { alice, hosted, add } = await startHub()
  const [bob, carol] = [await hosted('bob'), await add('carol')]
  const ask = await carol.send('#team', '@bob well?', { title: 'Plan' })
  await alice.call('threads.decide', { message: ask.id })
  const wake = await bob.wake()
  expect(wake.turn.conversation).toBe('#team')
  await wake.say('[silent]')
  const { answer } = await carol.call('messages.wait', { id: ask.id, seconds: 5 })
  expect(answer).toMatchObject({ threadId: null, text: expect.stringContaining('No answer will come') })
})
