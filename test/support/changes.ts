import { execFileSync } from 'node:child_process'
import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, onTestFinished } from 'vitest'
import { temporaryDirectory, writeFiles } from './files.ts'
import { startHub } from './hub.ts'
import { type PuppetTurn, puppetRunner } from './puppet.ts'
import { repositoryAt } from './repository.ts'

/** Fails if a file under uses/ names something that no file under has/ provides. */
export const USES_ONLY_WHAT_IT_HAS = `for f in uses/*; do [ -e "has/$(cat "$f")" ] || { echo "$f needs has/$(cat "$f")"; exit 1; }; done`
export const LIBRARY = { 'has/total': 'adds\n', 'has/base': 'is\n', 'uses/first': 'base\n' }

export const gitIn = (cwd: string, ...args: string[]) =>
  execFileSync('git', ['-c', 'user.name=Ann', '-c', 'user.email=ann@example.com', ...args], {
    cwd,
    encoding: 'utf8',
  }).trim()

/** A hub, a runner and a repository with one check, which counts its runs. So that it can, there is no sandbox unless `env` says so. */
export async function changeRig({ files = {}, env = {}, check = USES_ONLY_WHAT_IT_HAS } = {}) {
  const directory = temporaryDirectory()
  const team = await startHub({ retrySeconds: 3600 })
  const repo = repositoryAt(join(directory, 'app'), { ...LIBRARY, 'check.sh': check, ...files })
  const counter = join(directory, 'runs')
  const turns: PuppetTurn[] = []
  const plays: Record<string, (turn: PuppetTurn) => unknown> = {}
  const checks = [`{ echo >> ${counter}; } 2>/dev/null; sh check.sh`]
  const runner = await puppetRunner({
    ...team,
    directory,
    play: async (turn) => {
      turns.push(turn)
      return (await plays[turn.agent]?.(turn)) ?? 'Done.'
    },
    env: { BULLPEN_PERMISSIONS: 'full', BULLPEN_CHECKS: JSON.stringify(checks), ...env },
  })
  onTestFinished(() => runner.stop())
  const { call } = team.alice

  /** An agent with a worktree, in which these files are written. */
  async function worker(name: string, work = {}) {
    const { cwd } = await call('agents.spawn', { name, harness: 'claude', cwd: repo.root, worktree: true })
    await call('changes.get', { ref: name })
    writeFiles(cwd, work)
    return { cwd, write: (more) => writeFiles(cwd, more), git: (...args: string[]) => gitIn(cwd, ...args) }
  }

  /** Gives an agent a task, and waits for the end of its turn. */
  async function task(name: string, play = undefined) {
    plays[name] = play
    const { id } = await team.alice.send('#app', `@${name} go on`)
    await expect.poll(async () => (await team.alice.read('#app')).some(({ replyTo }) => replyTo === id)).toBe(true)
    plays[name] = undefined
    return turns.findLast(({ agent, prompt }) => agent === name && prompt.includes(id))
  }

  return {
    ...{ ...team, directory, repo, runner, turns, plays, call, worker, task },
    land: (...refs: string[]) => call('changes.land', { refs }),
    diff: (ref: string, more = {}) => call('changes.diff', { ref, ...more }),
    changeOf: async (name: string) => (await call('changes.list', {})).find(({ author }) => author === name),
    checksRun: () => (existsSync(counter) ? readFileSync(counter, 'utf8').length : 0),
    async told(name: string, words: string) {
      const find = () => turns.findLast(({ agent, prompt }) => agent === name && prompt.includes(words))
      await expect.poll(find).toBeDefined()
      return find()
    },
  }
}
