import { expect, test } from 'vitest'
import { changesIn } from '../../src/gateways/bridges/slack-history.ts'
import { plainText } from '../../src/gateways/bridges/slack-wire.ts'

const at = (second: number) => `${1_800_000_000 + second}.000100`
const taken = (second: number, parent = undefined) => ({
  id: at(second),
  parent: parent ? at(parent) : null,
  edited: null,
})

test('a gap in the history is a deletion only where Slack still shows something older', async () => {
  const roots = [{ ts: at(3) }, { ts: at(5), subtype: 'tombstone', latest_reply: at(7) }]
  const history = { before: async () => [], since: async () => roots, thread: async () => [{ ts: at(7) }] }
  const all = [taken(1), taken(2, 1), taken(3), taken(4), taken(5), taken(6, 5), taken(7, 5)]
  expect(await changesIn(history, at(7), all)).toEqual({ deleted: [4, 5, 6].map(at), edited: [], said: [] })
  roots.length = 0
  expect((await changesIn(history, at(7), all)).deleted).toEqual([])
})

test('a link keeps its address unless its label is that address', () => {
  const text =
    '<https://a.example/docs/README.md|README.md> <http://a.example|a.example> <mailto:a@a.example|a@a.example>'
  expect(plainText(text, 'U1')).toBe('README.md (https://a.example/docs/README.md) a.example a@a.example')
})
