import { expect, test } from 'vitest'
import { readFrontMatter } from '../../src/config/front-matter.ts'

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
