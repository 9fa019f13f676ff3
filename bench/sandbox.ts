import { setTimeout as sleep } from 'node:timers/promises'
import { guardedPaths, homePaths } from '../src/config/home.ts'
import { loadProjectSettings } from '../src/config/settings.ts'
import type { HarnessName } from '../src/protocol/core/fields.ts'
import { Grants } from '../src/runner/machine/grants.ts'
import type { Machine } from '../src/runner/machine/machine.ts'
import { projectCommands } from '../src/runner/sandbox/project-commands.ts'
import { Processes } from '../src/workspace/exec/processes.ts'
import { ensureWorktree } from '../src/workspace/worktree/worktrees.ts'
import { repositoryAt } from '../test/support/repository.ts'
import { type Figure, median, timeRatio } from './figures.ts'
import { onStage, type Stage } from './stage.ts'

const SAMPLES = 40
const WARM_UP = 3
const SETTLE_MS = 100
const MOST_MS = 500

/** What the sandbox adds, against the same work under `full`, which has none. */
export async function sandbox(): Promise<Figure[]> {
  const figures: Figure[] = []
  for (const measure of [(stage: Stage) => turns('claude', stage), (stage: Stage) => turns('codex', stage), checks]) {
    const inRepository = (stage: Stage) => {
      repositoryAt(stage.repo, { 'a.txt': 'a\n' })
      return measure(stage)
    }
    figures.push(...(await onStage(inRepository)))
  }
  return figures
}

function added(measure: string, inside: number[], outside: number[]): Figure {
  const [ours, theirs] = [median(inside.slice(WARM_UP)), median(outside.slice(WARM_UP))]
  const result = `${(ours - theirs).toFixed(0)} ms (${ours.toFixed(0)} ms against ${theirs.toFixed(0)} ms)`
  return { measure, result, target: 'at most 0.5 s', met: ours - theirs <= MOST_MS }
}

async function turns(harness: HarnessName, { owner, repo, requests, script }: Stage): Promise<Figure[]> {
  const agents = { bare: { permissions: 'full' }, checkout: {}, worktree: { worktree: true } } as const
  const times = (): Record<string, number[]> => ({ bare: [], checkout: [], worktree: [] })
  const [wakes, commands] = [times(), times()]
  for (const [name, spec] of Object.entries(agents))
    await owner.call('agents.spawn', { name, harness, cwd: repo, ...spec })
  let serial = 0
  // The loop rules would stop an agent that repeated one command.
  script(({ results }) => (results.length === 0 ? { shell: `echo ${serial++}` } : { say: 'done' }))

  for (let sample = 0; sample < WARM_UP + SAMPLES; sample++) {
    for (const name of Object.keys(agents)) {
      await sleep(SETTLE_MS)
      requests.length = 0
      const startedAt = performance.now()
      const { id } = await owner.call('messages.send', { to: '#app', text: `@${name} go`, intent: 'task' })
      await owner.call('messages.wait', { id })
      const [first, second] = requests
      if (!first || !second?.results[0]?.includes(String(serial - 1))) throw new Error('The command did not run')
      wakes[name]?.push(first.atMs - startedAt)
      commands[name]?.push(second.atMs - first.atMs)
    }
  }
  const wake = (name: string) => (wakes[name] ?? []).slice(WARM_UP)
  return [
    added(`What the sandbox adds to a command of ${harness}'s`, commands.worktree ?? [], commands.bare ?? []),
    timeRatio(`Send to model request, warm ${harness}: sandboxed against not`, wake('checkout'), wake('bare')),
    timeRatio('The same in a worktree', wake('worktree'), wake('bare')),
  ]
}

async function checks({ env, owner, hub, repo }: Stage): Promise<Figure[]> {
  const home = homePaths(env)
  const machine = {
    env,
    processes: new Processes(home.processes, 1),
    project: (cwd: string) => loadProjectSettings(home, env, cwd),
    grants: new Grants(owner, hub.url),
    ...guardedPaths(home),
  } satisfies Partial<Machine> as Machine
  const { root } = await ensureWorktree(repo, home.worktrees, 'checked')
  const manner = { origin: repo, timeoutMinutes: 1, outputCharacters: 1000, signal: new AbortController().signal }
  const times = { edits: [] as number[], full: [] as number[] }
  for (let sample = 0; sample < WARM_UP + SAMPLES; sample++) {
    for (const permissions of ['edits', 'full'] as const) {
      const startedAt = performance.now()
      const { exitCode, output } = await projectCommands(machine, { ...manner, permissions })('true', root)
      if (exitCode !== 0) throw new Error(`The check failed: ${output}`)
      times[permissions].push(performance.now() - startedAt)
    }
  }
  return [added('What the sandbox adds to a check, from opening it to clearing it away', times.edits, times.full)]
}
