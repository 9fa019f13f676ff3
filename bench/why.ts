import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { Hub } from '../src/hub/core/hub.ts'
import { FEATURES } from '../src/hub/features.ts'
import { Settings } from '../src/protocol/settings.ts'
import { openStore } from '../src/store/open.ts'
import { type Figure, timeRatio } from './figures.ts'

const SIZES = [10_000, 1000]
const DEPTH = 2
const LINEAGES_AT_ONCE = 250
const WARM_UP_SAMPLES = 30
const SAMPLES = 200
const AT_MOST = 3

/** Each finds as many decisions in either store, so that only the size of the history differs. */
const QUERIES = [
  { what: 'a rare word', query: 'why does the service use engine77?', finds: DEPTH },
  { what: 'words that every decision has', query: 'service storage', finds: 10 * DEPTH },
  { what: 'two words that many have', query: 'colour3 shape4', finds: 10 * DEPTH },
  { what: 'a tag', query: 'area7', finds: 10 * DEPTH },
  { what: 'a path', query: 'src/area17/part77.ts', finds: DEPTH },
]

/** Calls the hub in this process: over HTTP or from the command, fixed costs would hide any growth. */
export async function why(): Promise<Figure[]> {
  const directory = mkdtempSync(join(tmpdir(), 'bullpen-bench-'))
  const teams: Awaited<ReturnType<typeof teamWith>>[] = []
  try {
    for (const size of SIZES) teams.push(await teamWith(join(directory, `${size}.db`), size))
    const figures: Figure[] = []
    for (const { what, query, finds } of QUERIES) {
      const times = teams.map((): number[] => [])
      for (let sample = -WARM_UP_SAMPLES; sample < SAMPLES; sample++) {
        for (const [index, { call }] of teams.entries()) {
          const startedAt = performance.now()
          const found = await call('decisions.why', { query })
          if (sample >= 0) times[index].push(performance.now() - startedAt)
          if (found.length !== finds) throw new Error(`"${query}" found ${found.length} decisions, not ${finds}.`)
        }
      }
      figures.push(timeRatio(`\`why\` by ${what}: 10,000 decisions against 1,000`, times[0], times[1], AT_MOST))
    }
    return figures
  } finally {
    for (const team of teams) await team.close()
    rmSync(directory, { recursive: true })
  }
}

async function teamWith(path: string, decisions: number) {
  const settings = Settings.parse({})
  const store = await openStore(path, settings)
  const hub = await Hub.open({ store, settings, features: FEATURES, log: console })
  const owner = await hub.authenticate(await hub.localCredential({ role: 'owner', name: 'alice', token: undefined }))
  const call: (name, input) => ReturnType<Hub['call']> = (name, input) => hub.call(owner, name, input)

  async function addLineage(n: number): Promise<void> {
    const area = `area${n % 20}`
    const text = `The service keeps its storage in engine${n}, colour${n % 5} and shape${n % 7}`
    const topic = { title: `Storage of part${n}`, tags: [area], artifacts: [`src/${area}/part${n}.ts`] }
    let sent = await call('messages.send', { to: '#team', text, ...topic })
    for (let depth = 1; depth <= DEPTH; depth++) {
      await call('threads.decide', { message: sent.id })
      if (depth < DEPTH) sent = await call('threads.split', { thread: sent.threadId, text: `${text}, revised` })
    }
  }
  for (let first = 0; first < decisions / DEPTH; first += LINEAGES_AT_ONCE) {
    await Promise.all(Array.from({ length: LINEAGES_AT_ONCE }, (_, index) => addLineage(first + index)))
  }
  // A search waits for the index of messages, which would otherwise be catching up during the measurement.
  await call('messages.search', { query: 'engine1' })
  return { call, close: () => hub.close().then(() => store.close()) }
}
