import { mkdtempSync, readFileSync, realpathSync, rmSync } from 'node:fs'
import { connect, type Socket } from 'node:net'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { type Client, createClient } from '../src/client/index.ts'
import { MAIN, startProgram } from '../test/support/command.ts'
import { type Database, onEachDatabase } from './databases.ts'
import { type Figure, median } from './figures.ts'
import { firstRelease } from './release.ts'

const MEMBERS = 1000
const SENDERS = 32
const ROUNDS = 3
const WARM_UP_SECONDS = 2
const LOAD_SECONDS = 4
const CATCH_UP_SECONDS = 60

interface Speed {
  perSecond: number
  p99Ms: number
}

export function crowd(): Promise<Figure[]> {
  const released = firstRelease()
  return onEachDatabase((database) =>
    withTeam(MAIN, database, (ours) => withTeam(released, database, (theirs) => compare(database.name, ours, theirs))),
  )
}

async function compare(database: string, ours: Team, released: Team): Promise<Figure[]> {
  const toChannel = () => '#team'
  const toPartner = (sender: number) => `@m${SENDERS + sender}`
  const rounds: Speed[][] = []
  while (rounds.length < ROUNDS) {
    rounds.push([
      await load(ours, toPartner),
      await withCrowd(ours, () => load(ours, toPartner)),
      await withCrowd(ours, () => load(ours, toChannel)),
      await withCrowd(released, () => load(released, toChannel)),
    ])
  }
  const [alone, watched, channel, before] = rounds[0].map((_, at) => ({
    perSecond: median(rounds.map((round) => round[at].perSecond)),
    p99Ms: median(rounds.map((round) => round[at].p99Ms)),
  }))
  const ratio = (key: keyof Speed, one: Speed, other: Speed, unit = '') =>
    `${(one[key] / other[key]).toFixed(2)}x (${one[key].toFixed(0)}${unit} against ${other[key].toFixed(0)}${unit})`
  return [
    {
      measure: `${database}: DMs a second with 1,000 bystanders connected, against none`,
      result: ratio('perSecond', watched, alone),
      target: 'at least 0.8x',
      met: watched.perSecond >= 0.8 * alone.perSecond,
    },
    {
      measure: `${database}: sends a second to a channel that 1,000 follow, against 0.1.0`,
      result: ratio('perSecond', channel, before),
      target: 'at least 3x',
      met: channel.perSecond >= 3 * before.perSecond,
    },
    {
      measure: 'The same: p99',
      result: ratio('p99Ms', channel, before, ' ms'),
      target: 'at most 0.5x',
      met: channel.p99Ms <= 0.5 * before.p99Ms,
    },
  ]
}

interface Team {
  url: string
  owner: Client
  senders: Client[]
  /** The credentials of those who neither send nor get a DM. */
  bystanders: string[]
}

async function withTeam<T>(main: string, database: Database, use: (team: Team) => Promise<T>): Promise<T> {
  const home = realpathSync(mkdtempSync(join(tmpdir(), 'bullpen-bench-')))
  const env = { PATH: process.env.PATH, HOME: home, BULLPEN_HOME: home, BULLPEN_DATABASE_URL: await database.newUrl() }
  const hub = await startProgram([process.execPath, main, 'serve', '--port=0', '--irc-port=0', '--no-runner'], { env })
  try {
    const { url } = hub
    const owner = createClient({ url, token: readFileSync(join(home, 'credentials', 'owner'), 'utf8').trim() })
    const tokens: string[] = []
    while (tokens.length < 2 * SENDERS + MEMBERS)
      tokens.push((await owner.call('members.create', { name: `m${tokens.length}` })).token)
    const senders = tokens.slice(0, SENDERS).map((token) => createClient({ url, token }))
    return await use({ url, owner, senders, bystanders: tokens.slice(2 * SENDERS) })
  } finally {
    await hub.stop()
    rmSync(home, { recursive: true, force: true, maxRetries: 5 })
  }
}

/** Measures while every bystander follows the event stream, and fails unless they all keep up to the end. */
async function withCrowd<T>({ url, owner, bystanders }: Team, measure: () => Promise<T>): Promise<T> {
  const listeners = await Promise.all(bystanders.map((token) => listen(url, token)))
  try {
    const result = await measure()
    await allHear(listeners, await owner.call('messages.send', { to: '#team', text: 'the end' }))
    return result
  } finally {
    for (const { stream } of listeners) stream.destroy()
  }
}

/** Each sender sends its next message as soon as the last is on disk. */
async function load({ senders }: Team, to: (sender: number) => string): Promise<Speed> {
  const times: number[] = []
  const startsAt = performance.now() + WARM_UP_SECONDS * 1000
  await Promise.all(
    senders.map(async (client, sender) => {
      while (performance.now() < startsAt + LOAD_SECONDS * 1000) {
        const sentAt = performance.now()
        await client.call('messages.send', { to: to(sender), text: 'The build is green again; merging now.' })
        if (sentAt >= startsAt) times.push(performance.now() - sentAt)
      }
    }),
  )
  const perSecond = (times.length * 1000) / (performance.now() - startsAt)
  return { perSecond, p99Ms: times.toSorted((a, b) => a - b)[Math.ceil(times.length * 0.99) - 1] }
}

const received = Buffer.alloc(1 << 20)

/** Keeps only the end of its stream. Parsing it all, or even its HTTP, would measure this process rather than the hub. */
function listen(url: string, token: string): Promise<{ stream: Socket; tail: string }> {
  const { host, hostname, port } = new URL(url)
  return new Promise((resolve, reject) => {
    const callback = (bytes: number) => {
      const isFirst = listener.tail === ''
      listener.tail = listener.tail.slice(-1000) + received.toString('latin1', Math.max(0, bytes - 1000), bytes)
      if (isFirst && listener.tail.startsWith('HTTP/1.1 200')) resolve(listener)
      else if (isFirst) reject(new Error(`An event stream was refused: ${listener.tail}`))
      return true
    }
    const stream = connect({ host: hostname, port: Number(port), onread: { buffer: received, callback } })
    const listener = { stream, tail: '' }
    stream
      .on('error', reject)
      .write(`GET /v1/events HTTP/1.1\r\nhost: ${host}\r\nauthorization: Bearer ${token}\r\n\r\n`)
  })
}

async function allHear(listeners: { tail: string }[], { id }: { id: string }): Promise<void> {
  const deadline = performance.now() + CATCH_UP_SECONDS * 1000
  while (!listeners.every(({ tail }) => tail.includes(`"id":"${id}"`))) {
    if (performance.now() > deadline) throw new Error('Some members did not get the last message.')
    await sleep(20)
  }
}
