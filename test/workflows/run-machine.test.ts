import fc from 'fast-check'
import { expect, test } from 'vitest'
import { retryWaitSeconds } from '../../src/workflows/engine/step.ts'
import { lanesFor } from '../../src/workflows/run/lanes.ts'
import { activityOf, effectsOf, reduce } from '../../src/workflows/run/machine.ts'
import { failed } from '../../src/workflows/run/perform.ts'
import { stallIn } from '../../src/workflows/run/stall.ts'
import { initialState } from '../../src/workflows/run/state.ts'
import { decision, handoff } from '../support/repository.ts'

const SETTINGS = {
  checks: ['a', 'b'],
  maxTurns: 6,
  stallRepeats: 3,
  lanes: 'off',
  laneCount: 3,
  laneErrorTurns: 2,
  lanePauseTurns: 2,
  worker: { mode: 'default' },
}

const mostly = <T>(usual: T, ...others: T[]) =>
  fc.oneof({ weight: 5, arbitrary: fc.constant(usual) }, fc.constantFrom(...others))

/** Everything that the world may do at one moment. */
const Move = fc.record({
  outside: fc.oneof(
    { weight: 3, arbitrary: fc.constant(null) },
    fc.constantFrom('message', 'interrupt', 'resume', 'resume', 'edit'),
    mostly(null, 'cancel'),
  ),
  which: fc.nat(),
  fails: fc.oneof({ weight: 2, arbitrary: fc.constant(false) }, mostly(false, true)),
  tree: fc.constantFrom('t1', 't2', 't3'),
  exitCode: mostly(0, 1, null),
  status: mostly('completed', 'pending', 'pending', 'in_progress'),
  unresolved: mostly([], ['open']),
  claim: mostly(true, false),
  action: mostly('complete', 'continue', 'repair', 'blocked'),
  unstable: mostly(false, true),
  spent: fc.oneof({ weight: 3, arbitrary: fc.constant(null) }, mostly(null, 'all')),
})
const Options = fc.record({
  stallRepeats: fc.constantFrom(2, 3),
  lanes: fc.constantFrom('off', 'adaptive', 'always'),
  worker: fc.record({ mode: mostly('default', 'plan') }),
})

/** Plays a run against a world of its own, in which the tree and what was checked and approved are known apart. */
function play(options, moves, observe = (_state, _world) => {}) {
  let state = initialState({ ...SETTINGS, ...options })
  const world = { tree: 't0', passed: null, approved: null, said: [], heard: new Set(), spentKeys: new Set() }

  const outcome = (effect, move) => {
    const { spent, tree } = move
    const plan = ['x', 'y', 'z'].map((step) => ({ step, status: move.status, independent: step !== 'x' }))
    const theirs = handoff({ plan, unresolved: move.unresolved, completionClaim: move.claim })
    switch (effect.do) {
      case 'open':
        return { type: 'opened', workspace: {}, warnings: [] }
      case 'baseline':
        return { type: 'baselined', tree: world.tree, checks: [], changed: [] }
      case 'fork':
        return { type: 'forked', base: world.tree }
      case 'work':
        if (!state.stage.planning) world.tree = tree
        for (const id of state.stage.told) world.heard.add(id)
        return { type: 'worked', handoff: theirs, spent }
      case 'lane':
        return { type: 'lane-ended', number: effect.lane.number, result: { handoff: theirs, tree }, spent }
      case 'merge':
        return { type: 'merged', from: world.tree, to: tree, conflicts: move.unstable ? ['f'] : [] }
      case 'bring':
        world.tree = state.stage.to
        return { type: 'brought' }
      case 'check': {
        const checks = [0, move.exitCode].map((exitCode, at) => ({
          command: SETTINGS.checks[at],
          exitCode,
          tree: world.tree,
        }))
        world.passed = move.exitCode === 0 ? world.tree : null
        if (move.unstable) world.tree += '+'
        return { type: 'checked', evidence: { tree: world.tree, checks, unstable: move.unstable ? ['f'] : [] } }
      }
      case 'review':
        world.approved = move.action === 'complete' ? state.evidence?.tree : null
        return { type: 'reviewed', decision: decision(move.action), spent }
      case 'confirm':
        world.confirmed = world.tree
        return { type: 'confirmed', changed: world.tree === state.evidence.tree ? [] : ['f'] }
      default:
        return { type: 'stopped', note: null }
    }
  }

  for (const move of moves) {
    if (activityOf(state) === 'ended') break
    const effects = effectsOf(state)
    const effect = effects[move.which % effects.length]
    let event
    if (move.outside === 'edit') world.tree += '*'
    else if (move.outside === 'message')
      event = { type: 'message', id: `m${world.said.push(`m${world.said.length + 1}`)}` }
    else if (move.outside === 'resume' || !effect)
      event = { type: 'resume', settings: { ...state.settings, maxTurns: state.settings.maxTurns + (move.which % 2) } }
    else if (move.outside) event = { type: move.outside, by: 'alice' }
    else {
      // The hub remembers how a step ended, so one that was given again would end the same way at once.
      if (['work', 'lane', 'review'].includes(effect.do)) expect(world.spentKeys.has(effect.key)).toBe(false)
      world.spentKeys.add(effect.key)
      event = move.fails ? failed(effect, new Error('no')) : outcome(effect, move)
    }
    // Every state goes through the store.
    if (event) state = JSON.parse(JSON.stringify(reduce(state, event)))
    observe(state, world)
  }
  return state
}

