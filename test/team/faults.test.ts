// `npm run test:faults` is the long run. FAULT_SEED picks the faults and their order, and FAULT_ROUNDS how many.
import { createHash } from 'node:crypto'
import pg from 'pg'
import { expect, onTestFinished, test } from 'vitest'
import { createClient } from '../../src/client/index.ts'
import { pause } from '../../src/lib/signals.ts'
import { JOB, violations, type Witnessed } from '../support/checker.ts'
import { startFleet } from '../support/fleet.ts'
import { postgresPrograms, query } from '../support/postgres.ts'

const SEED = process.env.FAULT_SEED ?? '1'
const ROUNDS = Number(process.env.FAULT_ROUNDS ?? 6)
const SENDERS = 4
const SEND_INTERVAL_MS = 120
/** Keeps the agents in the middle of a turn for most of the run. */
const THINKING_MS = 400
const PATIENCE = { timeout: 120_000, interval: 100 }

/** A number from 0 up to 1 that depends only on the seed and on what it is for. */
const draw = (...purpose: unknown[]) =>
  createHash('sha256').update(`${SEED} ${purpose}`).digest().readUInt32BE() / 2 ** 32

type Fleet = Awaited<ReturnType<typeof startFleet>>

/** Each does its damage to one of the two sides, and gives the repair. */
const FAULTS: Record<string, (fleet: Fleet, side: number) => Promise<() => unknown>> = {
  'SIGKILL of a hub': ({ hubs }, side) => hubs[side].kill().then(() => hubs[side].start),
  'SIGKILL of a runner': ({ runners }, side) => runners[side].kill().then(() => runners[side].start),
  'crash of PostgreSQL': ({ cluster }) => cluster.crash().then(() => cluster.start),
  'half-open link to PostgreSQL': async ({ hubs }, side) => cut(hubs[side].back),
  'half-open link to a hub': async ({ hubs }, side) => cut(hubs[side].front),
  'lost replies': async ({ hubs }) => {
    for (const { front } of hubs) front.loseReplies()
    return () => {}
  },
}

function cut(proxy: Fleet['hubs'][number]['front']) {
  proxy.cut()
  return proxy.mend
}

/** Every kind comes once before any comes again, so a short run has them all. */
function faultOf(round: number) {
  const names = Object.keys(FAULTS)
  const lap = Math.floor(round / names.length)
  const name = names.sort((a, b) => draw(lap, a) - draw(lap, b))[round % names.length]
  return { name, side: Math.floor(draw(round, 'side') * 2), lastsMs: 200 + draw(round, 'length') * 2300 }
}

/** The jobs that briefings hand over, not those that they show as context. A harness may join several into one prompt. */
function jobsIn(prompt: string): string[] {
  const sections = prompt.split('For you, @').slice(1)
  return sections.flatMap((section) => section.split('Said just before')[0].match(JOB) ?? [])
}

const timeout = 240_000 + ROUNDS * 30_000

