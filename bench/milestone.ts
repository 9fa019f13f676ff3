import { cueIn } from '../src/demo/story-cues.ts'
import { pause } from '../src/lib/signals.ts'
import { repositoryAt } from '../test/support/repository.ts'
import type { Figure } from './figures.ts'
import { onStage, type Stage } from './stage.ts'

const SIZES = [
  { number: 1, name: 'small', mostTurns: 2 },
  { number: 2, name: 'planned', mostTurns: 4 },
]

export function milestone(): Promise<Figure[]> {
  return onStage(measure)
}

/** A turn's prompt is the briefing that Bullpen writes. The harness adds its own instructions and the history. */
async function measure({ repo, owner, script, requests }: Stage): Promise<Figure[]> {
  repositoryAt(repo, {
    'BACKLOG.md': '# v1\n\n## Fix the title\n\nOne line.\n\n## Add the cart\n\nA new page.\n',
    Makefile: 'test:\n\ttrue\n',
  })
  script(({ prompt, results }) => {
    const cue = cueIn(prompt)
    if (cue?.step === 'propose')
      return {
        json: {
          summary: 'In order.',
          issues: SIZES.map(({ number, name }) => ({ number, needsPlan: name === 'planned' })),
        },
      }
    if (cue?.step === 'implement' && results.length === 0) return { shell: `echo done > ${cue.issue}.txt` }
    return { json: { summary: 'So.', approved: true, done: true } }
  })
  const { id } = await owner.call('milestones.start', {
    name: 'v1',
    cwd: repo,
    harness: 'claude',
    reviewerHarness: 'claude',
  })
  while ((await owner.call('milestones.get', { id })).active) {
    for (const approval of await owner.call('approvals.list', {}))
      await owner.call('approvals.answer', { id: approval.id, allow: true })
    await pause(200)
  }
  const { issues } = await owner.call('milestones.get', { id })
  return SIZES.map(({ number, name, mostTurns }) => {
    const issue = issues.find((one) => one.number === number)
    const own = requests.filter(({ agent, results }) => agent?.endsWith(`-${number}`) && results.length === 0)
    const bytes = own.reduce((sum, { prompt }) => sum + Buffer.byteLength(prompt), 0)
    const turns = issue?.usage.turns ?? Number.NaN
    return {
      measure: `Model turns and prompt bytes of a merged ${name} issue`,
      result: `${turns} turns, ${bytes.toLocaleString('en')} bytes`,
      target: `at most ${mostTurns} turns`,
      met: issue?.stage === 'merged' && turns <= mostTurns,
    }
  })
}
