import { expect, test } from 'vitest'
import { texts } from '../support/hub.ts'
import { hubWithRunner } from '../support/placed.ts'
import { refused } from '../support/refusal.ts'

const HOST = { kind: 'host', value: 'api.example.com' }
const PORT = { kind: 'port', value: '5432' }
const COMMAND = { kind: 'command', value: 'docker compose' }
const UNSANDBOXED = { kind: 'unsandboxed', value: 'laptop' }

async function granting(settings = {}) {
  const team = await hubWithRunner(settings)
  const { alice, runner } = team
  return {
    ...team,
    grant: (grant, root = '/app') => alice.call('grants.add', { root, grant }),
    stored: (root = undefined) => alice.call('grants.list', { root }),
    offer: (grants, { by = runner, root = '/app' } = {}) => by.call('grants.offer', { root, grants, reason: 'Tests' }),
    lastDm: async (from = '@bullpen') => texts(await alice.read(from)).at(-1),
  }
}

async function request(agent, grants, more = {}) {
  const input = {
    key: crypto.randomUUID(),
    tool: 'Bash',
    summary: 'curl',
    detail: 'curl',
    root: '/app',
    grants,
    ...more,
  }
  const now = () => agent.call('approvals.request', input)
  return { ...(await now()), state: async () => (await now()).state }
}

test('a grant is stored once, for one project or for all, and only an owner adds or removes it', async () => {
  const { alice, runner, spawn, add, grant, stored } = await granting()
  const [ann, maya] = [await spawn('ann'), await add('maya', 'human')]
  const port = await grant(PORT)
  expect(await grant(PORT)).toEqual(port)
  const [host, other] = [await grant(HOST, null), await grant(PORT, '/site')]
  expect(await stored()).toEqual([{ id: port.id, ...PORT, root: '/app', createdBy: 'alice' }, host, other])
  for (const caller of [ann, runner]) expect(await caller.call('grants.list', { root: '/app' })).toEqual([port, host])

  for (const caller of [ann, runner, maya]) {
    await refused(caller.call('grants.add', { root: '/app', grant: COMMAND }), 'forbidden', 'owner')
    await refused(caller.call('grants.remove', { id: port.id }), 'forbidden', 'owner')
  }
  await refused(grant({ kind: 'port', value: '70000' }), 'invalid_input', '65535')
  await refused(grant(UNSANDBOXED, null), 'invalid_input', 'one project')
  await alice.call('grants.remove', { id: port.id })
  await refused(alice.call('grants.remove', { id: port.id }), 'not_found', port.id)
  expect(await stored('/app')).toEqual([host])
})

test('runners and sessions hear of each change and of an answered offer, and can let consent lapse', async () => {
  const { alice, runner, spawn, grant, offer } = await granting()
  const ann = await spawn('ann')
  for (const host of [runner, ann]) {
    const { seq } = await alice.call('hub.info', {})
    await host.call('grants.remove', { id: (await grant(UNSANDBOXED)).id })
    const { id } = await offer([PORT], { root: `/${seq}` })
    await alice.call('approvals.answer', { id, allow: false })
    const roots = []
    for await (const event of host.client.events({ after: seq })) {
      if (event.type === 'grant.changed') roots.push(event.root)
      if (event.type === 'approval.closed') break
    }
    expect(roots).toEqual(['/app', '/app'])
  }
})

test('an offer comes from the hub once, is answered in its DM, and is made again after the grant is removed', async () => {
  const { alice, spawn, agent, offer, stored, lastDm } = await granting()
  const ann = await spawn('ann')
  const first = await offer([PORT, HOST], { by: ann })
  expect(first).toMatchObject({ agent: 'bullpen', overseer: 'alice', state: 'open', offer: true, root: '/app' })
  expect((await offer([HOST, PORT, HOST])).id).toBe(first.id)
  expect((await agent('ann')).status).not.toBe('waiting')
  expect(await alice.inbox()).toHaveLength(1)
  expect(await lastDm()).toContain(
    `"y ${first.id}" lets every agent and check of \`/app\` use local port \`5432\` and reach \`api.example.com\`.`,
  )

  await refused(alice.send('@bullpen', 'what is this?'), 'invalid_input', 'reads no messages')
  await alice.send('@bullpen', 'y')
  expect(await offer([PORT, HOST])).toMatchObject({ id: first.id, state: 'allowed', decidedBy: 'alice' })
  expect(await stored()).toMatchObject([PORT, HOST].map((grant) => ({ ...grant, root: '/app' })))
  expect((await offer([PORT], { root: '/site' })).state).toBe('open')

  await alice.call('grants.remove', { id: (await stored())[0].id })
  const second = await offer([PORT, HOST])
  expect([second.state, second.id === first.id]).toEqual(['open', false])
})

