import { expect, test } from 'vitest'
import { Dependencies } from '../../src/forges/local/backlog/dependencies.ts'
import { parseBacklog } from '../../src/forges/local/backlog/markdown.ts'
import { inMilestone, isFinished } from '../../src/forges/local/backlog/select.ts'
import { parseRemote } from '../../src/forges/remotes.ts'
import { ChannelName, MemberName } from '../../src/protocol/core/fields.ts'
import { projectNames } from '../../src/protocol/core/project-names.ts'

function sorted(text: string, name = 'next') {
  const backlog = parseBacklog(text, [name])
  const { taken, leftOut } = inMilestone({ ...backlog, file: 'B.md' }, name)
  const dependencies = new Dependencies(backlog.entries, 'B.md')
  const lines = taken.map((entry) =>
    isFinished(entry)
      ? `done ${entry.title}`
      : [entry, ...dependencies.of(entry)].map(({ title }) => title).join(' < '),
  )
  return { taken, lines, leftOut: Object.fromEntries(leftOut.map(({ title, reason }) => [title, reason])) }
}

const read = (text: string, name?: string) => sorted(text, name).lines

test.each([
  [
    'headings under a title',
    '# Backlog\nIntro\n## A\nText\n### Notes\n- [ ] criterion\n## B\n**Depends on:** #1',
    ['A', 'B < A'],
  ],
  ['top-level headings, with CRLF', '# A\r\nText\r\n# B\r\nBlocked by A.\r\n', ['A', 'B < A']],
  ['one heading', '# Fix the build\nIt is red.', ['Fix the build']],
  [
    'a checklist',
    '- [x] A\n* [ ] B (depends on #1)\n  - [ ] step\n1. [ ] C: depends on 1 and 2\n- a note',
    ['done A', 'B < A', 'C < A < B'],
  ],
  [
    'numbers of its own',
    '## #10 A\n- [ ] criterion\n## 20. B\ndepends on #10\n## ~~Issue 30: C~~',
    ['A', 'B < A', 'done C'],
  ],
  [
    'titles with commas',
    '## Salt, and pepper\n## Sand\n## C\nDepends on "salt, and pepper", Sand',
    ['Salt, and pepper', 'Sand', 'C < Salt, and pepper < Sand'],
  ],
  ['prose and code', '## A\nIt depends on the weather.\n```\n## B\ndepends on #9\n```', ['A']],
  ['dependencies in a list', '## A\n## B\n## C\nDepends on:\n\n- #1\n- B\n\nMore.', ['A', 'B', 'C < A < B']],
  [
    'a title that only sounds like one',
    '- [ ] Price depends on size\n- [ ] B depends on #1',
    ['Price depends on size', 'B < Price depends on size'],
  ],
  ['pasted text', '##\u00a0A\n##\u00a0B\ndepends\u00a0on #1', ['A', 'B < A']],
  ['groups', '# Next\n## Front\n- [ ] A\n## Back\n### B\nText', ['A', 'B']],
  [
    'other marks',
    '- [/] A\n- [~] B\n- [] C\n- [✓] D\n- ✅ E\n- ☐ F\n- [ x ] G',
    ['A', 'B', 'C', 'done D', 'done E', 'F', 'done G'],
  ],
  ['boxes typed in a hurry', '-[ ] A\n[ ] B\n• [x] C\n- [ ]D\n```\n[ ] code\n```', ['A', 'B', 'done C', 'D']],
  [
    'wrapped lists',
    '> - [ ] A\n\n<details>\n- [ ] B\n</details>\n\nAlso:\n\n    - [ ] C\n\n<!--\n- [ ] no\n-->',
    ['A', 'B', 'C'],
  ],
  ['nesting', '# Next\n- Cart\n  - [ ] A\n    - [ ] step\n- [x] B\n  - [ ] C', ['A', 'done B', 'C']],
  ['plain bullets', '## Next\nOur aim.\n- A\n- B (after #1)\n## Later\n- C', ['A', 'B < A']],
  [
    'other ways to say done',
    '## A ✅\nx\n## B (done)\nx\n## C\n**Status:** Completed\n## D\nSteps:\n- [x] one\n## ~~E~~ too\n## F\nStatus: open',
    ['done A ✅', 'done B (done)', 'done C', 'done D', 'done E too', 'F'],
  ],
  [
    'ids',
    '- [ ] **SHOP-1**: A\n- [ ] [SHOP-2] B\n- [ ] SHOP-3 C, blocked by shop-1 (the cart) and B\n- [ ] SHOP-4 D (depends on SHOP-1–SHOP-3)',
    [
      '**SHOP-1**: A',
      '[SHOP-2] B',
      'SHOP-3 C < **SHOP-1**: A < [SHOP-2] B',
      'SHOP-4 D < **SHOP-1**: A < [SHOP-2] B < SHOP-3 C',
    ],
  ],
  [
    'ids in headings, and in steps',
    '# Next\n## Phase 1\nWhy.\n### T-1: A\n- [ ] T-9 step\n### T-2: B\n- **Blocked by**: T-1\n### T-3: C\nDependencies: T-9\nIt depends on UTF-8.',
    ['T-1: A', 'T-2: B < T-1: A', 'T-3: C < T-1: A'],
  ],
  [
    'numbered parts',
    '# Next\n## 1. Set up\n- [x] 1.1 A\n## 2. Build\n- [ ] 2.1 B (needs 1.1)',
    ['done 1.1 A', '2.1 B < 1.1 A'],
  ],
  [
    'status fields',
    [
      '## A\n**Status:** ✅ Done (3 May)',
      '## B\n**Priority:** High | **Status:** Merged in #45',
      '## C\n| Field | Value |\n|---|---|\n| Status | Completed on 3 March |',
      "## D\nStatus: Won't fix - too costly",
      '## E\nStatus: Done except for the tests',
      '## F\n| Status | Done |\n|---|---|\n| 404 | no |',
    ].join('\n'),
    ['done A', 'done B', 'done C', 'E', 'F'],
  ],
  [
    'remarks',
    '- [ ] A — shipped in v0.8\n- [ ] :white_check_mark: B\n- [ ] C **DONE**\n- [ ] Mark it with a ✅\n- [ ] ~~D~~ E',
    ['done A — shipped in v0.8', 'done :white_check_mark: B', 'done C **DONE**', 'Mark it with a ✅', 'E'],
  ],
  [
    'headings with pictures and dates',
    "# Next\n## Shipped in 2025\n- A\n## What's done\n- B\n## ✅ v0.9\n- C\n## 🚧 In Progress\n- D\n- E\n## ❌ v2\n- F",
    ['done A', 'done B', 'done C', 'D', 'E'],
  ],
  [
    'dependencies as links, backwards and wrapped',
    '- [ ] T1 A\n  Blocks: T2\n- [ ] T2 B\n- [ ] T3 C\n  **Prerequisites:** [T1](#a), `T2`\n- [ ] T4 D (depends on T1,\n  T3)',
    ['T1 A', 'T2 B < T1 A', 'T3 C < T1 A < T2 B', 'T4 D < T1 A < T3 C'],
  ],
  [
    'tasks with their order and a checklist below',
    [
      '# Next\n## Phase 1\n- [ ] T1 A\n- [ ] T2 B\n- [ ] T3 C\n- [ ] T4 D\n- [ ] T5 E',
      '## Dependencies\n- Tests (T1-T2) before the model (T3)\n- T3 blocks T4, T9\n- T5 depends on T4\n- T1 does not depend on T5',
      '## Validation Checklist\n- [ ] Each task names a file',
    ].join('\n'),
    ['T1 A', 'T2 B', 'T3 C < T1 A < T2 B', 'T4 D < T3 C', 'T5 E < T4 D'],
  ],
  [
    'words that only look like a status',
    [
      '- [ ] A - fixed 240px width\n- [ ] B (fixed 2 columns)\n- [ ] ❌ C fails\n- [ ] 🚫 D',
      '- [ ] E\n  status: completed | failed\n- [ ] F\n  status: draft | published',
      '- [ ] G\n  Status: fixed in 1.2, but back in 1.4\n- [ ] H\n  Status: done | 3 May\n- [ ] I\n  Status: Done on May 3, 2026 by @ann',
    ].join('\n'),
    ['A - fixed 240px width', 'B (fixed 2 columns)', '❌ C fails', '🚫 D', 'E', 'F', 'G', 'done H', 'done I'],
  ],
  [
    'statuses with more said',
    ['Done in #45, thanks Ann', 'Shipped in v2.1 beta', 'Done 3rd of March', 'Done | high', 'Fixed 2026-03-01']
      .map((status, at) => `- [ ] ${'ABCDE'[at]}\n  Status: ${status}`)
      .join('\n'),
    ['done A', 'done B', 'done C', 'done D', 'done E'],
  ],
  ['text from a terminal', '--- \ntitle: Plans \n--- \n\x1b[32m- [ ] A\x1b[0m\n- [ ] B', ['A', 'B']],
  ['front matter', '---\ntitle: Plans\n---\n- [ ] A\n  Depends on: none', ['A']],
  ['milestones', '## Milestone: old\n- [ ] A\n## Next (May)\nOur aim.\n- [ ] B, depends on A', ['B < A']],
])('reads a backlog of %s', (_, text, expected) => {
  expect(read(text)).toEqual(expected)
})

