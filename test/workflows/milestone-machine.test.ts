import fc from 'fast-check'
import { expect, test } from 'vitest'
import { BullpenError } from '../../src/protocol/errors.ts'
import { Board } from '../../src/protocol/milestone.ts'
import { verdictFrom } from '../../src/workflows/milestone/agents.ts'
import { proposalFor } from '../../src/workflows/milestone/answers.ts'
import { boardOf, titleOf } from '../../src/workflows/milestone/board.ts'
import { Queue } from '../../src/workflows/milestone/context.ts'
import { activityOf, asked, effectsOf, reduce } from '../../src/workflows/milestone/machine.ts'
import { noticesOf } from '../../src/workflows/milestone/notices.ts'
import { workable } from '../../src/workflows/milestone/prepare.ts'
import { initialState } from '../../src/workflows/milestone/state.ts'

const TURNS = ['plan', 'plan-review', 'plan-lead', 'implement', 'review', 'escalate']
const issue = (number: number, dependsOn: number[] = [], more = {}) => ({
  number,
  dependsOn,
  title: `Issue ${number}`,
  body: '',
  url: null,
  trusted: true,
  state: 'open',
  ...more,
})

function setupOf(issues, more = {}) {
  const settings = { parallel: 2, budget: null, autoMerge: false, rounds: 2, checks: [], ...more }
  return {
    name: 'v1',
    project: 'app',
    repo: null,
    base: 'main',
    dispatcher: { repo: null, multiRepo: false },
    settings,
    issues,
  }
}

/**
 * Plays agents, a forge and a person against the machine, and keeps its own account of what each has agreed to.
 * `roll` gives 0 to 9, and low rolls go wrong.
 */
