import { readFileSync, writeFileSync } from 'node:fs'
import { sql } from 'kysely'
import { describe, expect, test } from 'vitest'
import { Settings } from '../../src/protocol/settings.ts'
import { MIGRATIONS } from '../../src/store/migrate.ts'
import { exportText, importLines } from '../../src/store/transfer/format.ts'
import { transfersOf } from '../../src/store/transfer/tables.ts'
import { startHub, texts } from '../support/hub.ts'
import { refused } from '../support/refusal.ts'
import { newDatabase, newSqlitePath, openAt } from '../support/stores.ts'

const transfers = (place: string) =>
  transfersOf(place, Settings.parse({ databaseUrl: place.startsWith('postgres') ? place : undefined }))

async function exported(place: string, meanwhile = async () => {}) {
  let text = ''
  await (await transfers(place)).read(async (snapshot) => {
    for await (const piece of exportText(snapshot, {})) {
      text += piece
      await meanwhile()
    }
  })
  return text.trimEnd().split('\n')
}

const imported = async (place: string, lines: string[], replace = false) =>
  importLines(await transfers(place), lines as never, replace)

async function busyTeam(place: string) {
  const team = await startHub({}, place)
  const bob = await team.hosted('bob')
  await team.alice.send('#team', '@bob où est 東京? "\\ \u2028 🚀', {
    title: 'Maps',
    tags: ['geo'],
    artifacts: ['a.md'],
  })
  await bob.answer('In Japan')
  await team.alice.send('@bob', 'still open')
  await team.alice.call('grants.add', { root: null, grant: { kind: 'host', value: 'api.example.com' } })
  await Promise.all(Array.from({ length: 210 }, (_, index) => team.alice.send('#team', `filler ${index}`)))
  await team.alice.call('messages.search', { query: 'japan' })
  return { ...team, bob }
}

test.each([
  ['SQLite', async () => newSqlitePath()],
  ['PostgreSQL', () => newDatabase('')],
])("on %s, someone else's table is neither exported nor dropped", async (_, newPlace) => {
  const place = await newPlace()
  const team = await startHub({}, place)
  const tablesIn = (lines: string[]) => Object.keys(JSON.parse(lines.at(-1)).end)
  await team.store.write(({ db }) => sql`create table invoices (id text)`.execute(db))
  const all = await team.store.write(({ db }) => db.introspection.getTables())
  await team.close()

  const lines = await exported(place)
  const ours = all.map(({ name }) => name).filter((name) => !/^(invoices|search)/.test(name))
  expect(tablesIn(lines).sort()).toEqual([...new Set(ours)].sort())
  await refused(imported(place, lines, true), 'conflict', 'the table "invoices"')
  await imported(newSqlitePath(), lines)
})

test('a team moves to PostgreSQL and back with its ids, credentials, inbox and search', async () => {
  const [first, second, third] = [newSqlitePath(), await newDatabase(''), newSqlitePath()]
  const team = await busyTeam(first)
  const before = await team.alice.read('#team')
  await team.close()
  const original = await exported(first)
  await imported(second, original)
  const viaPostgres = await exported(second)
  expect(viaPostgres.slice(1)).toEqual(original.slice(1))
  await imported(third, viaPostgres)
  expect((await exported(third)).slice(1)).toEqual(original.slice(1))

  for (const place of [second, third]) {
    const { as } = await startHub({}, place)
    const alice = as(team.alice.token)
    expect(await alice.read('#team')).toEqual(before)
    expect(await as(team.bob.token).inbox()).toMatchObject([{ message: { text: 'still open' } }])
    expect(texts(await alice.call('messages.search', { query: 'japan' }))).toEqual(['In Japan'])
    const { id } = await alice.send('#team', 'new')
    expect((await alice.read('#team')).at(-1).id).toBe(id)
  }
})

