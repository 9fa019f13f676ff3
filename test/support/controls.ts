import { expect } from 'vitest'
import { cueIn } from '../../src/demo/story-cues.ts'
import { decision } from './repository.ts'
import { fix, never, runRig } from './runs.ts'

/** Work for a UI's controls to act on: a real hub, runner and repository, whose agents are puppets. */
export async function controlRig() {
  const rig = await runRig({
    hub: { maxAttempts: 1, keepAwake: false },
    files: { 'BACKLOG.md': '# v1\n\n## 1. First\n\nDo it.\n\n## 2. Second\n\nDepends on #1.\n' },
    env: {
      BULLPEN_LOCAL_POLL_SECONDS: '0.5',
      BULLPEN_HARNESS: 'claude',
      BULLPEN_KEEP_AWAKE: 'false',
      BULLPEN_GITHUB_API_URL: 'http://127.0.0.1:1',
    },
  })
  const { call, roles, repo, turns } = rig
  const startMilestone = () => call('milestones.start', { name: 'v1', cwd: repo.root, reviewerHarness: 'claude' })
  return {
    ...rig,
    /** An agent whose first turn fails, whose second answers, and whose third goes on until it is interrupted. */
    async unreliableAgent(name: string) {
      roles.worker = (_, number) => [new Error('It broke'), 'Mended'][number - 1] ?? never()
      await call('agents.spawn', { name, cwd: repo.root })
    },
    /** A run in a worktree whose first turn goes on until it is interrupted. It is blocked once, and then completes. */
    async haltingRun() {
      roles.worker = (turn, number) => (number === 1 ? never() : fix(turn))
      roles.supervisor = (_, number) => decision(number === 1 ? 'blocked' : 'complete')
      const run = await rig.start({ isolation: 'worktree' })
      await rig.reached('worker')
      return run
    },
    /** A run that is blocked from its first turn. */
    blockedRun() {
      roles.worker = () => new Error('API Error: 401 invalid key')
      return rig.run({ goal: 'A hopeless goal' })
    },
    /** A milestone of two issues, whose agents agree on everything. */
    smoothMilestone() {
      roles.worker = ({ prompt, write }) => {
        const cue = cueIn(prompt)
        if (cue?.step === 'implement') write({ [`issue-${cue.issue}.txt`]: 'It is done.\n' })
        const order = cue?.step === 'propose' && { issues: [{ number: 1 }, { number: 2, dependsOn: [1] }] }
        return { summary: 'So.', approved: true, done: true, ...order }
      }
      return startMilestone()
    },
    /** A milestone whose lead never finishes its plan. */
    async endlessMilestone() {
      const before = turns.worker.length
      roles.worker = never
      const milestone = await startMilestone()
      await expect.poll(() => turns.worker.length).toBeGreaterThan(before)
      return milestone
    },
  }
}
