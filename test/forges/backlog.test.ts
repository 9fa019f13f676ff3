import { expect, test } from 'vitest'
import { dependenciesOf, inMilestone, parseBacklog } from '../../src/forges/local/backlog.ts'
import { parseRemote } from '../../src/forges/remotes.ts'
import { ChannelName, MemberName } from '../../src/protocol/core/fields.ts'
import { projectNames } from '../../src/protocol/core/project-names.ts'

function read(text: string, name = 'next') {
  const entries = parseBacklog(text, [name])
  return inMilestone(entries, name, 'B.md').map((entry) =>
    [
      `${entry.done ? 'done ' : ''}${entry.title}`,
      ...dependenciesOf(entry, entries, 'B.md').map(({ title }) => title),
    ].join(' < '),
  )
}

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
  ['groups', '## Front\n- [ ] A\n## Back\n### B\nText', ['A', 'B']],
  ['milestones', '## Milestone: old\n- [ ] A\n## Next (May)\nOur aim.\n- [ ] B, depends on A', ['B < A']],
])('reads a backlog of %s', (_, text, expected) => {
  expect(read(text)).toEqual(expected)
})

test('says what is wrong with a backlog', () => {
  expect(() => read('## A\nDepends on #3')).toThrow('In B.md, "A" depends on #3, which is not there.')
  expect(() => read('## Parse it\n## B\nDepends on Prase it')).toThrow('depends on Prase it, which is not there')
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
