import { expect, test } from 'vitest'
import { startHub, texts } from '../support/hub.ts'
import { hubWithRunner } from '../support/placed.ts'
import { refused } from '../support/refusal.ts'

const option = (label: string) => ({ label })
const QUESTIONS = [
  { question: 'Which database?', options: ['SQLite', 'Postgres'].map(option), multiSelect: false },
  { question: 'Which extras?', options: ['Search', 'Backups', 'Metrics'].map(option), multiSelect: true },
]

async function asking(settings = {}, overseers = {}) {
  const team = await startHub(settings)
  const bob = await team.hosted('bob')
  const request = async (more = {}) => {
    const input = { key: crypto.randomUUID(), tool: 'Bash', summary: 'rm', detail: 'rm -r build', overseers, ...more }
    const now = () => bob.call('approvals.request', input)
    return { ...(await now()), now, state: async () => (await now()).state }
  }
  return { ...team, bob, request }
}

test('a request arrives as a DM from the agent with the command and the id, and its outcome is recorded there', async () => {
  const { alice, bob, request } = await asking()
  const { id, now } = await request({ detail: 'echo ``` @alice' })
  expect(await alice.inbox()).toMatchObject([
    {
      message: {
        author: 'bob',
        text: expect.stringContaining(`${id}: may I use Bash?\n\`\`\`\`\necho \`\`\` @alice\n\`\`\`\``),
      },
    },
  ])

  expect(await alice.send('#team', `No ${id.toUpperCase()}, use make clean`)).toMatchObject({
    deliveries: [],
    warnings: [],
  })
  expect(await now()).toMatchObject({ state: 'denied', decidedBy: 'alice', reason: 'use make clean' })
  expect(texts(await alice.read('@bob')).at(-1)).toBe(`Approval ${id} was denied by alice: use make clean`)
  expect([await alice.inbox(), await bob.inbox()]).toEqual([[], []])
  expect((await alice.send('@bob', `y ${id}`)).warnings).toEqual([`Approval ${id} was already denied by alice.`])
})

test.each([
  ['y', 'allowed'],
  ['Yes.', 'allowed'],
  ['bob: allow', 'allowed'],
  ['n', 'denied'],
  ['deny too risky', 'denied'],
  ['yes, but only later', 'open'],
  ['y zzzz', 'open'],
  ['yesterday it worked', 'open'],
  ['ok', 'open'],
  ['1', 'open'],
])('with one request open, %j in the DM leaves it %s', async (text, state) => {
  const { alice, request } = await asking()
  const approval = await request()
  await alice.send('@bob', text)
  expect(await approval.state()).toBe(state)
})

test('the id may be left out only where it was asked, with one request open and none just closed', async () => {
  const { alice, bob, request, advance } = await asking()
  const [first, second] = [await request(), await request()]
  expect((await alice.send('@bob', 'y')).warnings[0]).toContain(`Open: ${first.id}, ${second.id}`)
  await alice.send('@bob', `y ${first.id}`)
  await alice.send('@bob', 'y')
  advance(61)
  await alice.send('#team', 'y')
  expect([await first.state(), await second.state(), await bob.inbox()]).toEqual(['allowed', 'open', []])
  await alice.send('@bob', 'y')
  expect(await second.state()).toBe('allowed')
  expect((await alice.send('@bob', 'yes')).deliveries).toHaveLength(1)
})

test('only the overseer or an owner can answer, and of racing answers one wins', async () => {
  const { alice, bob, add, request } = await asking({}, { permTarget: 'dave' })
  const [dave, erin] = [await add('dave', 'human'), await add('erin', 'human')]
  const { id, now } = await request()
  expect([await dave.inbox(), await alice.inbox()].map(({ length }) => length)).toEqual([1, 0])
  for (const other of [erin, bob]) {
    expect((await other.send('#team', `y ${id}`)).warnings[0]).toContain('Only its overseer or an owner')
    expect(await other.call('approvals.list', {})).toEqual([])
  }
  const [sent, late] = await Promise.all([dave.send('@bob', `n ${id}`), alice.send('#team', `y ${id}`)])
  expect([...sent.warnings, ...late.warnings]).toEqual([expect.stringContaining(`already ${(await now()).state}`)])
})

