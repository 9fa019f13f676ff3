import { expect, test } from 'vitest'
import { table } from '../../src/cli/shell/wording.ts'

test('columns line up under wide characters', () => {
  const rows = [
    ['日本語', 1],
    ['plain', null],
  ]
  expect(table(['TITLE', 'N'], rows, '')).toBe('TITLE   N\n日本語  1\nplain   -')
})
