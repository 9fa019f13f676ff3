// SOAK_MINUTES sets its length. SOAK_TRACE=1 prints each sample.

import { execFileSync } from 'node:child_process'
import { randomUUID } from 'node:crypto'
import { readdirSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { processTable, withDescendants } from '../src/workspace/exec/process-table.ts'
import { decision, handoff, repositoryAt } from '../test/support/repository.ts'
import { type Figure, median } from './figures.ts'
import { residentMegabytes } from './footprint.ts'
import { onStage, type Stage } from './stage.ts'

const MINUTES = Number(process.env.SOAK_MINUTES ?? 30)
const AGENTS = 50
const WITH_WORKTREES = 10
const SAMPLE_SECONDS = 10
/** How much the last third may exceed the middle one. */
const LEVEL = 1.1
/** The record, the logs, and what agents were told and have learnt. Each expires as docs/maintenance.md says, or never. */
const MEANT_TO_GROW = ['store', 'logs', 'sessions', 'agents']
const NOISE_KB = 256

const nameOf = (number: number) => `agent${number}`

export async function soak(): Promise<Figure[]> {
  if (process.platform !== 'linux') return [{ measure: 'Soak', result: 'skipped: it needs Linux' }]
  return onStage(measure)
}

async function measure(stage: Stage): Promise<Figure[]> {
  await assemble(stage)
  const endsAt = performance.now() + MINUTES * 60_000
  const samples: Sample[] = []
  const failures: string[] = []
  async function every(seconds: number, act: (round: number) => Promise<unknown>): Promise<number> {
    let round = 0
    for (; performance.now() < endsAt; round++) {
      const failed = (error: Error) => failures.push(error.message)
      await Promise.all([act(round).catch(failed), sleep(seconds * 1000)])
    }
    return round
  }
  const [mentions, landings, runs] = await Promise.all([
    every(3, (round) => ask(stage, WITH_WORKTREES + (round % (AGENTS - WITH_WORKTREES)), 'Look at your inbox.')),
    every(30, (round) => landAnEdit(stage, round)),
    every(90, (round) => landARun(stage, round)),
    every(SAMPLE_SECONDS, async () => samples.push(await sample(stage))),
  ])
  for (const failure of failures) console.error(failure)

  const third = Math.floor(samples.length / 3)
  const [middle, last] = [samples.slice(third, -third), samples.slice(-third)]
  const level = (measure: string, key: 'megabytes' | 'descriptors' | 'processes'): Figure => {
    const [before, after] = [middle, last].map((some) => median(some.map((one) => one[key])))
    return {
      measure,
      result: `${(after / before).toFixed(2)}x (${after.toFixed(0)} against ${before.toFixed(0)})`,
      target: `at most ${LEVEL}x`,
      met: after <= LEVEL * before,
    }
  }
  return [
    {
      measure: `Soak of ${AGENTS} agents for ${MINUTES} minutes: failures`,
      result: `${failures.length} in ${mentions} mentions, ${landings} landings and ${runs} runs`,
      target: 'none',
      met: failures.length === 0,
    },
    level("The same: the hub's memory in MB, last third against middle", 'megabytes'),
    level('The same: its descriptors', 'descriptors'),
    level('The same: processes', 'processes'),
    growth(middle, last),
  ]
}

async function assemble({ owner, repo, script, requests }: Stage): Promise<void> {
  repositoryAt(repo, { Makefile: 'test:\n\ttrue\n' })
  const writers = Array.from({ length: WITH_WORKTREES }, (_, number) => nameOf(number))
  // Each rewrites one file, since every worktree would grow with a project that did.
  script(({ agent, results }) => {
    requests.length = 0
    const writes = writers.includes(agent) || agent?.includes('worker')
    if (agent?.includes('supervisor')) return { json: decision('complete') }
    if (results.length === 0)
      return writes
        ? { shell: `echo ${randomUUID()} > ${writers.includes(agent) ? agent : 'runs'}.txt` }
        : { hub: 'inbox', input: {} }
    return agent?.includes('worker') ? { json: handoff() } : { say: 'Done.' }
  })
  for (let number = 0; number < AGENTS; number++) {
    const harness = number % 2 ? 'codex' : 'claude'
    await owner.call('agents.spawn', { name: nameOf(number), harness, cwd: repo, worktree: number < WITH_WORKTREES })
  }
}

async function ask({ owner }: Stage, number: number, text: string): Promise<void> {
  const { id } = await owner.call('messages.send', { to: '#app', text: `@${nameOf(number)} ${text}` })
  const { answer } = await owner.call('messages.wait', { id, seconds: 300 })
  if (answer?.text !== 'Done.') throw new Error(`${nameOf(number)} answered: ${answer?.text}`)
}

async function land({ owner }: Stage, ref: string): Promise<void> {
  await owner.call('changes.diff', { ref })
  const [change] = await owner.call('changes.land', { refs: [ref] })
  if (change?.state !== 'landed') throw new Error(`${ref} is ${change?.state}: ${change?.detail}`)
}

async function landAnEdit(stage: Stage, round: number): Promise<void> {
  await ask(stage, round % WITH_WORKTREES, 'Change your file.')
  await land(stage, nameOf(round % WITH_WORKTREES))
}

async function landARun(stage: Stage, round: number): Promise<void> {
  const { owner, repo } = stage
  const goal = `Make edit number ${round}.`
  const { id } = await owner.call('runs.start', { goal, cwd: repo, harness: 'claude', isolation: 'worktree' })
  while ((await owner.call('runs.get', { id })).active) await sleep(500)
  await land(stage, id)
}

type Sample = Awaited<ReturnType<typeof sample>>

async function sample({ hub, env }: Stage) {
  const home = env.BULLPEN_HOME
  const kilobytes = Object.fromEntries(readdirSync(home).map((name) => [name, kilobytesOf(join(home, name))]))
  const taken = {
    megabytes: residentMegabytes(hub.pid),
    descriptors: readdirSync(`/proc/${hub.pid}/fd`).length,
    processes: withDescendants(await processTable(), ({ pid }) => pid === hub.pid).length,
    kilobytes,
  }
  if (process.env.SOAK_TRACE) console.error(JSON.stringify(taken))
  return taken
}

/** `du` fails if a file goes while it counts, and still prints its sum. */
function kilobytesOf(path: string): number {
  return Number.parseInt(String(execFileSync('sh', ['-c', 'du -sk "$0" 2>/dev/null; true', path])), 10) || 0
}

/** A run's worktree comes and goes, so each part of the home is compared at its smallest. */
function growth(middle: Sample[], last: Sample[]): Figure {
  const least = (some: Sample[], name: string) => Math.min(...some.map(({ kilobytes }) => kilobytes[name] ?? 0))
  const grown = Object.keys(last.at(-1)?.kilobytes ?? {})
    .map((name) => ({ name, kilobytes: least(last, name) - least(middle, name) }))
    .filter(({ kilobytes }) => kilobytes > NOISE_KB)
  return {
    measure: `The same: what of the home grows by over ${NOISE_KB} KB`,
    result: grown.map(({ name, kilobytes }) => `\`${name}\` ${kilobytes} KB`).join(', ') || 'nothing',
    target: 'only what is kept',
    met: grown.every(({ name }) => MEANT_TO_GROW.includes(name)),
  }
}
