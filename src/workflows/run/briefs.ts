import { clip } from '../../lib/text.ts'
import { bodyOf } from '../../protocol/core/envelope.ts'
import type { Message } from '../../protocol/core/records.ts'
import { verdictOf } from '../../protocol/features/runs/check-wording.ts'
import { describeChanges, planLines } from '../../protocol/features/runs/report.ts'
import type { WorkerHandoff } from '../../protocol/features/runs/run.ts'
import type { Prompts } from '../../runner/machine/prompts.ts'
import { bullets, compose, results, type Section } from '../engine/briefs.ts'
import { obstaclesTo } from './obstacles.ts'
import type { Lane, RunState, Turn } from './state.ts'

const SAID_CHARACTERS = 20_000

/** Each gets an equal share, and its id, by which the agent can read the rest. */
function said(messages: Message[]): string {
  const share = Math.max(200, Math.floor(SAID_CHARACTERS / messages.length))
  return messages.map((message) => `${message.author} (${message.id}): ${clip(bodyOf(message), share)}`).join('\n\n')
}

const isByPerson = ({ authorKind }: Message) => authorKind === 'human'

/** What Bullpen says when it sends work back must not pass for a person's word. */
function heard(messages: Message[]): Section[] {
  return [
    ['from-people', said(messages.filter(isByPerson))],
    ['sent-back', said(messages.filter((message) => !isByPerson(message)))],
  ]
}

/** What neither role should take for the run's doing. */
function notOurs(prompts: Prompts, { others, excused }: RunState): { orders: (string | false)[]; sections: Section[] } {
  return {
    orders: [
      others.apart.length + others.mixed.length > 0 && prompts('run/others'),
      excused.length > 0 && prompts('run/excused'),
    ],
    sections: [
      ['changed-by-others', bullets(others.apart)],
      ['changed-by-both', bullets(others.mixed)],
      ['failing-before', bullets(excused)],
    ],
  }
}

function refusal({ admission }: RunState): Section {
  return [
    'why-it-cannot-be-committed',
    admission && 'setback' in admission && `${admission.setback.reason}\n\n${admission.setback.details}`,
  ]
}

export function workerBrief(prompts: Prompts, goal: string, state: RunState, turn: Turn, told: Message[]): string {
  const { settings, next, handoff, evidence, baseline, turns } = state
  const lanes = turn.lanes.filter(({ result }) => !result || 'tree' in result)
  const review = state.decisions.findLast((decision) => decision.turn === turns)
  const checks = (evidence?.checks ?? baseline ?? []).filter(({ command }) => !state.excused.includes(command))
  const { orders, sections } = notOurs(prompts, state)
  return compose(
    [
      prompts('run/worker', { turn: `${turns + 1}`, maxTurns: `${settings.maxTurns}` }),
      next.kind !== 'work' && prompts(`run/${next.kind}`),
      settings.lanes !== 'off' && prompts('run/lanes'),
      lanes.length > 0 && prompts('run/beside-lanes'),
      settings.isolation === 'worktree' && prompts('run/commit-message'),
      state.reopened !== null && prompts('run/revised'),
      state.reopened === 'landed' && prompts('run/landed'),
      told.some(isByPerson) && prompts('run/told'),
      !told.every(isByPerson) && prompts('run/sent-back'),
      ...orders,
    ],
    [
      ['goal', goal],
      ...heard(told),
      ['obstacles', bullets(next.obstacles)],
      refusal(state),
      ['review', !state.reopened && review?.rationale],
      ['instruction', next.instruction],
      ['plan', handoff && planLines(handoff.plan).join('\n')],
      ...sections,
      ['your-commit-message', handoff?.commitMessage],
      ['steps-of-other-workers', bullets(lanes.map(({ step }) => step))],
      [evidence ? 'checks' : 'checks-before-any-change', results(checks, false)],
    ],
  )
}

export function laneBrief(
  prompts: Prompts,
  goal: string,
  { handoff, settings, excused }: RunState,
  lane: Lane,
  told: Message[],
): string {
  return compose(
    [prompts('run/lane')],
    [
      ['your-step', lane.step],
      ['goal', goal],
      ...heard(told),
      ['plan', handoff && planLines(handoff.plan).join('\n')],
      ['checks', bullets(settings.checks.filter((command) => !excused.includes(command)))],
    ],
  )
}

export function supervisorBrief(
  prompts: Prompts,
  goal: string,
  state: RunState,
  patch: string,
  people: Message[],
): string {
  const { settings, evidence, baseline, turns, next } = state
  const handoff = state.handoff as WorkerHandoff
  const { orders, sections } = notOurs(prompts, state)
  const isPlan = next.kind === 'plan'
  const files = evidence?.changes.files.map(({ kind, path, added, removed }) => `${kind} ${path} +${added} -${removed}`)
  return compose(
    [
      prompts('run/supervisor', { turn: `${turns}`, maxTurns: `${settings.maxTurns}` }),
      isPlan && prompts('run/review-plan'),
      settings.supervisor.mode === 'plan' && prompts('run/supervisor-plans'),
      !people.every(isByPerson) && prompts('run/review-sent-back'),
      settings.checks.length === 0 && prompts('run/no-checks'),
      ...orders,
    ],
    [
      ['goal', goal],
      ...heard(people),
      [
        'worker-says',
        `${handoff.summary}\n\nIt ${handoff.completionClaim ? 'claims' : 'does not claim'} that the goal is met.`,
      ],
      ['worker-plan', planLines(handoff.plan).join('\n')],
      ['worker-commit-message', handoff.commitMessage],
      ['worker-evidence', bullets(handoff.evidence)],
      ['worker-unresolved', bullets(handoff.unresolved)],
      ['obstacles', !isPlan && bullets(obstaclesTo(state))],
      refusal(state),
      ...sections,
      ['concerns', bullets(evidence?.concerns.map(({ text }) => text) ?? [])],
      ['checks-before-any-change', bullets(baseline?.map((check) => `${check.command}: ${verdictOf(check)}`) ?? [])],
      ['checks', results(evidence?.checks ?? [], true)],
      ['files', evidence && [describeChanges(evidence.changes), ...(files ?? [])].join('\n')],
      ['diff', patch],
    ],
  )
}
