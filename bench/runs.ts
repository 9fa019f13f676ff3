import { execFile } from 'node:child_process'
import { mkdtempSync, realpathSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { promisify } from 'node:util'
import { Client } from '../src/client/client.ts'
import { inProcessTransport } from '../src/gateways/in-process.ts'
import { Hub } from '../src/hub/core/hub.ts'
import { FEATURES } from '../src/hub/features.ts'
import { Settings } from '../src/protocol/settings.ts'
import { openStore } from '../src/store/open.ts'
import { type PuppetTurn, puppetRunner } from '../test/support/puppet.ts'
import { decision, handoff, repositoryAt } from '../test/support/repository.ts'
import { type Figure, median } from './figures.ts'

const FILES = 20_000
const TURNS = 16
/** The first turns start the agents and warm the code. */
const WARM_UP = 3
const ALLOWANCE_MS = 100

/**
 * The time from one worker turn's start to the next, less the check's. Both agents are functions that answer at once,
 * so the rest is all ours: snapshots, the diff, briefings, deliveries and checkpoints on the real store.
 */
export async function runs(): Promise<Figure[]> {
  const directory = realpathSync(mkdtempSync(join(tmpdir(), 'bullpen-bench-')))
  const settings = Settings.parse({})
  const store = await openStore(join(directory, 'bullpen.db'), settings)
  const hub = await Hub.open({
    store,
    settings,
    features: FEATURES,
    log: { info() {}, warn() {}, error: console.error },
  })
  try {
    const { turnMs, statusMs } = await measure(hub, settings, directory)
    const limitMs = 3 * statusMs + ALLOWANCE_MS
    return [
      {
        measure: "A run's own time per turn, in a repository of 20,000 files",
        result: `${turnMs.toFixed(0)} ms (\`git status\` takes ${statusMs.toFixed(0)} ms)`,
        target: `at most 3x plus ${ALLOWANCE_MS} ms, here ${limitMs.toFixed(0)} ms`,
        met: turnMs <= limitMs,
      },
    ]
  } finally {
    await hub.close()
    await store.close()
    rmSync(directory, { recursive: true, force: true })
  }
}

async function measure(hub: Hub, settings: Settings, directory: string) {
  const files = Array.from({ length: FILES }, (_, n) => [`src/${n % 40}/${n % 1000}/file${n}.txt`, `File ${n}\n`])
  const repo = repositoryAt(join(directory, 'app'), Object.fromEntries(files))
  // Git reads again every file that is as new as its index.
  await sleep(1100)
  repo.git('status')

  const statuses: number[] = []
  const turns: { startedAt: number; answeredAt: number; checkMs: number }[] = []
  const play = async ({ agent, write }: PuppetTurn) => {
    if (agent.includes('supervisor')) return decision('continue')
    const startedAt = performance.now()
    await promisify(execFile)('git', ['--no-optional-locks', 'status'], { cwd: repo.root })
    statuses.push(performance.now() - startedAt)
    write({ [`src/0/0/file${turns.length * 1000}.txt`]: 'Changed\n', [`new${turns.length}.txt`]: 'New\n' })
    turns.push({ startedAt, answeredAt: performance.now(), checkMs: 0 })
    return handoff({ completionClaim: false })
  }
  const around = (
    name: string,
    input: { state?: { evidence?: { checks: { durationMs: number }[] } } },
    call: () => unknown,
  ) => {
    const turn = turns.at(-1)
    const check = name === 'workflows.checkpoint' ? input.state?.evidence?.checks[0] : undefined
    if (turn && check) turn.checkMs = check.durationMs
    return call()
  }
  const runner = await puppetRunner({ hub, settings, directory, play, around })
  try {
    const token = await hub.localCredential({ role: 'owner', name: 'alice', token: undefined })
    const owner = new Client(inProcessTransport(hub, token))
    const { id } = await owner.call('runs.start', {
      goal: 'Keep going',
      cwd: repo.root,
      checks: ['true'],
      maxTurns: TURNS,
    })
    while ((await owner.call('runs.get', { id })).active) await sleep(1000)
  } finally {
    await runner.stop()
  }
  const own = turns
    .slice(WARM_UP, -1)
    .map((turn, at) => (turns[WARM_UP + at + 1]?.startedAt ?? Number.NaN) - turn.answeredAt - turn.checkMs)
  return { turnMs: median(own), statusMs: median(statuses) }
}