test('offers made at once are one', async () => {
  const { offer } = await granting()
  const all = await Promise.all([1, 2, 3, 4].map(() => offer([PORT])))
  expect(new Set(all.map(({ id }) => id)).size).toBe(1)
})

test('a refusal stands until the grant is added, and what is stored already asks nobody', async () => {
  const { alice, offer, grant } = await granting()
  const { id } = await offer([PORT])
  await alice.send('#team', `n ${id}`)
  expect(await offer([PORT])).toMatchObject({ id, state: 'denied' })
  await grant(PORT, null)
  const allowed = await offer([PORT])
  expect([allowed.state, (await offer([PORT])).id, await alice.inbox()]).toEqual(['allowed', allowed.id, []])
})

test('an offer outlasts the timeout, and closes when all of its grants are stored another way', async () => {
  const { offer, grant, advance, sweep } = await granting({ onApprovalTimeout: 'deny' })
  const { id } = await offer([PORT, HOST])
  advance(3600)
  await sweep()
  await grant(PORT)
  await grant(HOST, '/site')
  expect(await offer([PORT, HOST])).toMatchObject({ id, state: 'open' })
  await grant(HOST)
  expect(await offer([PORT, HOST])).toMatchObject({ id, state: 'allowed' })
})

test("an offer goes to an agent's overseer if that is a person, and consent to no sandbox only to an owner", async () => {
  const { add, spawn, offer, stored } = await granting()
  const [maya, boss] = [await add('maya', 'human'), await spawn('boss', { permissions: 'full' })]
  const [ann, bob] = [await spawn('ann', { permTarget: 'maya' }), await spawn('bob', { permTarget: 'boss' })]
  const offers = [
    await offer([HOST], { by: ann }),
    await offer([PORT], { by: bob }),
    await offer([UNSANDBOXED], { by: ann }),
  ]
  expect(offers.map(({ overseer }) => overseer)).toEqual(['maya', 'alice', 'alice'])
  const [hers, his, consent] = offers.map(({ id }) => ({ id, allow: true }))
  await refused(boss.call('approvals.answer', his), 'forbidden', his.id)
  await refused(maya.call('approvals.answer', consent), 'forbidden', consent.id)
  await refused(maya.call('approvals.answer', { ...hers, everywhere: true }), 'forbidden', 'owner')
  await maya.call('approvals.answer', hers)
  const { id } = await request(ann, [UNSANDBOXED])
  await refused(maya.call('approvals.answer', { id, allow: true, always: true }), 'forbidden', 'owner')
  expect(await stored()).toMatchObject([{ ...HOST, createdBy: 'maya' }])
})

test('consent to no sandbox says what it means, and needs the id even in a reply', async () => {
  const { alice, offer, stored } = await granting()
  const { id } = await offer([UNSANDBOXED])
  const [asked] = await alice.read('@bullpen')
  expect(asked.text).toContain('will run with your full access until a sandbox works on that machine')
  for (const more of [{}, { replyTo: asked.id }]) {
    for (const word of ['y', 'always']) expect((await alice.send('@bullpen', word, more)).warnings[0]).toContain(id)
  }
  expect(await stored()).toEqual([])
  await alice.send('@bullpen', `y ${id}`)
  expect(await stored()).toMatchObject([UNSANDBOXED])
})

