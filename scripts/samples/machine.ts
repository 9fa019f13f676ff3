// The made-up machine that samples are written on and opened on: a real hub and runner, with a puppet for a harness.
import { Client } from '../../src/client/client.ts'
import { cueIn } from '../../src/demo/story-cues.ts'
import { inProcessTransport } from '../../src/gateways/in-process.ts'
import { Hub } from '../../src/hub/core/hub.ts'
import { FEATURES } from '../../src/hub/features.ts'
import { pause } from '../../src/lib/signals.ts'
import { Settings } from '../../src/protocol/settings.ts'
import { memberOf, quiet } from '../../test/support/hub.ts'
import { type PuppetTurn, puppetRunner } from '../../test/support/puppet.ts'
import { decision, handoff } from '../../test/support/repository.ts'
import { openAt } from '../../test/support/stores.ts'

/** The directory that samples are written in. It is the only path in them, and the same on every machine. */
export const ROOT = '/tmp/bullpen-sample'
const NOW = Date.parse('2027-01-04T09:00:00Z')
const PATIENCE_MS = 120_000

/** A hub on a SQLite file or a PostgreSQL URL, whose clock stands still unless it is set. */
export async function openHub(place: string) {
  const settings = Settings.parse({ port: 0, dayZone: 'UTC', keepAwake: false })
  const clock = { nowMs: NOW }
  const store = await openAt(place, { now: () => clock.nowMs })
  const hub = await Hub.open({ store, settings, features: FEATURES, log: quiet })
  return {
    hub,
    settings,
    clock,
    as: (token: string) => memberOf(new Client(inProcessTransport(hub, token)), token),
    close: () => hub.close().then(() => store.close()),
  }
}

export type SampleHub = Awaited<ReturnType<typeof openHub>>
export type Member = ReturnType<SampleHub['as']>

export function startRunner({ hub, settings }: SampleHub, directory: string) {
  const env = { BULLPEN_LOCAL_POLL_SECONDS: '0.5' }
  return puppetRunner({ hub, settings, directory, env, play })
}

/** A run's worker mends the file only once a person has told it how. */
function play({ agent, prompt, write }: PuppetTurn) {
  const step = cueIn(prompt)?.step
  if (step === 'propose') return { summary: 'In order.', issues: [{ number: 1 }, { number: 2, dependsOn: [1] }] }
  if (step === 'implement') write({ [`${agent}.txt`]: 'Done.\n' })
  if (step) return { summary: 'As the issue asks.', approved: true, done: true }
  if (agent.includes('supervisor')) return decision('complete', { memoryAction: 'consolidate' })
  if (!agent.endsWith('-worker')) return 'I hear you.'
  if (prompt.includes('Write the word good')) write({ 'state.txt': 'good\n' })
  return handoff()
}

export async function until<T>(what: string, look: () => Promise<T>): Promise<T> {
  for (const end = Date.now() + PATIENCE_MS; Date.now() < end; await pause(25)) {
    const found = await look()
    if (found) return found
  }
  throw new Error(`Gave up waiting for ${what}.`)
}

export function awaitRequest({ call }: Member, judgement: 'plan' | 'merge') {
  return until(`the request for a ${judgement}`, async () =>
    (await call('approvals.list', {})).find((approval) => approval.judgement === judgement),
  )
}
