import fc from 'fast-check'
import { expect, test } from 'vitest'
import { formatLine, parseLine, splitText } from '../../../src/gateways/irc/line.ts'

const always = (arbitrary, check) =>
  fc.assert(
    fc.property(arbitrary, (value) => void check(value)),
    { seed: 3, numRuns: 2000 },
  )
const from = (...units: string[]) => fc.string({ unit: fc.constantFrom(...units), maxLength: 12 })
const SAFE = ['a', 'B', '#', '@', ';', '=', '\\', ':', 'é', '語', '😀']
const word = from(...SAFE).map((text) => `w${text}`)

test.each([
  ['ping', { command: 'PING', params: [] }],
  [':a!b@c  privmsg   #x  :hi :there ', { source: 'a!b@c', command: 'PRIVMSG', params: ['#x', 'hi :there '] }],
  ['TOPIC #x :', { params: ['#x', ''] }],
  ['@a=1\\s2\\:\\\\\\x\\;b;c=;d=1;d=e=f X', { tags: { a: '1 2;\\x', b: '', c: '', d: 'e=f' } }],
])('%j is parsed', (text, line) => {
  expect(parseLine(text)).toMatchObject(line)
})

test('a line that is written is read back the same', () => {
  const line = fc.record({
    tags: fc.dictionary(fc.constantFrom('a', '+b/c', 'time'), from(...SAFE, ' ', '\r', '\n'), {
      minKeys: 1,
      noNullPrototype: true,
    }),
    source: word,
    command: fc.constantFrom('PRIVMSG', 'JOIN', '001'),
    params: fc.tuple(fc.array(word, { maxLength: 4 }), from(...SAFE, ' ')).map(([middle, last]) => [...middle, last]),
  })
  always(line, (given) =>
    expect(parseLine(formatLine(given).slice(0, -2))).toEqual({ ...given, tags: { ...given.tags } }),
  )
})

test('a message to a channel is read the same by the short way and the long', () => {
  always(from(...SAFE, ' ', ' :'), (rest) =>
    expect(parseLine(`PRIVMSG #${rest}`)).toEqual(parseLine(`privmsg #${rest}`)),
  )
})

test('whatever its parts hold, a line is one line of the same command, within 512 bytes', () => {
  const hostile = fc.string({
    unit: fc.constantFrom(...SAFE, ' ', '\r', '\n', '\0', '\r\nQUIT :x'),
    maxLength: 300,
    size: 'max',
  })
  always(fc.array(hostile, { maxLength: 3 }), (params) => {
    const text = formatLine({ source: 'a', command: 'NOTICE', params })
    expect(text).toMatch(/^:a NOTICE[^\0\r\n]*\r\n$/)
    expect([Buffer.byteLength(text) <= 512, text.includes('\ufffd')]).toEqual([true, false])
  })
})

test('any input is either no line or one with a command', () => {
  always(fc.oneof(from(...SAFE, ' '), fc.string({ unit: 'binary' })), (text) =>
    expect(parseLine(text)?.command ?? 'none').toMatch(/^[^ :@]/),
  )
})

test('split text fits, breaks no character and joins up again', () => {
  always(
    fc.tuple(
      fc.string({ unit: fc.constantFrom(...SAFE, ' '), maxLength: 200, size: 'max' }),
      fc.integer({ min: 4, max: 60 }),
    ),
    ([text, bytes]) => {
      const pieces = splitText(text, bytes)
      expect(pieces.join('')).toBe(text)
      expect(pieces.every((piece) => piece.isWellFormed() && Buffer.byteLength(piece) <= bytes)).toBe(true)
    },
  )
})
