import { execFileSync } from 'node:child_process'
import { setTimeout as sleep } from 'node:timers/promises'
import { type Figure, median } from './figures.ts'
import { residentMegabytes } from './footprint.ts'
import { onStage, type Stage } from './stage.ts'

const AGENTS = Number(process.env.BENCH_PARKED_AGENTS ?? 100)
const TARGET_MB = 20
const WAKES = 5
/** Long enough for several heartbeats, each of which looks at every agent, and for the heap to be collected. */
const SETTLE_SECONDS = 45
const PARK_MINUTES = 0.005
const HARNESSES = ['claude', 'codex'] as const

export function parked(): Promise<Figure[]> {
  return onStage(async (stage) => {
    // The first two load all the code that agents need, so that the rest add only what is theirs.
    for (const harness of HARNESSES) await addParked(stage, harness, harness)
    const before = await settled(stage)
    for (let index = 0; index < AGENTS; index++)
      await addParked(stage, `agent${index}`, HARNESSES[index % 2] ?? 'claude')
    const after = await settled(stage)

    const megabytes = after.megabytes - before.megabytes
    const processes = after.processes - before.processes
    const figures: Figure[] = [
      {
        measure: `${AGENTS} parked agents, each after one turn`,
        result: `add ${megabytes.toFixed(1)} MB (to ${before.megabytes.toFixed(0)} MB) and ${processes} processes`,
        target: `at most ${TARGET_MB} MB and no process`,
        met: megabytes <= TARGET_MB && processes === 0,
      },
    ]
    for (const harness of HARNESSES) {
      const times: number[] = []
      for (let sample = 0; sample < WAKES; sample++) times.push(await wakeMs(stage, harness))
      figures.push({ measure: `Send to model request, parked ${harness}`, result: `${median(times).toFixed(0)} ms` })
    }
    return figures
  })
}

async function addParked(stage: Stage, name: string, harness: (typeof HARNESSES)[number]): Promise<void> {
  await stage.owner.call('agents.spawn', { name, harness, cwd: stage.repo, parkMinutes: PARK_MINUTES })
  const { id } = await stage.owner.call('messages.send', { to: `@${name}`, text: 'Hello.' })
  await stage.owner.call('messages.wait', { id })
}

async function allParked({ owner }: Stage): Promise<void> {
  for (let tries = 0; tries < 600; tries++) {
    if ((await owner.call('agents.list', {})).every(({ status }) => status === 'parked')) return
    await sleep(100)
  }
  throw new Error('Not every agent was parked within a minute.')
}

async function settled(stage: Stage): Promise<{ megabytes: number; processes: number }> {
  await allParked(stage)
  await sleep(SETTLE_SECONDS * 1000)
  const parents = String(execFileSync('ps', ['-A', '-o', 'ppid='])).split('\n')
  const processes = parents.filter((parent) => Number(parent) === stage.hub.pid).length
  return { megabytes: residentMegabytes(stage.hub.pid), processes }
}

async function wakeMs(stage: Stage, name: string): Promise<number> {
  await allParked(stage)
  const index = stage.requests.length
  const startedAt = performance.now()
  const { id } = await stage.owner.call('messages.send', { to: `@${name}`, text: 'Wake up.' })
  await stage.owner.call('messages.wait', { id })
  return (stage.requests[index]?.atMs ?? Number.NaN) - startedAt
}
