import { execFileSync } from 'node:child_process'
import { setTimeout as sleep } from 'node:timers/promises'
import { MAIN } from '../test/support/command.ts'
import { type Figure, median, timeRatio } from './figures.ts'
import { firstRelease } from './release.ts'
import { onStage, type Stage } from './stage.ts'

const IDLE_SECONDS = 15
const MEMORY_ROUNDS = 3
const COMMAND_SAMPLES = 40

export function residentMegabytes(pid: number): number {
  return (Number(execFileSync('ps', ['-o', 'rss=', '-p', String(pid)])) * 1024) / 1e6
}

export async function footprint(): Promise<Figure[]> {
  const released = firstRelease()
  const [ours, theirs]: [number[], number[]] = [[], []]
  while (ours.length < MEMORY_ROUNDS) {
    ours.push(await onStage(idleMegabytes))
    theirs.push(await onStage(idleMegabytes, [], [released]))
  }
  const [now, before] = [median(ours), median(theirs)]
  const memory = {
    measure: 'Memory of the hub and runner, idle with two agents, against 0.1.0',
    result: `${(now / before).toFixed(2)}x (${now.toFixed(0)} MB against ${before.toFixed(0)} MB)`,
    target: 'at most 1x',
    met: now <= before,
  }
  return [memory, await onStage(async (stage) => commandTime(stage))]
}

async function idleMegabytes({ owner, hub, repo, script }: Stage): Promise<number> {
  script(({ results }) => (results.length > 0 ? { say: 'ok' } : { hub: 'inbox', input: {} }))
  for (const harness of ['claude', 'codex'] as const) {
    await owner.call('agents.spawn', { name: harness, harness, cwd: repo })
    const { id } = await owner.call('messages.send', { to: `@${harness}`, text: 'Look at your inbox.' })
    await owner.call('messages.wait', { id })
  }
  await sleep(IDLE_SECONDS * 1000)
  return residentMegabytes(hub.pid)
}

function commandTime({ env, repo }: Stage): Figure {
  const time = (...args: string[]): number => {
    const startedAt = performance.now()
    execFileSync(process.execPath, args, { env, cwd: repo })
    return performance.now() - startedAt
  }
  const pairs = Array.from({ length: COMMAND_SAMPLES }, () => ({
    send: time(MAIN, 'send', '#team', 'hello'),
    bare: time('-e', '0'),
  }))
  return timeRatio(
    '`bullpen send`, against `node -e 0`',
    pairs.map(({ send }) => send),
    pairs.map(({ bare }) => bare),
    4,
  )
}
