import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { isOperation, operations } from '../../src/protocol/operations.ts'
import { CHECKOUT } from '../support/files.ts'

/** These wait for a runner, so silence does not show that the connection is dead. */
const WAITING = ['handoffs.request']

test('no call of a runner can hold an agent up for minutes on a half-open connection', () => {
  const directory = join(CHECKOUT, 'src/runner')
  const files = readdirSync(directory, { recursive: true, encoding: 'utf8' }).filter((name) => name.endsWith('.ts'))
  const named = files.flatMap((name) => [...readFileSync(join(directory, name), 'utf8').matchAll(/\('(\w+\.\w+)'/g)])
  const called = new Set(named.map(([, name]) => name).filter(isOperation))
  expect(called).toContain('usage.record')
  expect([...called].filter((name) => operations[name].repeat !== 'after-silence')).toEqual(WAITING)
})
