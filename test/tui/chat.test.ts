import stringWidth from 'string-width'
import { expect, test } from 'vitest'
import { startHub, texts } from '../support/hub.ts'
import { postLines } from '../support/live-team.ts'
import { KEYS } from '../support/screen.ts'
import { sessionBus } from '../support/session-bus.ts'
import { openUi } from '../support/ui.ts'

const { up, down, home, end, pageUp, shiftTab, esc, ctrl, paste } = KEYS

test('the composer completes names, takes several lines, a paste and an intent, and keeps a draft for each place', async () => {
  const { alice, hosted } = await startHub()
  const bob = await hosted('bob')
  const { does, shows, ui, painted, text } = await openUi(alice)
  await does('@b', '❯ @bob')
  await does(`\tone\ntwo\\\r${paste('three\r\n/exit\r\n')}four${shiftTab}`, 'question: they answer')
  await does(ctrl('n'), 'Message #alerts')
  await does(ctrl('p'), /two\n.*three/)
  await does('\r', 'waiting: waking bob')
  const turn = await bob.wake()
  expect(turn.deliveries).toMatchObject([
    { intent: 'question', message: { text: '@bob one\ntwo\nthree\n/exit\nfour' } },
  ])
  await shows('seen by bob')
  await turn.say('**Yes**')
  await shows(/✓ answered by bob\n.*bob \d\d:\d\d\n.* {3}Yes\n/)

  await does('/etc/hosts is fine\r//help too\r/hlep\r', 'Did you mean "/help"?')
  await shows('› /hlep')
  await expect.poll(async () => texts(await alice.read('#team')).slice(2)).toEqual(['/etc/hosts is fine', '/help too'])
  await expect.poll(() => ui.state.outbox).toEqual([])
  ui.say('Posted.')
  ui.redraw()
  await painted()
  expect(text()).toContain('Did you mean')
  await does(`${ctrl('c')}${paste('x'.repeat(300_000))}\r`, 'over the limit of 256 KiB')
  await shows(/› x{50}/)
})

