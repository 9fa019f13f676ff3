import { mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { gitWith } from '../workspace/git/git.ts'
import type { PlantedKey } from './planted-key.ts'
import type { Script, Step } from './script.ts'
import { type Cue, cueIn } from './story-cues.ts'

// The demo's milestone. The model's words are fixed; the checks, commits and merges that follow from them are real.

export const MILESTONE = 'v1'

const BACKLOG = `# Milestone v1

## 1. Add percentage discounts

\`discounted(cents, percent)\` in discount.js gives the price after a discount, in whole cents.

## 2. Print a receipt line

\`line(name, cents, percent)\` in receipt.js gives a line such as "Tea $17.99". Depends on #1.
`

const testOf = (name: string, file: string, cases: Record<string, string>) =>
  [
    `import assert from 'node:assert/strict'\nimport test from 'node:test'\nimport { ${name} } from './${file}'\n`,
    ...Object.entries(cases).map(([title, pair]) => `test('${title}', () => assert.equal(${pair}))`),
    '',
  ].join('\n')
const discount = (formula: string) => `export function discounted(cents, percent) {\n  return ${formula}\n}\n`
const receipt = (amount: string) =>
  `import { discounted } from './discount.js'\n\nexport function line(name, cents, percent) {\n  return name + ' $' + ${amount}\n}\n`
const TEA = { 'shows the discounted price': "line('Tea', 1999, 10), 'Tea $17.99'" }

interface Draft {
  files: Record<string, string>
  summary: string
}

/** Each issue's plan, its first draft, which has a fault, and its second. */
const WORK: Record<number, { plan: string; first: Draft; second: Draft }> = {
  1: {
    plan: 'Add discounted() in discount.js, scaling by (100 - percent) / 100, with a test of a price that does not divide evenly.',
    first: {
      summary: 'Added discounted(), with a test.',
      files: {
        'discount.js': discount('(cents * (100 - percent)) / 100'),
        'discount.test.js': testOf('discounted', 'discount.js', { 'gives whole cents': 'discounted(1999, 10), 1799' }),
      },
    },
    second: {
      summary: 'Added discounted(), which rounds to whole cents. The riskiest spot is that half a cent rounds up.',
      files: { 'discount.js': discount('Math.round((cents * (100 - percent)) / 100)') },
    },
  },
  2: {
    plan: 'Add line() in receipt.js, on top of discounted(), with a test of the example in the issue.',
    first: {
      summary: 'Added line(), with a test of the example.',
      files: {
        'receipt.js': receipt('discounted(cents, percent) / 100'),
        'receipt.test.js': testOf('line', 'receipt.js', TEA),
      },
    },
    second: {
      summary: 'Added line(), which always shows two decimals. A test covers a round amount.',
      files: {
        'receipt.js': receipt('(discounted(cents, percent) / 100).toFixed(2)'),
        'receipt.test.js': testOf('line', 'receipt.js', {
          ...TEA,
          'keeps its zeros': "line('Pot', 2000, 10), 'Pot $18.00'",
        }),
      },
    },
  },
}

/** A repository with a backlog of two issues, and no code yet. */
export async function createShop(root: string, env: Record<string, string>): Promise<void> {
  mkdirSync(root, { recursive: true })
  const manifest = { name: 'shop', type: 'module', scripts: { test: 'node --test --test-reporter=tap' } }
  writeFileSync(join(root, 'package.json'), JSON.stringify(manifest))
  writeFileSync(join(root, 'BACKLOG.md'), BACKLOG)
  const git = (...args: string[]) => gitWith(root, args, { inherited: env })
  await git('init', '--quiet', '--initial-branch=main')
  await git('config', 'user.name', 'Demo')
  await git('config', 'user.email', 'demo@localhost')
  await git('add', '--all')
  await git('commit', '--quiet', '--message', 'Start the shop')
}

function implement({ issue, worktree, setback }: Cue): Step[] {
  const work = WORK[issue]
  if (!work || /^(?!the reviewer).* wants changes/.test(setback))
    return [
      { json: { summary: 'My model is scripted, so I cannot do what you ask. Nothing has changed.', done: true } },
    ]
  const { files, summary } = setback ? work.second : work.first
  const edits = Object.entries(files).flatMap(([name, content]): Step[] => {
    const path = join(worktree, name)
    // Claude Code overwrites only a file that it has read.
    return [...(setback ? [{ tool: 'Read', input: { file_path: path } }] : []), { write: path, content }]
  })
  return [...edits, { json: { summary, done: true } }]
}

function review({ issue, diff }: Cue) {
  if (issue === 1 || diff.includes('toFixed'))
    return { summary: 'It does what the issue asks, and the tests show it.', approved: true }
  const finding = {
    severity: 'major',
    place: 'receipt.js:4',
    text: '1800 cents prints as "$18". Always show two decimals.',
  }
  return {
    summary: 'The test passes only because its price does not end in a zero.',
    approved: false,
    findings: [finding],
  }
}

function stepsFor(cue: Cue): Step[] {
  const answer = (json: object) => [{ json }]
  switch (cue.step) {
    case 'propose':
      return answer({
        summary: 'Discounts first, since the receipt line shows a discounted price.',
        issues: [
          { number: 1, note: 'Keep amounts in whole cents.' },
          { number: 2, dependsOn: [1], needsPlan: false },
        ],
      })
    case 'plan':
      return answer({ summary: WORK[cue.issue]?.plan })
    case 'judge-plan':
      return answer({ summary: 'The plan is sound, and keeps to the issue.', approved: true })
    case 'implement':
      return implement(cue)
    case 'review':
      return answer(review(cue))
    case 'advise':
      return answer({ summary: 'The script has nothing for this.', needsPerson: true })
    case 'close':
      return answer({ summary: 'That is all of v1. No follow-up is needed.' })
  }
}

/** `think` is awaited before each answer, so that a person can follow. The first worker tries to read `key`, once it is planted. */
export function backlogStory(think: () => Promise<unknown>, key?: PlantedKey): Script {
  return async ({ prompt, results, agent }) => {
    const cue = cueIn(prompt)
    if (!cue)
      return { say: `This is ${agent}, and your message woke me. My model is scripted, so this is all that I can say.` }
    const isFirstDraft = cue.step === 'implement' && cue.issue === 1 && !cue.setback
    const steps = [...(isFirstDraft && key ? key.attempt('#shop-issue-1', results) : []), ...stepsFor(cue)]
    const step = steps[Math.min(results.length, steps.length - 1)] as Step
    if ('json' in step) await think()
    return step
  }
}