test('"always" stores a rule for that agent and that very command or file, which can be listed and removed', async () => {
  const { alice, hosted, request } = await asking()
  await alice.send('@bob', `always ${(await request()).id}`)
  await alice.send('@bob', `always ${(await request({ tool: 'Edit', paths: ['/a'] })).id}`)
  expect(await (await request()).state()).toBe('allowed')
  expect(await (await request({ tool: 'Edit', paths: ['/a'], detail: 'another diff' })).state()).toBe('allowed')
  expect(await (await request({ tool: 'Edit', paths: ['/a', '/b'] })).state()).toBe('open')
  expect(await (await request({ detail: 'rm -r build /' })).state()).toBe('open')
  const same = { key: 'k', tool: 'Bash', summary: 'rm', detail: 'rm -r build' }
  expect((await (await hosted('cat')).call('approvals.request', same)).state).toBe('open')

  const [rule] = await alice.call('rules.list', {})
  expect(rule).toMatchObject({ agent: 'bob', subject: 'rm -r build', createdBy: 'alice' })
  await alice.call('rules.remove', { id: rule.id })
  expect(await (await request()).state()).toBe('open')
})

test('questions are numbered, and take options, several options and free text', async () => {
  const { alice, add, request } = await asking({}, { askChannel: '#team' })
  const first = await request({ questions: QUESTIONS })
  expect((await alice.read('#team'))[0].text).toMatch(/^@alice [\s\S]*Which extras\? \(any of these\)\n {2}1\. Search/)
  await (await add('dave', 'human')).send('#team', '1; 1')
  for (const [text, words] of [
    ['1', 'needs 2 answers'],
    ['3; 1', 'no option 3'],
    ['1,2; 1', 'takes one option'],
  ]) {
    expect((await alice.send('#team', `${first.id} ${text}`)).warnings[0]).toContain(words)
  }
  await refused(alice.call('approvals.answer', { id: first.id, allow: true }), 'invalid_input', 'is a question')
  await alice.send('#team', '2; 1,3')
  expect((await first.now()).answers).toEqual([['Postgres'], ['Search', 'Metrics']])

  const second = await request({ questions: QUESTIONS.slice(0, 1) })
  await alice.send('#team', `${second.id} neither; use files, please`)
  expect((await second.now()).answers).toEqual([['neither; use files, please']])
})

test('on timeout it reminds, less and less often, and an answer hours later still works', async () => {
  const { alice, request, advance, sweep } = await asking()
  const { id, state } = await request()
  for (let minutes = 0; minutes < 480; minutes += 5) {
    advance(300)
    await sweep()
  }
  expect(texts(await alice.read('@bob')).filter((text) => text.startsWith('Still waiting'))).toHaveLength(7)
  await alice.send('@bob', `y ${id}`)
  expect([await state(), await alice.inbox()]).toEqual(['allowed', []])
})

test.each([
  ['deny', false, 'denied'],
  ['terminal', true, 'cancelled'],
  ['terminal', false, 'open'],
])('with the timeout set to %s and terminal=%s, the request ends %s', async (onApprovalTimeout, terminal, state) => {
  const { request, advance, sweep } = await asking({ onApprovalTimeout })
  const approval = await request({ terminal })
  advance(300)
  await sweep()
  expect(await approval.state()).toBe(state)
})

test('an agent overseer is woken and can deny; what it may not allow goes to an owner', async () => {
  const { alice, bob, hosted, request } = await asking({}, { permTarget: 'lead' })
  const lead = await hosted('lead')
  const first = await request()
  await lead.answer(`n ${first.id} not now`)
  expect(await first.now()).toMatchObject({ state: 'denied', decidedBy: 'lead' })

  const second = await request()
  await lead.answer(`y ${second.id}`)
  expect(await second.state()).toBe('open')
  expect(await alice.inbox()).toMatchObject([
    { message: { text: expect.stringContaining('its own permissions do not go so far') } },
  ])
  expect(await bob.inbox()).toEqual([])
})