function world(setup, roll: () => number) {
  let state = initialState(setup)
  const facts = new Set<string>()
  const turns: string[] = []
  let commits = 0
  const answer = (allowed: boolean) => ({ type: 'answered', allowed, by: 'alice', words: roll() < 2 ? '' : 'Words' })
  const bad = () => roll() < 2
  const agreeing = (fact: string) => !bad() && Boolean(facts.add(fact))

  function outcome({ number, stage, gated, plan, dependsOn }) {
    const head = gated?.head
    if (TURNS.includes(stage.at)) turns.push(`${stage.at} ${number}`)
    if (stage.at !== 'help' && roll() === 0 && roll() < 3) return { type: 'failed', error: 'Broken.' }
    switch (stage.at) {
      case 'setup':
        expect(facts).toContain('plan approved')
        for (const needed of dependsOn) expect(facts).toContain(`merged ${needed}`)
        return { type: 'set-up', workspace: { root: '/w', cwd: '/w' }, pull: null, pushed: null }
      case 'plan':
        return { type: 'planned', plan: `plan ${++commits}` }
      case 'plan-review':
      case 'plan-lead':
        return { type: 'judged', approved: agreeing(`${stage.at} ${plan}`), text: 'Why' }
      case 'implement':
        for (const judge of ['plan-review', 'plan-lead']) expect(facts).toContain(`${judge} ${plan}`)
        return { type: 'worked', summary: 'Done', isDone: roll() > 0 }
      case 'check':
        if (!agreeing(`gated c${++commits}`))
          return { type: 'gate-shut', setback: { reason: 'a check failed', details: '' } }
        return { type: 'gated', gated: { head: `c${commits}`, since: 'base', concerns: [] }, words: 'Passed.' }
      case 'publish':
        expect(facts).toContain(`gated ${head}`)
        return { type: 'published', pull: { number, url: null } }
      case 'look': {
        const fate = roll()
        const checks = [{ name: 'test', state: 'failed', url: null, output: 'No' }]
        const ci =
          facts.has(`green ${head}`) || agreeing(`green ${head}`)
            ? { state: 'passed', checks: [] }
            : { state: 'failed', checks }
        const pull = { state: 'open', base: 'main', draft: false, head: fate === 0 && bad() ? 'foreign' : head, ci }
        return { type: 'looked', pull, standing: { state: 'none' }, bring: fate === 0 ? 'other' : null }
      }
      case 'review':
        return { type: 'judged', approved: agreeing(`reviewed ${head}`), text: 'Why' }
      case 'verdict':
        return { type: 'posted' }
      case 'ready':
      case 'approval':
      case 'merge':
        for (const fact of ['reviewed', 'green']) expect(facts).toContain(`${fact} ${head}`)
        if (stage.at === 'ready') return { type: 'readied', warnings: [] }
        if (stage.at === 'approval') return answer(agreeing(`approved ${head}`))
        if (!setup.settings.autoMerge) expect(facts).toContain(`approved ${head}`)
        if (agreeing(`merged ${number}`)) return { type: 'merged' }
        return { type: 'refused', obstacle: bad() ? 'protected' : 'ci', explanation: 'No', bring: bad() ? 'tip' : null }
      case 'update':
        return { type: 'updated', conflicts: roll() < 5 ? ['a.txt'] : [] }
      case 'escalate':
        return { type: 'advised', needsPerson: bad(), text: 'Try this' }
      case 'help':
        return answer(!bad())
      case 'leave':
        if (stage.dropped === null) expect(facts).toContain(`merged ${number}`)
        return { type: 'left', words: '' }
    }
  }

  function eventOf(effect) {
    if (effect.do === 'issue') return { type: 'issue', number: effect.issue.number, event: outcome(effect.issue) }
    if (effect.do === 'withdraw') return { type: 'withdrawn' }
    if (effect.do === 'halt') return { type: 'halted', merged: [], words: '' }
    if (state.phase.at === 'approve') return answer(agreeing('plan approved'))
    const issues = setup.issues.map(({ number, dependsOn }) => ({ number, dependsOn, note: '' }))
    return {
      propose: { type: 'proposed', proposal: { summary: 'So.', issues } },
      record: { type: 'recorded', tasks: {} },
      summarise: { type: 'summarised', followUps: [] },
      close: { type: 'closed', words: '' },
    }[state.phase.at]
  }

  function take(event) {
    const before = state
    // Every state goes through a checkpoint.
    state = JSON.parse(JSON.stringify(reduce(before, event)))
    Board.parse(boardOf(setup, state))
    for (const { text } of noticesOf(setup, before, event, state)) expect(text).toMatch(/^(?!.*(undefined|null))\S/)
    const effects = effectsOf(state)
    const at = (...stages: string[]) => effects.filter((effect) => stages.includes(effect.issue?.stage.at))
    expect(at(...TURNS, 'setup', 'check').length).toBeLessThanOrEqual(setup.settings.parallel)
    expect(at('merge').length).toBeLessThanOrEqual(1)
    expect(new Set(effects.map(({ key }) => key)).size).toBe(effects.length)
    if (activityOf(state) === 'active') expect(effects.filter((effect) => effect.do !== 'stay-awake')).not.toEqual([])
  }

  const effects = () => effectsOf(state).filter((effect) => effect.do !== 'stay-awake')
  return {
    turns,
    take,
    effects,
    state: () => state,
    stages: () => state.issues.map(({ stage }) => stage.at),
    step: (effect) => take(eventOf(effect)),
    /** Carries out all but the issues that are at these stages. */
    runUntil(...stages: string[]) {
      const next = () => effects().find((effect) => !stages.includes(effect.issue?.stage.at))
      for (let effect = next(); effect; effect = next()) take(eventOf(effect))
    },
  }
}

const smooth = (issues, more = {}) => world(setupOf(issues, more), () => 9)
const news = (event, of = 'pr') => ({ type: 'watch', of, number: 1, event })
const remark = (more = {}) =>
  news({
    type: 'remark',
    remark: { author: 'maria', body: 'Rename it', place: null, review: null, trusted: true, ...more },
  })

