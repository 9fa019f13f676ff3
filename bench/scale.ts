// SCALE=0.1 runs it at a tenth of the size.
import { mkdtempSync, realpathSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { type Client, createClient } from '../src/client/index.ts'
import { homePaths, prepareHome } from '../src/config/home.ts'
import { MAIN, startProgram } from '../test/support/command.ts'
import { type Database, onEachDatabase } from './databases.ts'
import { type Figure, timeRatio } from './figures.ts'
import { fill, OPEN_DELIVERIES, RARE_MESSAGES, RARE_WORD } from './fill.ts'
import { residentMegabytes } from './footprint.ts'

const SCALE = Number(process.env.SCALE ?? 1)
const SIZES = [1_000_000, 100_000].map((size) => Math.round(size * SCALE))

const START_SAMPLES = 5
const WARM_UP_SAMPLES = 20
const SAMPLES = 150
const MEMORY_TARGET = 1.2

/** What is timed, how many items it must give, and how much slower it may be in the larger store. */
const CALLS: { what: string; call(client: Client): Promise<unknown[]>; items: number; atMost: number }[] = [
  {
    what: 'send',
    call: async (client) => (await client.call('messages.send', { to: '#team', text: '@alice done' })).deliveries,
    items: 1,
    atMost: 1.5,
  },
  {
    what: 'read',
    call: (client) => client.call('messages.list', { in: '#alerts', limit: 50 }),
    items: 50,
    atMost: 1.5,
  },
  { what: 'inbox', call: (client) => client.call('inbox.list', {}), items: OPEN_DELIVERIES, atMost: 1.5 },
  {
    what: 'selective search',
    call: (client) => client.call('messages.search', { query: `build ${RARE_WORD}`, limit: 50 }),
    items: RARE_MESSAGES,
    atMost: 3,
  },
]

export function scale(): Promise<Figure[]> {
  return onEachDatabase(onDatabase)
}

async function onDatabase({ name, newUrl }: Database): Promise<Figure[]> {
  const directory = realpathSync(mkdtempSync(join(tmpdir(), 'bullpen-bench-')))
  const teams: Team[] = []
  try {
    for (const size of SIZES) teams.push(await teamOf(join(directory, `${size}`), await newUrl(), size))
    return await growth(name, teams)
  } finally {
    for (const { hub } of teams) await hub?.stop()
    rmSync(directory, { recursive: true, force: true, maxRetries: 5 })
  }
}

async function teamOf(root: string, databaseUrl: string | undefined, size: number) {
  const env = {
    PATH: process.env.PATH,
    HOME: root,
    BULLPEN_HOME: root,
    BULLPEN_IRC_PORT: '0',
    BULLPEN_DATABASE_URL: databaseUrl,
  }
  const home = homePaths(env)
  prepareHome(home)
  const token = await fill(home.store, databaseUrl, size)
  const start = () => startProgram([process.execPath, MAIN, 'serve', '--port=0', '--no-runner'], { env })
  return { home, token, start, hub: undefined as Awaited<ReturnType<typeof start>> }
}

type Team = Awaited<ReturnType<typeof teamOf>>

/** Takes the samples of the two stores in turn, so that whatever else the machine does falls on both alike. */
async function inTurn(teams: Team[], samples: number, timed: (team: Team) => Promise<number>) {
  const times = teams.map((): number[] => [])
  for (let sample = 0; sample < samples; sample++) {
    for (const [index, team] of teams.entries()) times[index].push(await timed(team))
  }
  return times as [number[], number[]]
}

async function growth(database: string, teams: Team[]): Promise<Figure[]> {
  const [large, small] = SIZES.map((size) => size.toLocaleString('en'))
  const title = (what: string) => `${database}: ${what} at ${large} messages, against ${small}`
  const starts = await inTurn(teams, START_SAMPLES, async (team) => {
    await team.hub?.stop()
    const startedAt = performance.now()
    team.hub = await team.start()
    return performance.now() - startedAt
  })
  const figures = [timeRatio(title('start-up'), ...starts, 1.5)]

  for (const { what, call, items, atMost } of CALLS) {
    const timed = async ({ hub, token }: Team) => {
      const startedAt = performance.now()
      const { length } = await call(createClient({ url: hub.url, token }))
      if (length !== items) throw new Error(`${title(what)} gave ${length} items, not ${items}.`)
      return performance.now() - startedAt
    }
    await inTurn(teams, WARM_UP_SAMPLES, timed)
    figures.push(timeRatio(title(what), ...(await inTurn(teams, SAMPLES, timed)), atMost))
  }

  const [ours, theirs] = teams.map(({ hub }) => residentMegabytes(hub.pid))
  const memory = {
    measure: title("the hub's memory"),
    result: `${(ours / theirs).toFixed(2)}x (${ours.toFixed(0)} MB against ${theirs.toFixed(0)} MB)`,
    target: `at most ${MEMORY_TARGET}x`,
    met: ours / theirs <= MEMORY_TARGET,
  }
  return [...figures, memory]
}