test('dependencies by id and by a title with brackets are kept', () => {
  const payments = 'Add payments (card/cash/gift voucher) to the till'
  const lines = [
    'T005 Add receipts',
    'T006 Mail receipts (depends on T005)',
    payments,
    `Add refunds, depends on ${payments}`,
  ]
  expect(read(`# Backlog\n\n${lines.map((line) => `- [ ] ${line}\n`).join('')}`, 'Backlog')).toEqual([
    'T005 Add receipts',
    'T006 Mail receipts < T005 Add receipts',
    payments,
    `Add refunds < ${payments}`,
  ])
})

test('what follows a dependency on its line reaches the worker', () => {
  expect(sorted('- [ ] T1 A\n- [ ] T2 B (depends on T1) in src/b.py').taken[1].body).toContain('in src/b.py')
})

const TASKS = `# Tasks: Gift cards

**Input**: the design notes.

## Format: \`[ID] [P?] Description\`

- **[P]**: may be done side by side

## Phase 1: Setup

**Purpose**: get the tables in place.

- [x] T001 Add the cards table
- [x] T002 [P] Add the model

## Phase 2: Redeem a card

**Goal**: a card pays for an order.

### Tests

- [X] T003 Add the endpoint

### Implementation

- [ ] T004 Show the balance (depends on T003)

**Checkpoint**: it can be shown.

## Order of work

### Within each phase

- Phase 2 depends on Phase 1

## Parallel example

Start both at once.

## Notes

- Commit after each task
`

