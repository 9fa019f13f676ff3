import { execFileSync } from 'node:child_process'
import { setTimeout as sleep } from 'node:timers/promises'
import { MAIN } from '../test/support/command.ts'
import { type Figure, timeRatio } from './figures.ts'
import { onStage, type Stage } from './stage.ts'

const IDLE_SECONDS = 15
const MEMORY_TARGET_MB = 150
const COMMAND_SAMPLES = 40

export function residentMegabytes(pid: number): number {
  return (Number(execFileSync('ps', ['-o', 'rss=', '-p', String(pid)])) * 1024) / 1e6
}

export function footprint(): Promise<Figure[]> {
  return onStage(async (stage) => [await idleMemory(stage), commandTime(stage)])
}

async function idleMemory({ owner, hub, repo, script }: Stage): Promise<Figure> {
  script(({ results }) => (results.length > 0 ? { say: 'ok' } : { hub: 'inbox', input: {} }))
  for (const harness of ['claude', 'codex'] as const) {
    await owner.call('agents.spawn', { name: harness, harness, cwd: repo })
    const { id } = await owner.call('messages.send', { to: `@${harness}`, text: 'Look at your inbox.' })
    await owner.call('messages.wait', { id })
  }
  await sleep(IDLE_SECONDS * 1000)
  const megabytes = residentMegabytes(hub.pid)
  return {
    measure: 'Hub and runner, idle with two agents',
    result: `${megabytes.toFixed(0)} MB resident`,
    target: `at most ${MEMORY_TARGET_MB} MB`,
    met: megabytes <= MEMORY_TARGET_MB,
  }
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
