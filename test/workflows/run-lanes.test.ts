import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { listWorktrees } from '../../src/workspace/worktree/removal.ts'
import { decision, handoff } from '../support/repository.ts'
import { fix, runRig } from '../support/runs.ts'

const plan = (status: string, other = 'pending') => [
  { step: 'Fix the state', status },
  { step: 'Write the docs', status: other, independent: true },
]
const planned = () => handoff({ plan: plan('pending'), completionClaim: false })
const turnOf = ({ prompt }) => Number(/(?:this is|Review) turn (\d+)/.exec(prompt)?.[1])

/** Turn 1 plans, turn 2 and its lane both write the notes, and turn 3 resolves that. */
function playConflict({ roles }) {
  roles.worker = (turn) => {
    if (turnOf(turn) === 1) {
      turn.write({ 'first.txt': 'from turn 1\n' })
      return planned()
    }
    if (turnOf(turn) === 2) {
      turn.write({ 'state.txt': 'good\n', 'notes.txt': 'by the worker\n' })
      return handoff({ plan: plan('completed') })
    }
    const markers = readFileSync(join(turn.cwd, 'notes.txt'), 'utf8').match(/^<{7}/gm)?.length
    turn.write({ 'notes.txt': `resolved ${markers}\n` })
    return handoff({ plan: plan('completed', 'completed') })
  }
  roles.lane = ({ write, cwd }) => {
    write({
      'docs.txt': `${readFileSync(join(cwd, 'first.txt'))}${readFileSync(join(cwd, 'ready'))}`,
      'notes.txt': 'by the lane\n',
    })
    return handoff({ summary: 'Wrote the docs.' })
  }
  roles.supervisor = (turn) => decision(turnOf(turn) === 1 ? 'continue' : 'complete')
}

test('a lane works in its own worktree and a conflict becomes a repair, though every checkpoint is lost once', async () => {
  const lost = new Set<string>()
  let restarted = Promise.resolve()
  const rig = await runRig({
    files: { 'notes.txt': 'none\n', '.gitignore': 'ready\n' },
    env: { BULLPEN_WORKTREE_SETUP: 'echo set up >> ready' },
    // The effect has happened and the hub never hears of it: the worst moment for a crash.
    around(name, input, call) {
      const key =
        name === 'workflows.checkpoint' && `${input.state.serial} ${input.state.stage.at} ${input.state.detail}`
      if (!key || lost.has(key)) return call()
      lost.add(key)
      restarted = restarted.then(() => rig.runner.restart())
      throw new Error('crash')
    },
  })
  playConflict(rig)
  const run = await rig.run({ isolation: 'worktree' })
  await restarted

  expect([...lost].map((key) => key.split(' ')[1])).toEqual(
    expect.arrayContaining(['baseline', 'fork', 'merge', 'bring', 'confirm']),
  )
  expect(run).toMatchObject({ status: 'completed', turns: 3, decisions: [{ turn: 1 }, { turn: 3 }] })
  expect(rig.turns.worker.at(-1).prompt).toMatch(/is a repair.*conflict markers: notes.txt/s)
  const onBranch = (name: string) => rig.repo.git('show', `${run.workspace.branch}:${name}`)
  expect(['docs.txt', 'notes.txt', 'state.txt'].map(onBranch)).toEqual(['from turn 1\nset up', 'resolved 1', 'good'])
  expect(rig.turns.lane[0].cwd).not.toBe(run.workspace.root)
  expect(listWorktrees(rig.runner.home.worktrees)).toEqual([run.workspace.root])
  expect((await rig.thread(run)).filter((text) => text.startsWith('Turn'))).toHaveLength(3)
})

test('lanes that fail in two turns running are off for two, and what they left is saved', async () => {
  const rig = await runRig()
  const withLane: number[] = []
  rig.roles.worker = (turn, number) => {
    if (turn.prompt.includes('steps-of-other-workers')) withLane.push(number)
    turn.write({ 'progress.txt': `${number}` })
    return number < 6 ? planned() : { ...fix(turn), plan: plan('completed') }
  }
  rig.roles.lane = ({ write }, number) => {
    write({ [`lane${number}.txt`]: 'work' })
    return number <= 2 ? new Error('400 bad request') : handoff()
  }
  rig.roles.supervisor = (_, number) => decision(number < 6 ? 'continue' : 'complete')
  const run = await rig.run({ lanes: 'adaptive' })

  expect([run.status, withLane]).toEqual(['completed', [2, 3, 6]])
  expect(rig.turns.supervisor[1].prompt).toContain('Lane 2: failed: 400 bad request')
  expect(['lane1.txt', 'lane2.txt', 'lane3.txt'].map((name) => existsSync(join(rig.repo.root, name)))).toEqual([
    false,
    false,
    true,
  ])
  expect(rig.repo.git('log', '--format=', '--name-only', '-m', `refs/bullpen/saved/run-${run.id}-lane2`)).toMatch(
    /lane2.txt.*lane1.txt/s,
  )
  expect(rig.repo.git('branch', '--format=%(refname:short)')).toBe('main')
})