test('whatever happens, a run completes only through the gate, keeps its cap, loses no message and is never stuck', () => {
  const seen = new Set()
  const observe = (state, world) => {
    seen.add(state.blockedBy ?? state.status).add(state.stage.at)
    expect(effectsOf(state).length > 0).toBe(activityOf(state) === 'active')
    expect(state.turns).toBeLessThanOrEqual(state.settings.maxTurns)
    const waiting = [...state.unheard, ...(state.stage.told ?? [])]
    expect(world.said.filter((id) => !world.heard.has(id) && !waiting.includes(id))).toEqual([])
    if (state.status !== 'completed') return
    expect([world.passed, world.approved, world.confirmed]).toEqual(Array(3).fill(state.evidence.tree))
    expect(state.handoff).toMatchObject({ completionClaim: true, unresolved: [] })
    expect(state.handoff.plan.every(({ status }) => status === 'completed')).toBe(true)
    expect(waiting).toEqual([])
  }
  const property = fc.property(
    Options,
    fc.array(Move, { minLength: 60, maxLength: 90 }),
    (options, moves) => void play(options, moves, observe),
  )
  fc.assert(property, { seed: 8, numRuns: 250 })
  expect([...seen]).toEqual(
    expect.arrayContaining(
      'completed cancelled interrupted repairing turns budget stall checks supervisor error bring'.split(' '),
    ),
  )
})

test('with a failing check, no answers of the two models complete a run', () => {
  const property = fc.property(Options, fc.array(Move, { minLength: 60, maxLength: 90 }), (options, moves) => {
    expect(
      play(
        options,
        moves.map((move) => ({ ...move, exitCode: 1 })),
      ).status,
    ).not.toBe('completed')
  })
  fc.assert(property, { seed: 8, numRuns: 100 })
})

test.each([
  ['a a', '', false],
  ['a a a', '', true],
  ['b a a a', '', true],
  ['a a a', '0 0 1', false],
  ['a a a a', '1 0 1 0', true],
  ['a b a', '', false],
  ['a b a b', '', true],
  ['a b a b', '0 0 0 1', false],
  ['a b c a b c', '', true],
  ['a b c d a b c d', '', true],
  ['a b c a b d', '', false],
])('results %s with steps done "%s": stalled is %s', (results, done, stalled) => {
  const samples = results.split(' ').map((result, at) => ({ result, stepsDone: Number(done.split(' ')[at] ?? 0) }))
  expect(stallIn(samples, 3) !== undefined).toBe(stalled)
})

test.each([
  ['off', 'work', 'a b* c*', ''],
  ['adaptive', 'work', 'a b* c* d*', 'b c'],
  ['adaptive', 'work', 'a* b*', 'b'],
  ['adaptive', 'work', 'a*', ''],
  ['adaptive', 'work', 'a b', ''],
  ['adaptive', 'repair', 'a b*', ''],
  ['always', 'repair', 'a b', 'b'],
  ['always', 'plan', 'a b*', ''],
])('with lanes %s, a %s turn with the steps %s gives away "%s"', (lanes, kind, steps, given) => {
  const plan = steps.split(' ').map((step) => ({ step: step[0], status: 'pending', independent: step.endsWith('*') }))
  const state = { ...initialState({ ...SETTINGS, lanes }), handoff: { plan }, next: { kind } }
  expect(
    lanesFor(state)
      .map(({ step }) => step)
      .join(' '),
  ).toBe(given)
})

test('the wait between retries doubles up to its limit', () => {
  const waits = [1, 2, 3, 5, 6].map((retry) => retryWaitSeconds(retry, { retrySeconds: 2, retryMaxSeconds: 60 }))
  expect(waits).toEqual([2, 4, 8, 32, 60])
})