test(`nothing is lost or doubled through ${ROUNDS} faults (seed ${SEED})`, { timeout }, async ({ skip }) => {
  skip(!postgresPrograms(), 'PostgreSQL is not installed')
  const fleet = await startFleet()
  const { cluster, runners, owner } = fleet
  const clientOf = (token: string, number: number) =>
    createClient({ url: fleet.urlsFor(number), token, silenceSeconds: 2 })
  const prompted = new Set<string>()
  const agents = await Promise.all(
    runners.map(async ({ name, repo, script }, index) => {
      script(async ({ prompt, history }) => {
        for (const { text } of history) for (const job of jobsIn(text)) prompted.add(job)
        await pause(THINKING_MS)
        return { say: `done: ${jobsIn(prompt).join(' ')}` }
      })
      const harness = index === 0 ? 'claude' : 'codex'
      return (await owner.call('agents.spawn', { name: harness, harness, on: name, cwd: repo })).name
    }),
  )
  const people = []
  for (let number = 0; number < SENDERS; number++)
    people.push(await owner.call('members.create', { name: `person${number}`, kind: 'human' }))

  const [sending, ending] = [new AbortController(), new AbortController()]
  onTestFinished(() => {
    sending.abort()
    ending.abort()
  })
  const acknowledged = new Map<string, string>()
  const senders = people.map(async ({ token }, number) => {
    const client = clientOf(token, number)
    for (let index = 0; await pause(SEND_INTERVAL_MS, sending.signal); index++) {
      const agent = agents[index % 2]
      const job = `job-${number}-${index}`
      const chance = draw(job)
      const message =
        chance < 0.04
          ? { to: `@${agent}`, text: job }
          : { to: '#team', text: chance < 0.2 ? `@${agent} ${job}` : `@person0 talk-${number}-${index}` }
      acknowledged.set((await client.persist('messages.send', message, ending.signal)).id, message.text)
    }
  })
  const { me } = await owner.call('hub.info', {})
  const readers = [{ ...me, token: owner.token }, ...people.slice(0, 2)].map(({ id, role, token }, number) => {
    const reader = { id, owner: role === 'owner', seqs: [] }
    const read = async () => {
      for await (const { seq } of clientOf(token, number).events({ after: 0, signal: ending.signal }))
        reader.seqs.push(seq)
    }
    return { ...reader, reading: read() }
  })

  for (let round = 0; round < ROUNDS; round++) {
    const { name, side, lastsMs } = faultOf(round)
    const repair = await FAULTS[name](fleet, side)
    await pause(lastsMs)
    await repair()
    const before = acknowledged.size
    await expect.poll(() => acknowledged.size, { ...PATIENCE, message: `after ${name}` }).toBeGreaterThan(before + 20)
  }
  sending.abort()
  await Promise.all(senders)

  const open = `select deliveries.id, name, state, note from deliveries join members on members.id = member_id
    where state in ('pending', 'claimed', 'seen') and kind = 'agent'`
  await expect.poll(() => query(cluster.url, open), PATIENCE).toEqual([])
  // A person's deliveries end by being read.
  for (const { token } of people) {
    const client = clientOf(token, 0)
    for (const place of ['#team', ...agents.map((agent) => `@${agent}`)]) {
      for (let after = 'm0'; after; ) after = (await client.persist('messages.list', { in: place, after })).at(-1)?.id
    }
  }
  const last = await clientOf(owner.token, 0).persist('messages.send', { to: '#team', text: 'the end' })
  const lastSeq = Number(last.id.slice(1))
  await expect.poll(() => readers.every(({ seqs }) => seqs.includes(lastSeq)), PATIENCE).toBe(true)
  ending.abort()
  await Promise.all(readers.map(({ reading }) => reading))
  for (const { seqs } of readers) seqs.length = seqs.lastIndexOf(lastSeq) + 1

  const witnessed = { acknowledged, readers, prompted, lastSeq }
  expect(await violations((text) => query(cluster.url, text), witnessed)).toEqual([])
  const answering = `select distinct author_id from messages where kind = 'answer'`
  expect(await query(cluster.url, answering)).toHaveLength(agents.length)
  await catchesPlantedFaults(cluster.url, witnessed)
  const [totals] = await query(cluster.url, `select count(*) filter (where handovers > 1) as again from deliveries`)
  console.info(`${acknowledged.size} sends, ${readers[0].seqs.length} events, ${totals.again} deliveries made again`)
})

/** Damages the record of the run in each way that the checker is there to find. */
async function catchesPlantedFaults(url: string, witnessed: Witnessed) {
  const database = new pg.Client({ connectionString: url })
  await database.connect()
  const check = (given: Witnessed) => violations(async (text) => (await database.query(text)).rows, given)
  const first = (kind: string) => `(select min(seq) from messages where kind = '${kind}')`
  const copyOf = (kind: string) => `create temporary table copy as select * from messages where seq = ${first(kind)};
    update copy set seq = -1, idempotency_key = null; insert into messages select * from copy`
  const planted = {
    'is lost': `update messages set text = '' where seq = ${first('message')}`,
    'is stored 2 times': copyOf('message'),
    'answered twice': copyOf('answer'),
    'never answered': `update messages set kind = 'notice' where kind = 'answer'`,
    'ended claimed': `update deliveries set state = 'claimed' where id = (select min(id) from deliveries)`,
    'ended held with no reason': `update deliveries set state = 'held', note = null`,
    'was due': `update events set audience = 'owners' where seq = 1`,
  }
  try {
    for (const [finding, damage] of Object.entries(planted)) {
      await database.query(`begin; ${damage}`)
      expect(await check(witnessed)).toContainEqual(expect.stringContaining(finding))
      await database.query('rollback')
    }
    expect(await check({ ...witnessed, prompted: new Set() })).toContainEqual(expect.stringContaining('never reached'))
    const [reader] = witnessed.readers
    const [a, b, ...rest] = reader.seqs
    for (const start of [[a], [a, a, b], [b, a]]) {
      const readers = [{ ...reader, seqs: [...start, ...rest] }]
      expect(await check({ ...witnessed, readers })).toEqual([expect.stringContaining('was due')])
    }
  } finally {
    await database.end()
  }
}
