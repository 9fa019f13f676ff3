import { expect } from 'vitest'
import { Board } from '../../src/protocol/features/milestones/milestone.ts'
import { boardOf } from '../../src/workflows/milestone/board.ts'
import { activityOf, effectsOf, reduce } from '../../src/workflows/milestone/machine.ts'
import { noticesOf } from '../../src/workflows/milestone/notices.ts'
import { initialState } from '../../src/workflows/milestone/state.ts'

const TURNS = ['plan', 'plan-review', 'implement', 'review', 'escalate']
/** These wait for something outside, and move nothing on. */
const IDLE = ['stay-awake', 'survey']
export const issue = (number: number, dependsOn: number[] = [], more = {}) => ({
  number,
  dependsOn,
  title: `Issue ${number}`,
  body: '',
  url: null,
  trusted: true,
  state: 'open',
  ...more,
})

export function setupOf(issues, more = {}) {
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
export function world(setup, roll: () => number) {
  let state = initialState(setup)
  const facts = new Set<string>()
  const turns: string[] = []
  const closed: number[] = []
  let commits = 0
  const answer = (allowed: boolean) => ({ type: 'answered', allowed, by: 'alice', words: roll() < 2 ? '' : 'Words' })
  const bad = () => roll() < 2
  const agreeing = (fact: string) => !bad() && Boolean(facts.add(fact))

  function outcome({ number, stage, gated, plan, dependsOn, needsPlan }) {
    const head = gated?.head
    if (TURNS.includes(stage.at)) turns.push(`${stage.at} ${number}`)
    if (stage.at !== 'help' && roll() === 0 && roll() < 3) return { type: 'failed', error: 'Broken.' }
    switch (stage.at) {
      case 'admit':
        return { type: 'admitted', answer: answer(!bad()), taskId: null }
      case 'setup':
        expect(facts).toContain('plan approved')
        for (const needed of dependsOn) if (!closed.includes(needed)) expect(facts).toContain(`merged ${needed}`)
        return { type: 'set-up', workspace: { root: '/w', cwd: '/w' }, pull: null, pushed: null }
      case 'plan':
        return { type: 'planned', plan: `plan ${++commits}` }
      case 'plan-review':
        return { type: 'judged', approved: agreeing(`${stage.at} ${plan}`), text: 'Why' }
      case 'implement':
        if (needsPlan) expect(facts).toContain(`plan-review ${plan}`)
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
        return { type: 'looked', pull, verdict: { state: 'none' }, bring: fate === 0 ? 'other' : null }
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
    const issues = setup.issues.map(({ number, dependsOn, needsPlan = true }) => ({
      number,
      dependsOn,
      needsPlan,
      note: '',
    }))
    return {
      propose: { type: 'proposed', proposal: { summary: 'So.', issues } },
      record: { type: 'recorded', tasks: {} },
      summarise: { type: 'summarised', followUps: [] },
      close: { type: 'closed', words: '' },
    }[state.phase.at]
  }

  function take(event) {
    const before = state
    closed.push(...(event.listed ?? []).filter(({ listing }) => listing === 'closed').map(({ number }) => number))
    // Every state goes through a checkpoint.
    state = JSON.parse(JSON.stringify(reduce(before, event)))
    Board.parse(boardOf(setup, state))
    for (const { text } of noticesOf(setup, before, event, state)) expect(text).toMatch(/^(?!.*(undefined|null))\S/)
    const effects = effectsOf(state)
    const at = (...stages: string[]) => effects.filter((effect) => stages.includes(effect.issue?.stage.at))
    expect(at(...TURNS, 'setup', 'check').length).toBeLessThanOrEqual(setup.settings.parallel)
    expect(at('merge').filter(({ issue }) => !issue.stage.undecided?.isLong).length).toBeLessThanOrEqual(1)
    expect(new Set(effects.map(({ key }) => key)).size).toBe(effects.length)
    if (activityOf(state) === 'active') expect(effects.filter((effect) => !IDLE.includes(effect.do))).not.toEqual([])
  }

  const effects = () => effectsOf(state).filter((effect) => !IDLE.includes(effect.do))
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
