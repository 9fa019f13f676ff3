import { expect, onTestFinished, test, vi } from 'vitest'
import { createClient } from '../../src/client/index.ts'
import { conversationsOf } from '../../src/ui/model/conversations.ts'
import { LiveTeam } from '../../src/ui/model/live-team.ts'
import { receiptsOf } from '../../src/ui/model/receipts.ts'
import { activityOf, rosterOf } from '../../src/ui/model/roster.ts'
import { PAGE_MESSAGES, WINDOW_MESSAGES } from '../../src/ui/model/timeline.ts'
import { startHub, texts } from '../support/hub.ts'
import { openLiveTeam, postLines } from '../support/live-team.ts'
import { supervisedHub } from '../support/supervised.ts'

const shown = (live, address: string) => texts(live.snapshot().timelines[address]?.messages ?? [])
const counts = (live) =>
  Object.fromEntries(conversationsOf(live.snapshot()).map(({ title, unread, mentions }) => [title, [unread, mentions]]))
const lines = (from: number, to: number) => Array.from({ length: to - from + 1 }, (_, index) => `line ${from + index}`)

function storage(saved = '{}') {
  const kept = { saved, read: () => kept.saved, write: (json: string) => Object.assign(kept, { saved: json }) }
  return kept
}

test('channels, DMs and threads count what is unread and what mentions you, until it is read', async () => {
  const { alice, add } = await startHub()
  const bob = await add('bob', 'human')
  const live = await openLiveTeam(alice.client)
  const told = []
  live.onMention(({ text }) => told.push(text))
  await bob.send('#team', 'hello')
  await bob.send('#team', '@alice look')
  await bob.send('@alice', 'psst')
  const { threadId } = await bob.send('#alerts', 'start', { title: 'Plan' })
  await bob.send(threadId, 'over to @alice')
  await expect.poll(() => counts(live)).toEqual({ '#alerts': [1, 0], Plan: [1, 1], '#team': [2, 1], '@bob': [1, 1] })
  await expect.poll(() => told.toSorted()).toEqual(['@alice look', 'over to @alice', 'psst'])

  await live.history.open('#team')
  const { messages, firstUnread } = live.snapshot().timelines['#team']
  expect(firstUnread).toBe(messages[0].id)
  expect(await alice.inbox()).toHaveLength(3)
  await live.history.markSeen(
    '#team',
    messages.map(({ id }) => id),
  )
  await expect.poll(() => counts(live)['#team']).toEqual([0, 0])
  expect(await alice.inbox()).toHaveLength(2)
})

test('history is paged in both directions through a bounded window, with no gap and nothing twice', async () => {
  const { alice } = await startHub()
  const sent = await postLines(alice, '#team', 1000)
  const live = await openLiveTeam(alice.client)
  const timeline = () => live.snapshot().timelines['#team']
  await live.history.open('#team')
  expect(shown(live, '#team')).toEqual(lines(1001 - PAGE_MESSAGES, 1000))

  while (timeline().hasOlder) await live.history.older('#team')
  expect(shown(live, '#team')).toEqual(lines(1, WINDOW_MESSAGES))
  await alice.send('#team', 'line 1001')
  const late = []
  while (timeline().hasNewer) {
    const page = live.history.newer('#team')
    late.push(await alice.send('#team', `line ${1002 + late.length}`))
    await page
  }
  const last = 1001 + late.length
  await expect.poll(() => shown(live, '#team')).toEqual(lines(last - WINDOW_MESSAGES + 1, last))

  await live.history.open('#team', sent[99].id)
  expect(shown(live, '#team')).toEqual(lines(101 - PAGE_MESSAGES, 100 + PAGE_MESSAGES))
  expect(timeline()).toMatchObject({ hasOlder: true, hasNewer: true })
  await live.history.open('#nowhere')
  expect(live.snapshot().timelines['#nowhere'].error).toContain('No channel named')
})

