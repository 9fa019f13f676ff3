import { readFileSync } from 'node:fs'
import { basename, join } from 'node:path'
import { cueIn } from '../src/demo/story-cues.ts'
import type { HubEvent } from '../src/protocol/events.ts'
import { MAIN } from '../test/support/command.ts'
import { repositoryAt } from '../test/support/repository.ts'
import { type Figure, median } from './figures.ts'
import { onStage, type Stage } from './stage.ts'

const ROUNDS = 5
const RECORDER = join(import.meta.dirname, 'record-programs.cjs')

interface Span {
  from: number
  to: number
}

export async function issue(): Promise<Figure[]> {
  const rounds: Awaited<ReturnType<typeof measure>>[] = []
  while (rounds.length < ROUNDS) rounds.push(await onStage(measure, [], ['--require', RECORDER, MAIN]))
  const of = (key: keyof (typeof rounds)[number]) => median(rounds.map((round) => round[key]))
  const seconds = (key: keyof (typeof rounds)[number]) => `${(of(key) / 1000).toFixed(1)} s`
  return [
    {
      measure: "A small issue, from the plan's approval to landed, with an instant model and check",
      result: `${seconds('allMs')}: ${seconds('harnessMs')} the two harnesses, ${seconds('ownMs')} Bullpen's own`,
    },
    { measure: 'The same: git, within our own time', result: `${seconds('gitMs')} in ${of('gitRuns')} runs` },
  ]
}

async function measure({ repo, owner, script, env }: Stage) {
  repositoryAt(repo, { 'BACKLOG.md': '# v1\n\n## Fix the title\n\nOne line.\n', Makefile: 'test:\n\ttrue\n' })
  script(({ prompt, results }) => {
    const step = cueIn(prompt)?.step
    if (step === 'propose') return { json: { summary: 'One issue.', issues: [{ number: 1, needsPlan: false }] } }
    if (step === 'implement' && results.length === 0) return { shell: 'echo done > title.txt' }
    return { json: { summary: 'So.', approved: true, done: true } }
  })
  const { seq } = await owner.call('hub.info', {})
  await owner.call('milestones.start', { name: 'v1', cwd: repo, harness: 'claude', reviewerHarness: 'claude' })

  const events: HubEvent[] = []
  for await (const event of owner.events({ after: seq })) {
    events.push(event)
    if (event.type === 'change.changed' && event.state === 'landed') break
    if (event.type !== 'approval.opened') continue
    for (const { id } of await owner.call('approvals.list', {}))
      await owner.call('approvals.answer', { id, allow: true })
  }

  const ofIssue = events.slice(events.findIndex(({ type }) => type === 'approval.closed'))
  const { from, to } = spanOf(ofIssue[0], ofIssue.at(-1))
  const moments = Array.from({ length: to - from }, (_, ms) => from + ms)
  const isIn = (spans: Span[], ms: number) => spans.some((span) => span.from <= ms && ms < span.to)
  const inHarness = harnessSpans(ofIssue)
  const own = moments.filter((ms) => !isIn(inHarness, ms))
  const gits = readFileSync(join(env.HOME, 'programs.jsonl'), 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line))
    .filter((run) => basename(run.program) === 'git' && run.from >= from && run.from < to && !isIn(inHarness, run.from))
  return {
    allMs: moments.length,
    harnessMs: moments.length - own.length,
    ownMs: own.length,
    gitMs: own.filter((ms) => isIn(gits, ms)).length,
    gitRuns: gits.length,
  }
}

function spanOf(first: HubEvent, last: HubEvent): Span {
  return { from: Date.parse(first.at), to: Date.parse(last.at) }
}

/** For each agent, from its lease until it is up, and its turn. */
function harnessSpans(events: HubEvent[]): Span[] {
  return events
    .filter((event) => event.type === 'lease.taken')
    .flatMap((taken) => {
      const its = events.filter((event) => 'memberId' in event && event.memberId === taken.memberId)
      const turnAt = its.findIndex(({ type }) => type === 'turn.started')
      const up = its.slice(0, turnAt).findLast(({ type }) => type === 'agent.changed')
      const end = its.find(({ type }) => type === 'turn.ended')
      return [spanOf(taken, up), spanOf(its[turnAt], end)]
    })
}
