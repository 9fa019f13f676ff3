import fc from 'fast-check'
import { expect, test } from 'vitest'
import { isoTime } from '../../src/lib/time.ts'

test('a time is written as Date writes it, whichever time came before', () => {
  const start = fc.date({ noInvalidDate: true, min: new Date('1900-01-01'), max: new Date('2200-01-01') })
  fc.assert(
    fc.property(start, fc.array(fc.integer({ min: -1500, max: 1500 })), (date, offsets) => {
      const times = offsets.map((offset) => date.getTime() + offset)
      expect(times.map(isoTime)).toEqual(times.map((time) => new Date(time).toISOString()))
    }),
    { seed: 1 },
  )
})