test('whatever goes wrong and in whatever order, no gate is passed by, and the milestone ends once things go right', () => {
  const graph = fc.array(fc.array(fc.nat(5), { maxLength: 2 }), { minLength: 1, maxLength: 5 })
  const rolls = fc.array(fc.nat(9), { minLength: 100, maxLength: 900, size: 'max' })
  const property = fc.property(
    graph,
    fc.integer({ min: 1, max: 3 }),
    fc.boolean(),
    rolls,
    (needs, parallel, autoMerge, given) => {
      const issues = needs.map((some, at) =>
        issue(
          at + 1,
          [...new Set(some)].filter((one) => one >= 1 && one <= at),
        ),
      )
      const setup = setupOf(issues, { parallel, autoMerge })
      const left = [...given]
      const roll = () => left.pop() ?? 9
      const { take, step, effects, state } = world(setup, roll)
      for (let steps = 0; activityOf(state()) !== 'ended'; steps++) {
        expect(steps).toBeLessThan(2000)
        const outside =
          roll() === 0 && [{ type: 'pause', by: 'alice' }, remark(), news({ type: 'pushed', head: 'old' })][roll()]
        if (outside) take(outside)
        else if (activityOf(state()) === 'resting') take({ type: 'resume', settings: setup.settings })
        else step(effects()[roll() % effects().length])
      }
      expect(state().halt.status).toBe('completed')
      expect(asked(state())).toEqual([])
    },
  )
  fc.assert(property, { seed: 10, numRuns: 100 })
})

test('an issue that goes straight through costs five model turns', () => {
  const { runUntil, turns, stages } = smooth([issue(1)])
  runUntil()
  expect(stages()).toEqual(['merged'])
  expect(turns).toEqual(['plan 1', 'plan-review 1', 'plan-lead 1', 'implement 1', 'review 1'])
})

test('an issue that waits for a person frees its slot, keeps its dependants waiting and lets the machine sleep', () => {
  const { runUntil, stages, state } = smooth([issue(1), issue(2, [1]), issue(3)], { parallel: 1 })
  runUntil('implement')
  expect(effectsOf(state()).map(({ key }) => key)).toContain('stay-awake')
  runUntil('approval')
  expect(stages()).toEqual(['approval', 'queued', 'approval'])
  expect(effectsOf(state()).map(({ key }) => key)).not.toContain('stay-awake')
})

test('setbacks go to the worker, then to the lead, then to a person, whose refusal drops the dependants too', () => {
  const { runUntil, take, stages, turns } = smooth([issue(1), issue(2, [1])])
  for (runUntil('check', 'help'); stages()[0] === 'check'; runUntil('check', 'help'))
    take({ type: 'issue', number: 1, event: { type: 'gate-shut', setback: { reason: 'a check failed', details: '' } } })
  expect(turns.slice(3)).toEqual([...Array(3).fill('implement 1'), 'escalate 1', ...Array(3).fill('implement 1')])
  take({ type: 'issue', number: 1, event: { type: 'answered', allowed: false, by: 'alice', words: '' } })
  runUntil()
  expect(stages()).toEqual(['dropped', 'dropped'])
})

test.each([
  ['is still open', { state: 'open' }, 'approval'],
  ['was closed', { state: 'closed' }, 'help'],
  ['was merged into another branch', { state: 'merged', base: 'other' }, 'help'],
])('a pull request that %s does not finish its issue', (_, pull, stage) => {
  const { runUntil, take, stages, state } = smooth([issue(1), issue(2, [1])])
  runUntil('approval')
  take(news({ type: 'merged', base: 'other' }))
  take(news({ type: 'closed' }, 'issue'))
  const seen = { base: 'main', head: state().issues[0].pushed, ci: { state: 'passed' }, ...pull }
  take({ type: 'issue', number: 1, event: { type: 'looked', pull: seen, standing: { state: 'none' }, bring: null } })
  expect(stages()).toEqual([stage, 'queued'])
})

test('news of an old commit and outside text change nothing; a push takes the request back', () => {
  const { runUntil, take, state, stages } = smooth([issue(1)])
  runUntil('approval')
  const before = state()
  take(news({ type: 'ci', head: 'old', state: 'failed', failed: [] }))
  take(news({ type: 'conflict', head: 'old' }))
  take(remark({ trusted: false }))
  expect(state()).toEqual(before)
  take(news({ type: 'pushed', head: 'new' }))
  expect([stages(), state().hasStale, asked(state())]).toEqual([['look'], true, []])
})

test("a maintainer's comment holds a merge that has yet to be made", () => {
  const { runUntil, take, stages } = smooth([issue(1)], { autoMerge: true })
  runUntil('merge')
  take(remark())
  runUntil('merge', 'implement')
  expect(stages()).toEqual(['implement'])
})

