import { setTimeout as sleep } from 'node:timers/promises'
import type { HarnessName } from '../src/protocol/core/fields.ts'
import { driveDirectly } from './direct.ts'
import { type Figure, timeRatio } from './figures.ts'
import { onStage, type Stage } from './stage.ts'

const SAMPLES = 200
const WARM_UP = 5
const COLD_SAMPLES = 9
/** Lets the work that follows one turn finish before the next is timed. */
const SETTLE_MS = 40

export async function wake(): Promise<Figure[]> {
  const figures: Figure[] = []
  for (const harness of ['claude', 'codex'] as const)
    figures.push(...(await onStage((stage) => measure(harness, stage))))
  return figures
}

async function measure(harness: HarnessName, stage: Stage): Promise<Figure[]> {
  const { owner, requests } = stage
  let prompt = ''

  async function timeToRequest(act: () => Promise<unknown>): Promise<number> {
    await sleep(SETTLE_MS)
    requests.length = 0
    const startedAt = performance.now()
    await act()
    const [request] = requests
    if (!request) throw new Error('The turn made no model request')
    prompt = request.prompt
    return request.atMs - startedAt
  }

  async function mention(): Promise<void> {
    const { id } = await owner.call('messages.send', { to: '#app', text: '@bob are you there?' })
    await owner.call('messages.wait', { id })
  }

  await owner.call('agents.spawn', { name: 'bob', harness, cwd: stage.repo })
  const direct = await driveDirectly(harness, stage)
  const [viaHub, directly, cold]: [number[], number[], number[]] = [[], [], []]
  for (let sample = 0; sample < WARM_UP + SAMPLES; sample++) {
    viaHub.push(await timeToRequest(mention))
    // The same text, so that the two histories grow alike.
    directly.push(await timeToRequest(() => direct.turn(prompt)))
  }
  await direct.close()

  for (let sample = 0; sample < COLD_SAMPLES; sample++) {
    const startAndAsk = async (): Promise<void> => {
      const fresh = await driveDirectly(harness, stage)
      await fresh.turn(prompt)
      await fresh.close()
    }
    cold.push(await timeToRequest(startAndAsk))
  }
  const warm = viaHub.slice(WARM_UP)
  return [
    timeRatio(
      `Send to model request, warm ${harness}, against driving it directly`,
      warm,
      directly.slice(WARM_UP),
      1.3,
    ),
    timeRatio(`The same, against a cold start of ${harness}`, warm, cold),
  ]
}
