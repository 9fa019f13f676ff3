import fc from 'fast-check'
import { expect, test } from 'vitest'
import { parseMentions } from '../../src/protocol/core/mentions.ts'

const names = (text: string) => parseMentions(text).map(({ spellings }) => spellings.at(-1))

test.each([
  ['@bob look', ['bob']],
  ['hey @Bob, and @BOB again, and @carol.', ['BOB', 'carol']],
  ['(@bob) [@carol] **@dave** _@erin_', ['bob', 'carol', 'dave', 'erin']],
  ["@bob's idea", ['bob']],
  ['@bob/@carol', ['bob', 'carol']],
  ['@app-worker-42: go', ['app-worker-42']],
  ['请@bob看一下', ['bob']],
  ['bob: look', ['bob']],
  ['bob, look', ['bob']],
  ['look bob: now', []],
  ['https://example.com/a', []],
  ['mail bob@example.com or first.last+tag@example.org or a_@example.org', []],
  ['see https://example.com/@bob and www.example.com/?u=@carol', []],
  ['install @scope/package', []],
  ['@josé', []],
  ['run `notify @bob` then tell @carol', ['carol']],
  ['``a ` @bob`` @carol', ['carol']],
  ['a lone ` then @bob', ['bob']],
  ['`one\n\n@bob two`', ['bob']],
  ['```ts\n@Component\n```\n@bob', ['bob']],
  ['~~~\n@bob\n```\n@carol', []],
  ['````\n```\n@bob\n```\n````\r\n@carol', ['carol']],
])('%j addresses %j', (text, expected) => {
  expect(names(text)).toEqual(expected)
})

test('a nick with brackets is tried whole before it is trimmed', () => {
  expect(parseMentions('@bob[m] hi')).toEqual([{ spellings: ['bob[m]', 'bob[m', 'bob'], explicit: true }])
})

test('nothing inside a fence addresses anyone', () => {
  const body = fc
    .string({ unit: fc.constantFrom('@bob', ' ', '\n', '`', 'x', ':') })
    .filter((text) => !text.includes('```'))
  fc.assert(
    fc.property(body, (text) => void expect(names(`see\n\`\`\`\n${text}\n\`\`\`\n@carol`)).toEqual(['carol'])),
    { seed: 1 },
  )
})

test.each(['@', '`', '@a', '`a``', ' ', '\n', '\n ', 'a.'])(
  'a message made only of %j is parsed to its end',
  (unit) => {
    expect(names(`x ${unit.repeat(250_000 / unit.length)}\n\n\`\`\`\n`.replace('x', '@bob'))).toContain('bob')
  },
)
