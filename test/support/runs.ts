import { join } from 'node:path'
import { expect, onTestFinished } from 'vitest'
import { getMember } from '../../src/hub/core/members.ts'
import { getRun } from '../../src/hub/features/runs/records.ts'
import { reviseRun } from '../../src/hub/features/runs/revise.ts'
import { FEATURES } from '../../src/hub/features.ts'
import { temporaryDirectory } from './files.ts'
import { startHub, texts } from './hub.ts'
import { type PuppetTurn, puppetRunner } from './puppet.ts'
import { decision, handoff, repositoryAt } from './repository.ts'

export const CHECK = 'grep -q good state.*'
export const never = () => new Promise(() => {})

export function fix({ write }: PuppetTurn) {
  write({ 'state.txt': 'good\n' })
  return handoff()
}

/** A hub, a runner and a repository whose check fails. Each role is a function of its turn and that turn's number. */
export async function runRig({ hub = {}, env = {}, files = {}, around = undefined } = {}) {
  const directory = temporaryDirectory()
  const team = await startHub({ retrySeconds: 3600, ...hub })
  const repo = repositoryAt(join(directory, 'app'), { 'state.txt': 'bad\n', ...files })
  const roles = { worker: fix, supervisor: () => decision(), lane: () => handoff() }
  const turns = { worker: [], supervisor: [], lane: [] }
  const play = (turn: PuppetTurn) => {
    const role = /supervisor|lane/.exec(turn.agent)?.[0] ?? 'worker'
    return roles[role](turn, turns[role].push(turn))
  }
  const runner = await puppetRunner({
    ...team,
    directory,
    play,
    around,
    env: { BULLPEN_RUN_RETRY_SECONDS: '0.01', ...env },
  })
  onTestFinished(() => runner.stop())

  const { call } = team.alice
  const start = (more = {}) => call('runs.start', { goal: 'Make it good', cwd: repo.root, checks: [CHECK], ...more })
  async function stopped({ id }) {
    await expect.poll(async () => (await call('runs.get', { id })).active).toBe(false)
    return call('runs.get', { id })
  }
  return {
    ...team,
    repo,
    runner,
    roles,
    turns,
    call,
    start,
    stopped,
    run: async (more = {}) => stopped(await start(more)),
    resume: async ({ id }, more = {}) => stopped(await call('runs.resume', { id, ...more })),
    revise: ({ id }, text: string, by = 'alice') =>
      team.store.write(async (transaction) => {
        const tx = Object.assign(transaction, {
          search: team.store.search,
          settings: team.settings,
          features: FEATURES,
        })
        await reviseRun(tx, await getRun(tx, id), await getMember(tx, by), text)
      }),
    thread: async ({ threadId }) => texts(await team.alice.read(threadId)),
    reached: (role: string, number = 1) => expect.poll(() => turns[role].length).toBe(number),
  }
}
