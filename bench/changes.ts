import { execFileSync } from 'node:child_process'
import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { LIBRARY, USES_ONLY_WHAT_IT_HAS } from '../test/support/changes.ts'
import { writeFiles } from '../test/support/files.ts'
import { repositoryAt } from '../test/support/repository.ts'
import type { Figure } from './figures.ts'
import { onStage, type Stage } from './stage.ts'

const PING_MS = 20
const MOST_MS = 500
const MOST_MB = 300
const BATCH = 8

export async function changes(): Promise<Figure[]> {
  const hugeFile = (cwd: string) => execFileSync('sh', ['-c', 'seq 1 23500000 > data.csv'], { cwd })
  const manyFiles = (cwd: string) =>
    writeFiles(
      cwd,
      Object.fromEntries(Array.from({ length: 20_000 }, (_, at) => [`many/${at % 200}/${at}.txt`, `file ${at}\n`])),
    )
  return [
    ...(await onStage((stage) => large(stage, 'one 200 MB text file', hugeFile))),
    ...(await onStage((stage) => large(stage, '20,000 files', manyFiles))),
    await onStage((stage) => batch(stage, 'Eight good changes', -1, 2)),
    await onStage((stage) => batch(stage, 'Eight changes, the first of them bad', 0, 9)),
    await onStage((stage) => batch(stage, 'Eight changes, the seventh of them bad', 6, 9)),
  ]
}

/** The worktree of an agent that has been stopped, so that what goes back to it waits. */
async function worktreeOf({ owner, repo }: Stage, name: string, permissions: 'edits' | 'full'): Promise<string> {
  const { cwd } = await owner.call('agents.spawn', { name, harness: 'claude', cwd: repo, worktree: true, permissions })
  await owner.call('agents.stop', { name })
  return cwd
}

/** Lists the change, reads every page of its diff and lands it, while the hub is asked something every 20 ms. */
async function large(stage: Stage, what: string, write: (cwd: string) => unknown): Promise<Figure[]> {
  const { owner, hub, repo } = stage
  repositoryAt(repo, { Makefile: 'test:\n\ttrue\n' })
  write(await worktreeOf(stage, 'ann', 'edits'))
  let [slowestMs, isOver] = [0, false]
  const pinging = (async () => {
    for (; !isOver; await sleep(PING_MS)) {
      const startedAtMs = performance.now()
      await owner.call('hub.info', {})
      slowestMs = Math.max(slowestMs, performance.now() - startedAtMs)
    }
  })()
  const startedAtMs = performance.now()
  try {
    await owner.call('changes.list', {})
    for (let skip: number | null = 0; skip !== null; )
      skip = (await owner.call('changes.diff', { ref: 'ann', skip })).next
    const [change] = await owner.call('changes.land', { refs: ['ann'] })
    if (change?.state !== 'landed') throw new Error(`It did not land: ${change?.detail}`)
  } finally {
    isOver = true
    await pinging
  }
  const seconds = (performance.now() - startedAtMs) / 1000
  const peakMb = Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${hub.pid}/status`, 'utf8'))?.[1]) / 1024
  return [
    {
      measure: `The hub's slowest answer while a change of ${what} is listed, shown and landed`,
      result: `${slowestMs.toFixed(0)} ms (all of it takes ${seconds.toFixed(0)} s)`,
      target: 'at most 0.5 s',
      met: slowestMs <= MOST_MS,
    },
    {
      measure: "The same: the hub's peak memory",
      result: `${peakMb.toFixed(0)} MB`,
      target: `under ${MOST_MB} MB`,
      met: peakMb < MOST_MB,
    },
  ]
}

/** The check counts its runs in a file, which takes permissions with no sandbox. */
async function batch(stage: Stage, measure: string, bad: number, most: number): Promise<Figure> {
  const counter = join(stage.directory, 'runs')
  repositoryAt(stage.repo, {
    ...LIBRARY,
    'check.sh': USES_ONLY_WHAT_IT_HAS,
    Makefile: `test:\n\techo >> ${counter}; sh check.sh\n`,
  })
  const refs = Array.from({ length: BATCH }, (_, at) => `worker${at}`)
  for (const [at, name] of refs.entries())
    writeFiles(await worktreeOf(stage, name, 'full'), { [`uses/${name}`]: at === bad ? 'nothing\n' : 'total\n' })
  const landed = (await stage.owner.call('changes.land', { refs })).filter(({ state }) => state === 'landed').length
  const runs = existsSync(counter) ? readFileSync(counter, 'utf8').length : 0
  return {
    measure: `${measure}: runs of the checks`,
    result: `${runs}, and ${landed} landed`,
    target: `at most ${most}`,
    met: runs <= most && landed === BATCH - (bad < 0 ? 0 : 1),
  }
}
