import { expect, test } from 'vitest'
import { allTasks, columnsOf, entangled } from '../../src/ui/model/work/board.ts'
import { lineagesFor } from '../../src/ui/model/work/decisions.ts'
import { runStatus } from '../../src/ui/model/work/runs.ts'
import { excerpt, parseSearch, SEARCH_PAGE, searchFor } from '../../src/ui/model/work/search.ts'
import { seriesOf, startsOf } from '../../src/ui/model/work/spend.ts'
import { startHub, texts } from '../support/hub.ts'
import { addSampleWork } from '../support/sample-work.ts'

async function withSampleWork() {
  const team = await startHub()
  await addSampleWork(team.alice.client, (token) => team.as(token).client, '#team')
  return { ...team, load: (query) => query.load(team.alice.client, undefined, new AbortController().signal) }
}

const titles = (all) => all.map(({ title }) => title)

test('the board puts each task in the column of what it waits for', async () => {
  const { load } = await withSampleWork()
  expect(columnsOf(await load(allTasks())).map(({ stage, tasks }) => [stage, titles(tasks)])).toEqual([
    ['blocked', ['Invoices with VAT and coupons', 'Release the new checkout']],
    ['ready', ['Show the rounding on receipts']],
    ['in progress', ['Coupons']],
    ['in review', ['Read the VAT rate from the country']],
    ['done', ['Store prices as whole cents']],
  ])
})

test('the graph leaves out lone tasks, and groups that are finished', () => {
  const task = (id, state, ...needs) => ({ id, state, needs })
  const live = [task('a', 'done'), task('b', 'done', 'a'), task('c', 'open', 'b')]
  expect(entangled([task('lone', 'open'), ...live, task('x', 'done'), task('y', 'cancelled', 'x')])).toEqual(live)
})

test('decisions are grouped into lineages, whether listed or searched for', async () => {
  const { load } = await withSampleWork()
  const chains = async (query) =>
    (await load(lineagesFor(query))).map(({ head, replaced }) => texts([head, ...replaced]))
  const money = [expect.stringContaining('whole cents'), expect.stringContaining('floats')]
  expect(await chains('')).toEqual([[expect.stringContaining('API')], money])
  expect(await chains('floats')).toEqual([money])
})

test('a run that had no checks never reads as plainly completed', () => {
  const run = { status: 'completed', active: false, waitingFor: null }
  expect(runStatus({ ...run, verified: true })).toEqual({ words: 'completed', tone: 'good' })
  expect(runStatus({ ...run, verified: false })).toEqual({ words: 'completed, unverified', tone: 'needs' })
})

test('search takes filters, and pages with nothing lost or repeated', async () => {
  const { alice, load } = await withSampleWork()
  expect(parseSearch(' in:#a  from:@b in: x')).toEqual({ words: ['in:', 'x'], in: '#a', author: '@b' })
  expect(texts((await load(searchFor('floats from:@maya in:#design'))).messages)).toEqual(['Floats or integers?'])

  const sent = Array.from({ length: SEARCH_PAGE + 2 }, (_, index) => `needle ${index}`)
  await alice.call('messages.sendMany', { messages: sent.map((text) => ({ to: '#team', text })) })
  const first = await load(searchFor('needle'))
  const second = await load(searchFor('needle', first.messages.at(-1).id))
  expect([first.hasMore, second.hasMore]).toEqual([true, false])
  expect(texts([...first.messages, ...second.messages])).toEqual(sent.toReversed())
})

test('an excerpt is cut round the first match, and a query is never a pattern', () => {
  expect(excerpt(`${'a '.repeat(50)}Needle ${'b '.repeat(50)}`, ['needle'], 12)).toEqual(['…a a ', 'Needle', ' b…'])
  expect(excerpt('f(x) [y', ['f(x', '['], 50)).toEqual(['', 'f', '(', 'x', ') [y'])
  expect(excerpt('plain', ['.*'], 50)).toEqual(['plain'])
})

test('spend is added up by local day, with the smallest spenders as one series', () => {
  const at = (day: number, hour: number) => new Date(2027, 2, day, hour)
  const starts = startsOf('7 days', at(30, 15).getTime())
  expect([starts[0], starts[6]]).toEqual([at(24, 0).getTime(), at(30, 0).getTime()])
  const row = (agent, day, hour, tokens) => ({ agent, hour: at(day, hour).toISOString(), tokens, costUsd: null })
  const hours = [row('a', 29, 0, 5), row('a', 29, 23, 4), row('a', 30, 0, 3), row('b', 24, 1, 2), row('c', 24, 2, 1)]
  const report = { starts, hours, agents: [{ agent: 'a' }, { agent: 'b' }, { agent: 'c' }] }
  expect(seriesOf(report, 'tokens', 2)).toEqual([
    { name: 'a', values: [0, 0, 0, 0, 0, 9, 3] },
    { name: '2 others', values: [3, 0, 0, 0, 0, 0, 0] },
  ])
  expect(seriesOf(report, 'cost', 3).flatMap(({ values }) => values)).toEqual(Array(21).fill(0))
})
