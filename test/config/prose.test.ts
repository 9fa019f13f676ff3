import { expect, test } from 'vitest'
import { readFrontMatter } from '../../src/config/front-matter.ts'
import { homePaths } from '../../src/config/home.ts'
import { Roles } from '../../src/config/roles.ts'
import { temporaryDirectory, writeFiles } from '../support/files.ts'

const read = (yaml: string) =>
  Object.fromEntries(readFrontMatter('f.md', `---\n${yaml}\n---\n`).fields.map(({ key, value }) => [key, value]))

test.each([
  ['Use when: a test fails', 'Use when: a test fails'],
  ["Examples:\n  user: it's broken\n\n  agent: ok", "Examples: user: it's broken\nagent: ok"],
  ['Posts to #deploys', 'Posts to #deploys'],
  ['#deploys and nothing else', '#deploys and nothing else'],
  ['`make` targets', '`make` targets'],
  ['[beta] Lints', '[beta] Lints'],
  ['"Quick" fixes', '"Quick" fixes'],
  ['Plain # a comment: not kept', 'Plain'],
  ['"Quoted: fine" # a comment', 'Quoted: fine'],
  ['>-\n  Folded: fine\n  description: too: yes', 'Folded: fine description: too: yes'],
  ['\n  On its own line: fine', 'On its own line: fine'],
])('description: %j', (written, meant) => {
  expect(read(`description: ${written}\nname: next`)).toEqual({ description: meant, name: 'next' })
})

test('text inside another value is left alone, and a later fault keeps its line', () => {
  expect(read('example: |\n  description: a: b').example).toBe('description: a: b\n')
  expect(() => read('description: a: b\n  c\nname: x\nname: y')).toThrow('f.md, line 5')
})

test.each([
  [
    'examples that run on at the margin',
    'description: Paints. Examples:\\n<example>\\nContext: New\nuser: "Draw"\\nassistant: "Yes"\nuser: "More"\\n</example>\ncolor: green',
  ],
  [
    'real line breaks',
    'description: Paints pages.\n\nExamples:\n<example>\nContext: it\'s new\nuser: "Draw"\n</example>\n- and so on',
  ],
  [
    'keys of its own that are not YAML',
    'description: Paints\ntools: *\ncolor: #00ff00\nskills: [a\ntools: Read, Bash(git:*)',
  ],
])('a Claude Code agent file with %s is a role', (_, yaml) => {
  const root = writeFiles(temporaryDirectory(), {
    '.bullpen/roles/painter.md': `---\nname: painter\n${yaml}\nmodel: sonnet\npermisions: ask\n---\nYou design pages.\n`,
  })
  const role = new Roles(homePaths({ HOME: `${root}/home` }), { root, trusted: true, permissions: 'edits' }).get(
    'painter',
  )
  expect(role).toMatchObject({
    description: expect.stringMatching(/^Paints/),
    model: 'sonnet',
    text: 'You design pages.',
  })
  expect(role.warnings.at(-1)).toContain('Did you mean "permissions"?')
})