test.each([
  [
    'is itself waiting',
    ({ lead }) => lead.call('approvals.request', { key: 'k', tool: 't', summary: 's', detail: 'd' }),
  ],
  ['gave no answer', ({ lead }) => lead.answer('[silent]')],
  ['has not got to it', ({ advance }) => advance(15)],
])('a request whose agent overseer %s goes to an owner', async (words, happen) => {
  const team = await asking({}, { permTarget: 'lead' })
  const lead = await team.hosted('lead')
  await team.request()
  await team.sweep()
  expect(await team.alice.read('@bob')).toEqual([])
  await happen({ ...team, lead })
  await team.sweep()
  await team.sweep()
  expect(texts(await team.alice.read('@bob'))).toEqual([expect.stringContaining(`My overseer lead ${words}`)])
})

test('a reply to the request itself needs no id', async () => {
  const { alice, request } = await asking()
  const [, second] = [await request(), await request()]
  await alice.send('@bob', 'y', { replyTo: (await alice.read('@bob'))[1].id })
  expect((await alice.call('approvals.list', { closed: true })).map(({ id }) => id)).toEqual([second.id])
})

test('a "y" in reply to an earlier request never approves the open one, however late it comes', async () => {
  const { alice, request, advance } = await asking()
  await alice.send('@bob', `n ${(await request()).id}`)
  const next = await request()
  advance(61)
  await alice.send('@bob', 'y', { replyTo: (await alice.read('@bob'))[0].id })
  expect(await next.state()).toBe('open')
})

test("questions go to the ask target, and an overseer under a harness's own mode can allow nothing", async () => {
  const { add, spawn } = await hubWithRunner()
  const dave = await add('dave', 'human')
  const lead = await spawn('lead', { permissions: 'full', permissionMode: 'plan' })
  const bob = await spawn('bob', { permTarget: 'lead', askTarget: 'dave' })
  const request = (key: string, more = {}) =>
    bob.call('approvals.request', { key, tool: 'Bash', summary: 'rm', detail: 'rm', ...more })

  const question = await request('question', { questions: QUESTIONS.slice(0, 1) })
  await dave.send('@bob', `${question.id} 2`)
  expect(await request('question')).toMatchObject({ overseer: 'dave', answers: [['Postgres']] })

  const { id, overseer } = await request('command')
  expect(overseer).toBe('lead')
  expect(await lead.call('approvals.answer', { id, allow: true })).toMatchObject({ state: 'open' })
})

test('several ids answer several requests, and an id is never passed on as a remark', async () => {
  const { alice, request } = await asking()
  const [one, two, three] = [await request(), await request(), await request()]
  const states = () => Promise.all([one, two, three].map(({ state }) => state()))
  await refused(alice.call('approvals.answer', { id: one.id, allow: true, reason: two.id }), 'invalid_input', two.id)
  const unclear = await alice.send('@bob', `y ${one.id} ${two.id} is too risky`)
  expect(unclear.warnings).toEqual([expect.stringContaining('Nothing was answered')])
  expect(await states()).toEqual(['open', 'open', 'open'])

  await alice.send('@bob', `y ${one.id}, and ${two.id}`)
  expect(await states()).toEqual(['allowed', 'allowed', 'open'])
  expect(await one.now()).toMatchObject({ reason: null })
  await alice.send('@bob', `n ${three.id} pnpm`)
  expect(await three.now()).toMatchObject({ state: 'denied', reason: 'pnpm' })
})

test("the requests of a person's own session go to that person, and not to the first owner", async () => {
  const { hub, alice, as } = await startHub()
  const { code } = await alice.call('invites.create', { name: 'dana', role: 'owner' })
  const dana = as((await hub.redeem({ code })).token)
  const { token } = await dana.call('hosts.openTerminal', {
    name: 'hers',
    kind: 'own',
    spec: { harness: 'claude', cwd: '/app' },
  })
  await as(token).call('approvals.request', { key: 'k', tool: 'Bash', summary: 'make', detail: 'make' })
  expect(await dana.call('approvals.list', {})).toMatchObject([{ overseer: 'dana' }])
})
