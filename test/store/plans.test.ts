import Database from 'better-sqlite3'
import { expect, onTestFinished, test, vi } from 'vitest'
import { startHub } from '../support/hub.ts'

/** Steps that take longer the longer a team's history is. The partial index holds only what is still owed. */
const GROWS =
  /^SCAN (deliveries|messages|events|turns)\b(?!.* deliveries_owed)|^SEARCH deliveries .*\((member_id=\?( AND id>\?)?|rowid>\?)\)$/

test('no query on the way of a mention reads the whole history', async () => {
  const prepare = vi.spyOn(Database.prototype, 'prepare')
  onTestFinished(() => prepare.mockRestore())
  const { alice, hosted, hub, path } = await startHub()
  const bob = await hosted('bob')
  prepare.mockClear()
  await alice.send('#team', '@bob hello')
  await alice.call('messages.send', { to: '@bob', text: 'a line from IRC', pasted: true })
  await bob.inbox()
  await bob.answer('hello yourself')
  await alice.call('messages.list', { in: '#team' })
  await alice.call('agents.list', {})
  await hub.sweep()
  await hub.stats()

  const queries = prepare.mock.calls.map(([text]) => text).filter((text) => /^(select|update|delete)/.test(text))
  const file = new Database(path, { readonly: true })
  onTestFinished(() => void file.close())
  const slow = queries.flatMap((text) => {
    const steps = file.prepare(`explain query plan ${text}`).all([...text.matchAll(/\?/g)].map(() => 1))
    return steps.filter(({ detail }) => GROWS.test(detail)).map(({ detail }) => `${detail}: ${text}`)
  })
  expect(queries.length).toBeGreaterThan(20)
  expect(slow).toEqual([])
})