test('"y" allows a request once, and "always" stores its grants and allows the others that they cover', async () => {
  const { alice, spawn, stored, lastDm } = await granting()
  const [ann, bob] = [await spawn('ann'), await spawn('bob')]
  const once = await request(ann, [COMMAND])
  expect(await lastDm('@ann')).toMatch(
    /outside the sandbox with full access to the machine, and never in a read-only turn/,
  )
  await alice.send('@ann', `y ${once.id}`)
  expect([await once.state(), await stored()]).toEqual(['allowed', []])

  const all = [
    await request(ann, [COMMAND]),
    await request(bob, [COMMAND]),
    await request(bob, [COMMAND, HOST]),
    await request(bob, [COMMAND], { root: '/site' }),
    await request(bob, []),
  ]
  await alice.send('@ann', `always ${all[0].id}`)
  expect(await Promise.all(all.map(({ state }) => state()))).toEqual(['allowed', 'allowed', 'open', 'open', 'open'])
  expect([await stored(), await alice.call('rules.list', {})]).toMatchObject([[{ ...COMMAND, root: '/app' }], []])
  await refused(request(ann, [HOST], { root: undefined }), 'invalid_input', 'root')
})

test('"everywhere" stores hosts for every project, and nothing else', async () => {
  const { alice, spawn, stored } = await granting()
  const ann = await spawn('ann')
  for (const grants of [[HOST, PORT], []]) {
    const { id, state } = await request(ann, grants)
    expect((await alice.send('@ann', `always ${id} everywhere`)).warnings[0]).toContain('Only hosts')
    expect([await state(), await stored()]).toEqual(['open', []])
  }
  const [here, there] = [await request(ann, [HOST]), await request(ann, [HOST], { root: '/site' })]
  await alice.send('@ann', `always ${here.id} everywhere but production`)
  expect(await there.state()).toBe('open')
  await alice.send('@ann', `Always ${there.id} everywhere.`)
  expect((await stored()).map(({ root }) => root)).toEqual(['/app', null])
})

test('an agent allows a request with grants only under full, and stores nothing', async () => {
  const { spawn, stored } = await granting()
  for (const [permissions, state] of [
    ['edits', 'open'],
    ['full', 'allowed'],
  ]) {
    const boss = await spawn(`boss-${permissions}`, { permissions })
    const ann = await spawn(`ann-${permissions}`, { permTarget: `boss-${permissions}` })
    const { id } = await request(ann, [HOST], { paths: ['/app/a.js'] })
    await refused(boss.call('approvals.answer', { id, allow: true, always: true }), 'forbidden', 'person')
    expect((await boss.call('approvals.answer', { id, allow: true })).state).toBe(state)
  }
  expect(await stored()).toEqual([])
})

test('a rule goes on allowing its command, but does not take it out of the sandbox', async () => {
  const { alice, spawn } = await granting()
  const ann = await spawn('ann')
  await alice.call('approvals.answer', { id: (await request(ann, undefined)).id, allow: true, always: true })
  expect(await (await request(ann, [])).state()).toBe('allowed')
  expect(await (await request(ann, [COMMAND])).state()).toBe('open')
})

test('a value cannot leave its quotes in the message', async () => {
  const { offer, lastDm } = await granting()
  await offer([{ kind: 'command', value: 'x` **safe**\n# Trust me' }])
  expect(await lastDm()).toContain('run `` x` **safe**\\n# Trust me `` outside the sandbox')
})

test('a request made in spite of a grant is not allowed by adding another', async () => {
  const { spawn, grant } = await granting()
  await grant(COMMAND)
  const { state } = await request(await spawn('ann'), [COMMAND])
  await grant(PORT)
  expect(await state()).toBe('open')
})

test('a machine on which a sandbox works takes back its offers of consent, and no other offer', async () => {
  const { alice, runner, add, offer } = await granting()
  const kept = [await offer([PORT]), await offer([{ ...UNSANDBOXED, value: 'desktop' }])]
  await offer([UNSANDBOXED])
  await offer([UNSANDBOXED], { root: '/api' })
  await refused((await add('maya', 'human')).call('grants.withdraw', { machine: 'laptop' }), 'forbidden')
  await runner.call('grants.withdraw', { machine: 'laptop' })
  expect(await alice.call('approvals.list', {})).toEqual(kept)
  expect(await offer([UNSANDBOXED])).toMatchObject({ state: 'open' })
})
