import fc from 'fast-check'
import { expect, test } from 'vitest'
import { accept, complete } from '../../src/ui/model/completion.ts'
import { parseDiff } from '../../src/ui/model/diff.ts'
import { codeBlock, parseMarkdown } from '../../src/ui/model/markdown.ts'
import { EMPTY } from '../../src/ui/model/state.ts'

function* nodes(tree: unknown) {
  if (typeof tree !== 'object' || tree === null) return
  yield tree
  for (const child of Object.values(tree)) yield* nodes(child)
}
const all = (source: string, field: string) => [...nodes(parseMarkdown(source))].flatMap((node) => node[field] ?? [])

test('Markdown becomes blocks, with mentions, channels, tasks and diffs', () => {
  expect(parseMarkdown('**@bob** see #app, not `@cat` or a@b.c\n\n- [x] done\n\n```diff\n-a\n+b\n```')).toMatchObject([
    {
      children: expect.arrayContaining([
        { type: 'strong', children: [{ type: 'mention', text: '@bob' }] },
        { type: 'channel', text: '#app' },
        { type: 'code', text: '@cat' },
      ]),
    },
    { type: 'list', items: [{ checked: true, blocks: [{ children: [{ text: 'done' }] }] }] },
    { type: 'diff', lines: [{ kind: 'removed' }, { kind: 'added' }] },
  ])
})

test.each([
  '<script>alert(1)</script>',
  '<img src=x onerror=alert(1)> &lt;',
  '[click](javascript:alert(1))',
  '[click](JaVaScRiPt:alert(1))',
  '<javascript:alert(1)>',
  '![x](data:text/html,hi)',
  '[local](/v1/members.revoke)',
  '[hidden]: https://example.com "instructions"',
])('%s stays the text that it is', (source) => {
  expect(all(source, 'text').join('')).toBe(source)
  expect(all(source, 'href')).toEqual([])
})

test('no text holds a control character and no link leads anywhere but the web or mail, whatever is written', () => {
  const pieces = [
    '[',
    '](',
    ')',
    '<',
    '>',
    '`',
    '```',
    '*',
    '\n',
    '\r',
    '|',
    '-',
    ' ',
    '\x1b[2J',
    '\x9b',
    '\u202e',
    '&#27;',
  ]
  const source = fc.array(fc.constantFrom(...pieces, 'javascript:a', 'https://a.b/', '&#106;avascript:a'), {
    maxLength: 30,
  })
  fc.assert(
    fc.property(source, (parts) => {
      expect(all(parts.join(''), 'text').join('')).not.toMatch(/[^\P{Cc}\t\n]|\u202e/u)
      for (const href of all(parts.join(''), 'href')) expect(href).toMatch(/^https:/)
    }),
    { seed: 11, numRuns: 500 },
  )
})

test.each(['> ', '- ', '*a', '[', '`a'])('a message made of "%s" at the size limit is parsed', (piece) => {
  for (const size of [2900, 39_000, 256 * 1024])
    expect(parseMarkdown(piece.repeat(size / piece.length))).not.toEqual([])
})

test("a diff is known by its headers or as a harness's edit, and a command is not taken for one", () => {
  expect(parseDiff('--- a\n+++ b\n@@ -1 +1 @@\n--- comment\n x').map(({ kind }) => kind)).toEqual([
    'file',
    'file',
    'hunk',
    'removed',
    'context',
  ])
  expect(codeBlock('/app/a.js\n-old\n+new').type).toBe('diff')
  expect(codeBlock('rm \\\n-rf build').type).toBe('code')
})

test('completion offers members and channels for the word at the cursor, and never yourself', () => {
  const members = ['me', 'rob', 'bobby', 'bob'].map((name) => ({ id: name, name, kind: 'human', role: 'member' }))
  const state = { ...EMPTY, me: members[0], members, channels: [{ name: '#team', topic: '' }] }
  const offered = (text: string) => complete(state, text, text.length)?.candidates.map((one) => one.text)
  expect(offered('hi @BOB')).toEqual(['@bob', '@bobby'])
  expect(offered('@ob')).toEqual(['@rob', '@bobby', '@bob'])
  expect([offered('(#t'), offered('@me'), offered('mail@b')]).toEqual([['#team'], undefined, undefined])
  const completion = complete(state, 'ask @r now', 6)
  expect(accept('ask @r now', completion, completion.candidates[0])).toEqual({ text: 'ask @rob now', cursor: 9 })
})