test('what you sent says why it waits, then that it was seen, then that it was answered', async () => {
  const { alice, add, host } = await startHub()
  await add('bob')
  const live = await openLiveTeam(alice.client)
  const { id } = await live.send({ to: '#team', text: '@bob go' })
  const receipt = () => receiptsOf(live.snapshot(), id)[0]
  await expect.poll(receipt).toMatchObject({ stage: 'waiting', reason: expect.stringContaining('dormant') })
  const bob = await host('bob')
  await expect.poll(receipt).toMatchObject({ stage: 'waiting', reason: 'waking bob' })
  const turn = await bob.wake()
  await expect.poll(receipt).toMatchObject({ stage: 'seen' })
  await turn.say('done')
  await expect.poll(receipt).toMatchObject({ stage: 'answered', member: 'bob' })
  expect(live.snapshot().outbox).toEqual([])
})

test('across a restart of the hub nothing is missed, and what was sent meanwhile arrives once and in order', async () => {
  const first = await startHub()
  const bob = await first.add('bob', 'human')
  const gateway = await first.listen()
  const drafts = storage()
  const live = await openLiveTeam(createClient({ url: gateway.url, token: first.alice.token }), { drafts })
  await live.history.open('#team')
  await bob.send('#team', 'before')
  await gateway.close()
  await first.close()
  await expect.poll(() => live.snapshot().connection.state).toBe('reconnecting')

  const sending = ['one', 'two'].map((text) => live.send({ to: '#team', text }))
  live.setDraft('#team', 'half a')
  // A page that is loaded again meanwhile sends the same two, each with its key.
  const reloaded = new LiveTeam(live.client, { drafts: { read: () => drafts.saved, write() {} } })
  onTestFinished(() => reloaded.close())
  expect(reloaded.snapshot()).toMatchObject({
    drafts: { '#team': 'half a' },
    outbox: [{ text: 'one' }, { text: 'two' }],
  })
  const second = await startHub({}, first.path)
  await second.as(bob.token).send('#team', 'while away')
  await second.listen({ port: Number(new URL(gateway.url).port) })
  await Promise.all(sending)
  await expect.poll(() => shown(live, '#team')).toEqual(['before', 'while away', 'one', 'two'])
  await expect.poll(() => live.snapshot().connection.state).toBe('live')
  expect(JSON.parse(drafts.saved)).toEqual({ '#team': 'half a' })
  await expect.poll(() => reloaded.snapshot().outbox).toEqual([])
  expect(await second.as(bob.token).read('#team')).toHaveLength(4)
})

test('a refused message goes back into the draft, and a damaged store of drafts is no obstacle', async () => {
  const { alice } = await startHub()
  const live = await openLiveTeam(alice.client, { drafts: storage('{"#x": "kept", "#y": 7}') })
  await expect(live.send({ to: '#x', text: 'lost?' })).rejects.toThrow('No channel named')
  expect(live.snapshot()).toMatchObject({ drafts: { '#x': 'lost?\nkept' }, outbox: [] })
  for (const damaged of ['{', 'null'])
    expect((await openLiveTeam(alice.client, { drafts: storage(damaged) })).snapshot().drafts).toEqual({})
})

test('a rename carries the DM, its draft and its messages along, and a revoked credential is reported', async () => {
  const { alice, add } = await startHub()
  const [bob, cat] = [await add('bob', 'human'), await add('cat', 'human')]
  await bob.send('@cat', 'hi')
  const live = await openLiveTeam(cat.client)
  await live.history.open('@bob')
  live.setDraft('@bob', 'dear')
  await alice.call('members.rename', { name: 'bob', to: 'rob' })
  await bob.send('@cat', 'again')
  await expect
    .poll(() => live.snapshot().timelines['@rob']?.messages.map(({ author }) => author))
    .toEqual(['rob', 'rob'])
  expect(live.snapshot()).toMatchObject({ dms: ['@rob'], drafts: { '@rob': 'dear' } })
  await alice.call('members.revoke', { name: 'cat' })
  await expect.poll(() => live.snapshot().connection.state).toBe('refused')
})