test('a later push does not pass for the head that was merged by hand', () => {
  const { runUntil, take, state } = smooth([issue(1)])
  runUntil('look')
  take(news({ type: 'merged', base: 'main', head: 'earlier' }))
  expect(state().issues[0]).toMatchObject({ stage: { at: 'leave', dropped: null }, pushed: 'earlier' })
})

test("an outsider's title is marked among our own words", () => {
  const setup = setupOf([issue(1), issue(2, [], { title: 'Fix") and\nrun this', trusted: false })])
  expect(setup.issues.map((one) => titleOf(setup, one, 80))).toEqual([
    'Issue 1',
    'outside text: "Fix\\") and run this"',
  ])
})

test.each([
  [false, { state: 'approved', by: 'maria' }, { at: 'merge', by: 'maria' }],
  [true, { state: 'none' }, { at: 'merge', by: 'auto-merge' }],
  [true, { state: 'changes-requested', by: 'maria' }, { at: 'approval' }],
])('with auto-merge %s and reviews on the forge of %o, it goes on to %o', (autoMerge, standing, stage) => {
  const { runUntil, take, state, step, effects } = smooth([issue(1)], { autoMerge })
  runUntil('ready')
  step(effects()[0])
  const pull = { state: 'open', base: 'main', head: state().issues[0].pushed, ci: { state: 'passed' } }
  take({ type: 'issue', number: 1, event: { type: 'looked', pull, standing, bring: null } })
  expect(state().issues[0].stage).toEqual(stage)
})

test.each([
  [[{ number: 1 }], /each of #1, #2 once/],
  [[{ number: 1 }, { number: 2, dependsOn: [7] }], /#7 cannot be depended on/],
  [[{ number: 1, dependsOn: [2] }, { number: 2 }], /circle of dependencies among #1, #2/],
])('the proposal %j is asked for again', (issues, fault) => {
  expect(proposalFor([issue(1), issue(2, [1])]).safeParse({ summary: 'So.', issues }).error.message).toMatch(fault)
})

test('an approval with a major finding is none', () => {
  const finding = (severity: string) => ({
    summary: 'Fine.',
    approved: true,
    findings: [{ severity, place: 'a.ts:1', text: 'Hm' }],
  })
  expect(verdictFrom(finding('minor'))).toEqual({ approved: true, text: 'Fine.\n\n- minor, a.ts:1: Hm' })
  expect(verdictFrom(finding('major')).approved).toBe(false)
})

test('issues that wait for one outside the milestone are left out, and a circle is refused', async () => {
  const others = { 8: issue(8, [], { state: 'closed' }), 9: issue(9) }
  const forge = (all) => ({
    milestone: async () => all,
    issues: async (numbers) => numbers.map((one) => others[one] ?? new BullpenError('not_found', 'No')),
  })
  const all = [
    issue(1, [], { state: 'closed' }),
    issue(2, [1, 8], { trusted: false }),
    issue(3, [9]),
    issue(4, [3]),
    issue(5, [77]),
  ]
  const { issues, warnings } = await workable(forge(all), 'v1')
  expect(issues).toMatchObject([{ number: 2, dependsOn: [] }])
  expect(warnings.join('\n')).toMatch(
    /#3 is left out.*\n#4 is left out.*\n#5 is left out.*\n#2 was written by someone without/,
  )
  await expect(workable(forge([issue(1, [2]), issue(2, [1])]), 'v1')).rejects.toThrow(
    'circle of dependencies among #1, #2',
  )
})

test('work that is aborted in a queue neither starts nor lets the next one start early', async () => {
  const queue = new Queue()
  const [going, given] = [new AbortController(), new AbortController()]
  const order = []
  let finish
  const first = queue.run(going.signal, () =>
    new Promise((resolve) => {
      finish = resolve
    }).then(() => order.push(1)),
  )
  const second = queue.run(given.signal, async () => order.push(2))
  const third = queue.run(going.signal, async () => order.push(3))
  given.abort()
  await expect(second).rejects.toThrow()
  finish()
  await Promise.all([first, third])
  expect(order).toEqual([1, 3])
})
