import stringWidth from 'string-width'
import { expect, test } from 'vitest'
import { showScreen } from '../../src/cli/milestones/screen.ts'
import type { Milestone } from '../../src/protocol/features/milestones/milestone.ts'

const usage = { tokens: 0, costUsd: null, unpricedTokens: 0, turns: 0 }
const issue = (number: number) => ({
  number,
  title: '日本語の題名'.repeat(9),
  stage: 'coding',
  detail: 'x'.repeat(99),
  usage,
})
const milestone = {
  name: 'First release',
  id: 'w1',
  project: 'api',
  status: 'working',
  detail: 'The lead has\nplanned the work, and \x1b[2J thirty issues are under way',
  waits: [],
  needs: [{ approval: 'ab12', summary: 'Merge the pull request that has a very long title indeed' }],
  issues: Array.from({ length: 30 }, (_, index) => issue(index + 1)),
  usage,
} as Milestone

test('the board of a milestone fits the screen: its standing is wrapped, and other lines are cut', () => {
  const lines = showScreen(milestone, { columns: 40, rows: 24 }).split('\n')
  expect(lines.length).toBeLessThan(24)
  expect(lines.filter((line) => stringWidth(line) > 40)).toEqual([])
  expect(lines.slice(0, 10)).toEqual([
    'Needs you:',
    '    ab12  Merge the pull request that h…',
    '`bullpen approvals` shows each in full.',
    'Then `bullpen approve ID`, or `bullpen',
    'deny ID WORDS`.',
    '',
    'First release (w1, api) is working. The',
    'lead has planned the work, and \\u001b[2J',
    'thirty issues are under way. Spent: 0',
    'tokens, 0 turns.',
  ])
})
