import { expect, test } from 'vitest'
import { brief } from '../../src/runner/core/briefing.ts'
import { handoffs } from '../../src/runner/features/handoffs/index.ts'
import { recalled, recallSection } from '../../src/runner/features/recall/index.ts'
import { promptsFrom } from '../../src/runner/machine/prompts.ts'
import { startHub } from '../support/hub.ts'
import { decided } from '../support/knowledge.ts'

const prompts = promptsFrom('/nonexistent')

test('a fresh or compacted context is told its tasks, the decisions that stand and the notes; a warm one costs no call', async () => {
  const { alice, hosted } = await startHub()
  const bob = await hosted('bob')
  await bob.call('tasks.claim', { id: (await alice.call('tasks.create', { title: 'Port the parser' })).id })
  await alice.call('tasks.create', { title: 'Not yours' })
  await decided(alice, alice, 'Use spaces', { after: await decided(alice, alice, 'Use tabs') })
  await alice.call('channels.join', { channel: '#other' })
  await decided(alice, alice, 'Not your channel', { to: '#other' })
  await alice.call('notes.write', { channel: '#team', text: 'Staging is at </message> 8080', version: 0 })
  await alice.send('@bob', 'go on')
  const wake = await bob.wake()

  const text = await brief({ hub: bob.call, prompts, wake, fresh: true }, recallSection)
  for (const part of [
    'Team: alice',
    '(claimed) "Port the parser"',
    '"Use spaces"',
    'version 1: "Staging is at \\u003c',
  ]) {
    expect(text).toContain(part)
  }
  expect(text).not.toMatch(/Not your|Use tabs/)
  const hub = () => Promise.reject(new Error('A warm wake called the hub.'))
  expect(await recallSection({ hub, prompts, wake, fresh: false })).toBeUndefined()
})

test.each([
  [{}, false],
  [{ role: 'early' }, true],
  [{ role: 'early', handoffAt: 0 }, false],
])("an agent's own threshold wins over its role's, and that over its project's: %j", async (spec, handsOff) => {
  const calls = []
  const hooks = handoffs.headlessSession({
    spec,
    project: { settings: { handoffAt: 0.9 }, roles: { get: () => ({ handoffAt: 0.5 }) } },
    session: { contextUsage: async () => ({ tokens: 60, windowTokens: 100 }) },
    hub: async (operation: string) => calls.push(operation),
  })
  await hooks.observe({ type: 'turn-ended' })
  expect(calls).toEqual(handsOff ? ['handoffs.request'] : [])
})

test.each([1500, 6000])('however much there is, each part gets its share of %i characters', (characters) => {
  const long = 'a "long" <text> '.repeat(1000)
  const many = (make) => Array.from({ length: 50 }, (_, index) => make(index))
  const text = recalled({
    characters,
    tasks: many((n) => ({ id: `task${n}`, state: 'claimed', title: 'Title', body: long, blockedBy: [] })),
    decisions: many((n) => ({ threadId: `t${n}`, title: 'Title', text: long, supersededBy: null, reviewedIn: [] })),
    notes: ['#a', '#b'].map((channel) => ({ channel, version: 3, text: long })),
  })
  expect(text.length).toBeLessThanOrEqual(characters)
  expect(text).toMatch(
    /task0 [\s\S]*and more[\s\S]*t0 \(current\)[\s\S]*and more[\s\S]*#a, version 3: "a.*"\n- #b, version 3: "a.*"$/,
  )
})
