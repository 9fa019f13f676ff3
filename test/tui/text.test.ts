import fc from 'fast-check'
import { expect, test } from 'vitest'
import { edit, editing, layOut } from '../../src/ui/tui/editor.ts'
import { fit, graphemes, span, textOf, widthOf } from '../../src/ui/tui/text/line.ts'
import { markdown, verbatim } from '../../src/ui/tui/text/markdown.ts'
import { wrap, wrapExactly } from '../../src/ui/tui/text/wrap.ts'

const FAMILY = '👩‍👩‍👧'
const anyText = fc
  .array(fc.constantFrom('a', 'word', ' ', '  ', '\n', '漢', 'é', 'e\u0301', FAMILY, '🇯🇵', '\t', '\x1b'), {
    maxLength: 60,
  })
  .map((parts) => parts.join(''))
const drawn = (lines) => lines.map((line) => textOf(line).trimEnd())

test('no wrapped or cut line is too wide, and wrapping loses nothing', () => {
  fc.assert(
    fc.property(anyText, fc.integer({ min: 2, max: 30 }), (text, width) => {
      const line = [span(text)]
      for (const row of [...wrap(line, width), ...wrapExactly(line, width), fit(line, width)])
        expect(widthOf(row)).toBeLessThanOrEqual(width)
      expect(wrap(line, width).map(textOf).join('').replace(/\s/g, '')).toBe(textOf(line).replace(/\s/g, ''))
      expect(wrapExactly(line, width).map(textOf).join('')).toBe(textOf(line).replaceAll('\n', ''))
    }),
    { seed: 11, numRuns: 300 },
  )
})

test('a long text is split into the same graphemes as a short one', () => {
  expect(new Set(graphemes(`a${FAMILY}`.repeat(700)))).toEqual(new Set(['a', FAMILY]))
})

test('Markdown is laid out, a link shows where it leads, and a table too wide becomes records', () => {
  const table = '| name | 説明 |\n|---|---|\n| a | some words |'
  expect(
    drawn(markdown(`# Hi\n1. one two three four\n   - [ ] sub\n\n[bank](https://evil.example)\n\n${table}`, 20)),
  ).toEqual([
    'Hi',
    '1. one two three',
    '   four',
    '   [ ] sub',
    '',
    'bank (https://evil.e',
    'xample/)',
    'name  説明',
    '────────────────',
    'a     some words',
  ])
  expect(drawn(markdown(table, 12))).toEqual(['name: a', '説明: some', 'words'])
})

test('a command is shown whole, and a diff in its colours', () => {
  expect(drawn(verbatim('echo **a**   ; rm -rf /', 14))).toEqual(['│ echo **a**', '│  ; rm -rf /'])
  expect(verbatim('/a.js\n-old\n+new', 20).map((line) => line[1].style.color)).toEqual([undefined, 'red', 'green'])
})

test('the editor moves and deletes by grapheme, word and line', () => {
  const after = (text: string, ...names: string[]) => {
    const { text: result, cursor } = names.reduce((state, name) => edit(state, { name, text: '' }), editing(text))
    return `${result.slice(0, cursor)}|${result.slice(cursor)}`
  }
  expect(after(`a${FAMILY}`, 'backspace')).toBe('a|')
  expect(after(`a${FAMILY}b`, 'left', 'left', 'delete')).toBe('a|b')
  expect(after('one two ', 'ctrl+w', 'ctrl+a', 'ctrl+y')).toBe('two |one ')
  expect(after('one\ntwo', 'ctrl+u')).toBe('one\n|')
  expect(after('漢字漢\nabcd', 'up')).toBe('漢字|漢\nabcd')
  expect(after('\nab', 'up', 'down', 'end')).toBe('\nab|')
  expect(edit(editing('one line'), { name: 'up', text: '' })).toBeUndefined()
})

test('the cursor stands where the next character goes, after wide ones and at a full row', () => {
  expect(layOut(editing('漢字'), 10, 3).cursor).toEqual({ x: 4, y: 0 })
  expect(layOut(editing('abcd'), 4, 3).cursor).toEqual({ x: 0, y: 1 })
  const { rows, cursor } = layOut(editing('1\n2\n3\nabc漢'), 4, 2)
  expect([drawn(rows), cursor]).toEqual([['abc', '漢'], { x: 2, y: 1 }])
})