test.each(['gift-cards', 'Tasks: Gift cards', 'Phase 2', 'redeem a card', 'B.md'])(
  "spec-kit's tasks, as %s",
  (name) => {
    const open = read(TASKS, name).filter((line) => !line.startsWith('done'))
    expect(open).toEqual(['T004 Show the balance < T003 Add the endpoint'])
  },
)

const ROADMAP = `# Roadmap
## Vision
A shop for all.
## Why we do this
Because.
## Version 1.0 (May)
The first one that sells.
- [ ] Add the cart
  - [ ] with a total
- [-] Add a fax
- [?] Add coupons
- Ask Legal first
## Checkout
It has to be fast.
- [ ] Cache prices
- [x] Load less
## Version 2.0
- [ ] Rewrite everything

| Task | Owner |
|---|---|
| Move | Ann |
## Won't do
- [ ] Drop the old database
## Done
### The logo
It is blue.
`

test('a name takes its heading, and all else that is open is listed with a reason', () => {
  const { taken, lines, leftOut } = sorted(ROADMAP, 'v1.0')
  expect(lines).toEqual(['Add the cart'])
  expect(taken[0].body).toMatch(/The first one that sells[\s\S]*with a total/)
  expect(leftOut).toMatchObject({
    'with a total': expect.stringContaining('a step of "Add the cart"'),
    'Add a fax': expect.stringContaining('not to be done'),
    'Add coupons': expect.stringContaining('[?]'),
    'Ask Legal first': expect.stringContaining('no box'),
    'Rewrite everything': expect.stringContaining('"Version 2.0"'),
    'Drop the old database': expect.stringContaining("Won't do"),
    'The logo': 'It is finished.',
  })
})