describe.each([
  { kind: 'SQLite', empty: async () => newSqlitePath() },
  { kind: 'PostgreSQL', empty: () => newDatabase('') },
])('$kind', ({ empty }) => {
  test('every table that a migration makes is exported, with all its rows', async () => {
    const place = await empty()
    const migrations = [...MIGRATIONS, () => `create table extra (id text);\ninsert into extra values ('x')`]
    await (await openAt(place, { migrations })).close()
    const source = migrations.map((migration) => migration({ integer: 'integer', searchTables: '' })).join('\n')
    const renamed = new Map(
      [...source.matchAll(/alter table (\w+) rename to (\w+)/g)].map(([, from, to]) => [from, to]),
    )
    const tables = ['meta', ...[...source.matchAll(/create table (\w+)/g)].map(([, name]) => renamed.get(name) ?? name)]
    const lines = await exported(place)
    expect(Object.keys(JSON.parse(lines.at(-1)).end)).toEqual(tables.sort())
    expect(lines).toContain('{"table":"extra","row":{"id":"x"}}')
  })

  test('an export is of one instant, whatever is written meanwhile', async () => {
    const team = await startHub({}, await empty())
    await team.add('bob')
    await team.alice.send('@bob', 'before')
    const lines = await exported(team.path, () => team.alice.send('@bob', 'meanwhile'))
    expect(await imported(await empty(), lines)).toMatchObject({ messages: 1, deliveries: 1 })
  })

  test('an import is all or nothing, and says what is wrong', async () => {
    const source = await busyTeam(newSqlitePath())
    const good = await exported(source.path)
    const target = await startHub({}, await empty())
    await target.alice.send('#team', 'mine')
    await refused(imported(target.path, good, true), 'conflict', 'A hub is running')
    await target.close()
    const before = (await exported(target.path)).slice(1)
    await refused(imported(target.path, good), 'confirmation_required', 'already')

    const edit = (from: RegExp, to: string) => good.map((line) => line.replace(from, to))
    const faults = [
      [[], /does not start/],
      [good.slice(0, -1), /cut short/],
      [good.toSpliced(-5, 1), /should hold/],
      [good.with(-3, '{"table":'), /line \d+ is not JSON/],
      [[...good, good[1]], /after the end/],
      [edit(/"halted_chains":0,/, ''), /halted_chains is missing/],
      [edit(/"table":"turns"/, '"table":"nope"'), /no table "nope"/],
      [edit(/"hop":0/, '"hop":"x"'), /hop is missing or is not valid integer/],
      [edit(/"hop":0/, '"hop":0,"more":1'), /has a column/],
      [edit(/("table":"messages","row":\{"seq":)\d+/, '$17'), /unique/i],
      [edit(/"author_id":"u\./, '"author_id":"x.'), /refers to|foreign key/],
      [edit(/"schema":\d+/, '"schema":999'), /newer Bullpen/],
    ] as const
    for (const [lines, fault] of faults) await expect(imported(target.path, [...lines], true)).rejects.toThrow(fault)
    expect((await exported(target.path)).slice(1)).toEqual(before)
    await imported(target.path, good, true)
    expect((await exported(target.path)).slice(1)).toEqual(good.slice(1))
  })

  test('an export of an older version is migrated as it comes in', async () => {
    const [old, place] = [newSqlitePath(), await empty()]
    const store = await openAt(old, { migrations: MIGRATIONS.slice(0, 1) })
    await store.write(({ db }) => sql`insert into halted_chains values (7)`.execute(db))
    await store.close()
    await imported(place, await exported(old))
    const lines = await exported(place)
    expect(JSON.parse(lines[0]).schema).toBe(MIGRATIONS.length)
    expect(lines).toContain('{"table":"halted_chains","row":{"chain":7}}')
  })
})

test('a SQLite store that is too damaged to open can be replaced, and is kept', async () => {
  const source = await startHub({}, newSqlitePath())
  await source.alice.send('#team', 'saved')
  const path = newSqlitePath()
  writeFileSync(path, 'rubble'.repeat(1000))
  await imported(path, await exported(source.path), true)
  expect(texts(await (await startHub({}, path)).alice.read('#team'))).toEqual(['saved'])
  expect(readFileSync(`${path}.replaced`, 'utf8')).toBe('rubble'.repeat(1000))
})