test('scrollback reaches the start and holds still while messages come, and only the end counts as read', async () => {
  const { alice, add } = await startHub()
  const bob = await add('bob', 'human')
  await postLines(bob, '#team', 200)
  const { does, shows, type, text } = await openUi(alice)
  await shows(/line 1\n/)
  expect(await alice.call('messages.unread', {})).not.toEqual([])
  await does(end, 'line 200')
  await does(pageUp, '↓ more')
  await bob.send('#team', 'the latest')
  await shows('↓ 1 new')
  expect(text()).toMatch(/line 18\d\n.*─{20}/)
  await expect.poll(() => type(pageUp) ?? text()).toMatch(/line 1\n/)
  await does(end, 'the latest')
  await expect.poll(() => alice.call('messages.unread', {})).toEqual([])
  await does(`${ctrl('f')}line 77\r`, /❯ bob in #team.*\n.*line 77/)
  await does('\r', '▌ line 77')
})

test('a picked message can be replied to, read whole, copied, and its thread opened', async () => {
  const { alice, add } = await startHub()
  const bob = await add('bob', 'human')
  const long = Array.from({ length: 100 }, (_, index) => `row ${index}`).join('\n')
  await bob.send('#team', 'opener', { title: 'Plan' })
  const { id } = await bob.send('#team', long)
  const { does, shows, seen } = await openUi(alice)
  await shows('opener')
  await does(end, '60 more lines')
  await does(`${ctrl('r')}v`, 'row 0')
  await does(end, 'row 99')
  await does(`q${ctrl('r')}c`, 'clipboard')
  expect(seen.copied).toBe(long)
  await does(`${ctrl('r')}r`, 'reply to bob')
  await does('agreed\r', /alice \d\d:\d\d\n.*agreed/)
  expect((await alice.read('#team')).at(-1)).toMatchObject({ text: 'agreed', replyTo: id })
  await does(`${ctrl('r')}${home}\r`, '#team ↳ Plan')
})

test('a mention rings, shows on the desktop as plain text, and is one key away', async ({ skip }) => {
  const { alice, add } = await startHub()
  const bob = await add('bob', 'human')
  const bus = await sessionBus(skip)
  const { does, shows, seen } = await openUi(alice, { env: { BULLPEN_NOTIFY: 'both', ...bus.env } })
  await bob.send('#alerts', '@alice $(look) \x1b[31m')
  await shows(/#alerts +@1/)
  expect(seen.title).toBe('(1) bullpen')
  await expect.poll(bus.seen).toContain('string "bob in #alerts" string "@alice $(look) \\u001b[31m"')
  expect(seen.bells).toBe(1)
  await does(`${ctrl('k')}\r`, 'Message #alerts')
})

test('a key meant for one need never answers another, and Tab in a text does not leave for the queue', async () => {
  const { alice, hosted } = await startHub()
  const bob = await hosted('bob')
  const request = (key: string) =>
    bob.call('approvals.request', { key, tool: 'Bash', summary: key, detail: `run ${key}` })
  const first = await request('first')
  for (const key of ['second', 'third']) await request(key)
  const { does, shows } = await openUi(alice)
  await does('hm\tya', /ctrl\+o answer[\s\S]*› hmya/)
  await does(ctrl('o'), '│ run first')
  await alice.call('approvals.answer', { id: first.id, allow: false })
  await shows('That one was settled')
  await does(`y${paste('y')}${down}`, '│ run second')
  expect(await alice.call('approvals.list', {})).toHaveLength(2)
  await does('yy', /You answered bob: Allow/)
  await shows(/│ run third[\s\S]* y {2}Allow/)
  await does('rtoo risky\r', '› hmya')
  expect([await request('second'), await request('third')]).toMatchObject([
    { state: 'allowed' },
    { state: 'denied', reason: 'too risky' },
  ])
})

test('a held key answers one need, and not those that take its place', async () => {
  const { alice, hosted } = await startHub()
  const bob = await hosted('bob')
  for (const key of ['first', 'second', 'third'])
    await bob.call('approvals.request', { key, tool: 'Bash', summary: key, detail: `run ${key}` })
  const { does, shows, type, text, painted } = await openUi(alice)
  await does(ctrl('o'), '│ run first')
  type('y')
  while (!text().includes('│ run second')) await painted()
  // These keys come straight after the frame, before any timer can run.
  expect(text()).not.toContain('Deny')
  type(`yy${down}y`)
  await shows(/│ run third[\s\S]* n {2}Deny/)
  expect(await alice.call('approvals.list', {})).toHaveLength(2)
})

test('every view fits every size, with wide and hostile text in it', async () => {
  const { alice, hosted } = await startHub()
  const bob = await hosted('bob')
  const hostile = '漢字👩‍👩‍👧 \x1b]0;owned\x07\x1b[2J\x9b1m \u202e'.repeat(6)
  await alice.call('channels.topic', { channel: '#team', topic: hostile })
  const { id } = await bob.send('#team', hostile, { title: hostile, details: hostile, artifacts: [hostile] })
  await alice.call('threads.decide', { message: id })
  await alice.call('tasks.create', { title: hostile })
  await bob.call('approvals.request', { key: 'k', tool: 'Bash', summary: hostile, detail: hostile })
  const { ui, resize, painted, seen, text, type, shows, lacks } = await openUi(alice)
  type(paste(hostile))
  for (const tab of ['Chat', 'Needs you', 'Agents', 'Runs', 'Board', 'Decisions']) {
    resize(80, 24)
    ui.show(tab)
    await painted()
    await lacks('Loading')
    if (tab !== 'Agents' && tab !== 'Runs') await shows('\\u001b]0;owned')
    for (const [width, height] of [
      [132, 30],
      [41, 12],
      [9, 4],
      [1, 1],
    ]) {
      resize(width, height)
      await painted()
      expect(seen.rows).toHaveLength(height)
      expect(Math.max(...text().split('\n').map(stringWidth))).toBeLessThanOrEqual(width)
      expect(seen.rows.join('').replace(/\p{Cc}\[[\d;]*m/gu, '')).not.toMatch(/[\p{Cc}\u202e]/u)
    }
  }
  resize(80, 24)
  type(`${up}${esc}`)
  await shows('› ')
})

test('a request says what its grants would do, and no habitual key consents to work with no sandbox', async () => {
  const { alice, hosted } = await startHub()
  const bob = await hosted('bob')
  const host = { kind: 'host', value: 'api.example.com' }
  const consent = { kind: 'unsandboxed', value: 'laptop' }
  const request = { key: 'k', tool: 'Bash', summary: 'curl', detail: 'curl', root: '/app', grants: [host] }
  await bob.call('approvals.request', request)
  await bob.call('grants.offer', { root: '/app', grants: [consent], reason: 'No bubblewrap' })
  const { does, shows } = await openUi(alice, { address: '@bob' })
  await does(ctrl('o'), /"Always" lets every agent and check of \/app reach api\.example\.com[\s\S]* e {2}Everywhere/)
  await does('e', 'You answered bob: Everywhere')
  await shows(/your\s+full\s+access[\s\S]*│ No bubblewrap[\s\S]* n {2}Deny {4}u {2}Run with no sandbox/)
  await does('ya\rn', 'You answered bullpen: Deny')
  expect(await alice.call('grants.list', {})).toMatchObject([{ ...host, root: null }])
})