test('the title takes all that is wanted, and a name that is no heading takes nothing', () => {
  const { lines, leftOut } = sorted(ROADMAP, 'roadmap')
  expect(lines).toEqual(['Add the cart', 'Cache prices', 'done Load less', 'Rewrite everything', 'done The logo'])
  expect(Object.keys(leftOut)).toEqual(
    expect.arrayContaining(['Vision', 'Why we do this', 'The table under "Version 2.0"', 'Drop the old database']),
  )
  expect(read(ROADMAP, "Won't do")).toEqual(['Drop the old database'])
  const hint = expect.stringContaining('"Version 1.0 (May)", "Checkout", "Version 2.0"')
  for (const name of ['v3', 'v1', 'launch'])
    expect(() => read(ROADMAP, name)).toThrow(expect.objectContaining({ hint }))
  expect(() => read('# v1\n- [ ] A', 'launch')).toThrow('has no milestone "launch"')
})

test('says what is wrong with a backlog', () => {
  expect(() => read('## A\nDepends on #3')).toThrow('In B.md, "A" depends on #3, which is not there.')
  expect(() => read('## Parse it\n## B\nDepends on Prase it')).toThrow('depends on Prase it, which is not there')
  expect(() => read('- [ ] T001 A\n- [ ] T002 B (depends on T009)')).toThrow('depends on T009, which is not there')
  expect(() => read('- [ ] A\n- [ ] B, depends on the new till')).toThrow('depends on the new till, which is not there')
  expect(() => read('- [ ] T001 A\n- [ ] T001 B\n- [ ] C (after T001)')).toThrow('both "T001 A" and "T001 B"')
  expect(() => read('# Backlog\n\nNothing yet.')).toThrow('B.md holds no issue.')
  expect(() => read('## Milestone one\n- [ ] A')).toThrow('B.md has no milestone "next".')
})

test.each([
  ['git@github.com:acme/app.git', 'github.com'],
  ['https://me@GitHub.com/acme/app/', 'github.com'],
  ['ssh://git@git.example.com:2222/acme/app.git', 'git.example.com'],
  ['/srv/git/acme/app.git', null],
])('finds the repository in %s', (url, host) => {
  expect(parseRemote(url)).toEqual({ host, repo: 'acme/app' })
})

test('names are prefixed, and stay valid and distinct however long their parts', () => {
  const { leads, channel, worker } = projectNames('app')
  expect([leads, channel(42), worker(42)]).toEqual(['#app-leads', '#app-issue-42', 'app-worker-42'])
  expect(projectNames('app', 'acme/Web.js').channel(42)).toBe('#app-web-js-issue-42')
  const [one, two] = ['a/one', 'a/two'].map((repo) => projectNames('p'.repeat(32), repo))
  expect(MemberName.parse(one.reviewer(9_999_999))).not.toBe(two.reviewer(9_999_999))
  expect(ChannelName.parse(one.channel(9_999_999))).not.toBe(two.channel(9_999_999))
})