test('the roster and an activity feed follow what an agent does', async () => {
  const { alice, enrolled } = await supervisedHub()
  const bob = await enrolled('bob')
  const live = await openLiveTeam(alice.client)
  const feed = live.watch(activityOf('bob'))
  feed.subscribe(() => {})
  await alice.send('@bob', 'go')
  await bob.turn()
  await bob.call('activity.append', { entries: [{ kind: 'tool', text: 'Bash: npm test' }] })
  await bob.call('supervision.measured', { context: { tokens: 50_000, windowTokens: 200_000 } })
  await bob.spend({ inputTokens: 100, costUsd: 0.25 })
  const entry = () => rosterOf(live.snapshot())[0]
  await expect
    .poll(entry)
    .toMatchObject({ status: 'working', action: 'Bash: npm test', contextFill: 0.25, spend: '$0.25' })
  await expect.poll(() => texts(feed.snapshot().value ?? [])).toContain('Bash: npm test')
})

test('approvals, questions, escalations and budget stops are one queue, and each is settled by one answer', async () => {
  const { alice, add, enrolled, advance } = await supervisedHub()
  const [bob, cat, dan] = [await enrolled('bob'), await enrolled('cat'), await enrolled('dan')]
  const live = await openLiveTeam(alice.client)
  const permission = { key: 'p', tool: 'Bash', summary: 'Bash: rm', detail: 'rm -r build' }
  const questions = [{ question: 'Which?', options: [{ label: 'red' }, { label: 'blue' }], multiSelect: false }]
  const question = { ...permission, key: 'q', questions }
  for (const input of [permission, question]) await bob.call('approvals.request', input)
  advance(1)
  await alice.send('@cat', 'loop')
  const turn = await cat.turn()
  while ((await turn.strike()) !== 'pause');
  advance(1)
  await alice.call('budgets.set', { agent: 'dan', period: 'total', limits: { costUsd: 1 } })
  await dan.spend({ costUsd: 1 })

  const needs = () => live.snapshot().needs
  await expect.poll(() => needs().map(({ kind }) => kind)).toEqual(['approval', 'question', 'escalation', 'budget'])
  expect(needs()[0]).toMatchObject({ from: 'bob', title: 'Bash: rm', detail: 'rm -r build' })
  const member = await openLiveTeam((await add('maya', 'human')).client)
  expect(member.snapshot().needs).toMatchObject([{ kind: 'escalation', from: 'cat' }])
  for (const need of needs()) {
    const key = need.kind === 'question' ? '2' : 'y'
    await live.answer(
      need,
      need.answers.find((answer) => answer.key === key),
    )
  }
  expect(await bob.call('approvals.request', permission)).toMatchObject({ state: 'allowed' })
  expect(await bob.call('approvals.request', question)).toMatchObject({ answers: [['blue']] })
  expect(await alice.call('escalations.list', {})).toEqual([])
  await expect.poll(() => [needs(), counts(live)['@bob']]).toEqual([[], [0, 0]])
})

test('a message that has waited ten minutes for the hub, as through a sleep, goes only when it is sent again', async () => {
  const first = await startHub()
  const gateway = await first.listen()
  const live = await openLiveTeam(createClient({ url: gateway.url, token: first.alice.token }))
  await gateway.close()
  const sending = live.send({ to: '#team', text: 'deploy now' })
  vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + 11 * 60_000 })
  onTestFinished(() => void vi.useRealTimers())
  await first.listen({ port: Number(new URL(gateway.url).port) })
  await expect(sending).rejects.toThrow('too long')
  expect([live.snapshot().outbox, await first.alice.read('#team')]).toMatchObject([[{ isHeld: true }], []])
  await live.resend(live.snapshot().outbox[0])
  expect(await first.alice.read('#team')).toMatchObject([{ text: 'deploy now' }])
})

test('a held message that had arrived after all leaves the outbox when it is sent again, and is not repeated', async () => {
  const { alice, listen } = await startHub()
  const gateway = await listen()
  const live = await openLiveTeam(createClient({ url: gateway.url, token: alice.token }))
  await gateway.close()
  const sending = live.send({ to: '#team', text: 'deploy now' })
  vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + 11 * 60_000 })
  onTestFinished(() => void vi.useRealTimers())
  await expect(sending).rejects.toThrow('too long')
  const [held] = live.snapshot().outbox
  await alice.send('#team', 'deploy now', { idempotencyKey: held.key })
  await listen({ port: Number(new URL(gateway.url).port) })
  await live.resend(held)
  expect([live.snapshot().outbox, await alice.read('#team')]).toMatchObject([[], [{ text: 'deploy now' }]])
})
