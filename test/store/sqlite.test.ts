import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { sql } from 'kysely'
import { expect, onTestFinished, test } from 'vitest'
import { MIGRATIONS } from '../../src/store/migrate.ts'
import { openSqlite } from '../../src/store/sqlite.ts'
import { temporaryDirectory } from '../support/files.ts'
import { startHub, texts } from '../support/hub.ts'

const newPath = () => join(temporaryDirectory(), 'bullpen.db')
const withExtra = { migrations: [...MIGRATIONS, () => 'create table extra (id text)'] }

test('commits are synced to disk', async () => {
  const { store } = await startHub()
  const { rows } = await store.write(({ db }) => sql`select * from pragma_synchronous, pragma_journal_mode`.execute(db))
  expect(rows).toEqual([{ synchronous: 2, journal_mode: 'wal' }])
})

test('an older store is migrated with its contents', async () => {
  const team = await startHub()
  await team.alice.send('#team', 'kept')
  await team.close()
  const store = await openSqlite(team.path, withExtra)
  onTestFinished(() => store.close())
  expect((await sql`select * from extra`.execute(store.db)).rows).toEqual([])
  expect(texts(await store.db.selectFrom('messages').select('text').execute())).toEqual(['kept'])
})

test('a migration that fails changes nothing', async () => {
  const path = newPath()
  await (await openSqlite(path)).close()
  const broken = { migrations: [...MIGRATIONS, () => 'create table extra (id text);\nnonsense'] }
  await expect(openSqlite(path, broken)).rejects.toThrow(/nonsense/)
  await expect(openSqlite(path, withExtra).then((store) => store.close())).resolves.toBeUndefined()
})

test('a store from a newer version is refused untouched', async () => {
  const path = newPath()
  await (await openSqlite(path, withExtra)).close()
  const before = readFileSync(path)
  await expect(openSqlite(path)).rejects.toMatchObject({
    code: 'store_incompatible',
    message: expect.stringContaining('newer Bullpen'),
  })
  expect(readFileSync(path).equals(before)).toBe(true)
})

test('a file that is no database is refused untouched', async () => {
  const path = newPath()
  writeFileSync(path, 'my notes\n'.repeat(100))
  await expect(openSqlite(path)).rejects.toMatchObject({ code: 'store_incompatible' })
  expect(readFileSync(path, 'utf8')).toBe('my notes\n'.repeat(100))
})

test('writes that arrive together share a commit, and one that fails takes only itself back', async () => {
  const { store } = await startHub()
  const commits = []
  store.onCommit(({ events }) => commits.push(events.map(({ event }) => event.channel)))
  const write = (chain: number) =>
    store.write(async (tx) => {
      await tx.db.insertInto('halted_chains').values({ chain }).execute()
      tx.emit({ type: 'channel.created', channel: `#${chain}` }, 'team')
      if (chain === 2) throw new Error('refused')
    })
  const outcomes = await Promise.allSettled([1, 2, 3].map(write))
  expect(outcomes.map(({ status }) => status)).toEqual(['fulfilled', 'rejected', 'fulfilled'])
  expect(commits).toEqual([['#1', '#3']])
  expect(await store.db.selectFrom('halted_chains').selectAll().execute()).toEqual([{ chain: 1 }, { chain: 3 }])
})

test('a full database fails the send, still reads, and recovers when there is room', async () => {
  const { store, alice } = await startHub()
  const limitPages = (pages: number) => store.write(({ db }) => sql.raw(`pragma max_page_count = ${pages}`).execute(db))
  await alice.send('#team', 'before')
  await limitPages(1)
  await expect(alice.send('#team', 'x'.repeat(100_000))).rejects.toMatchObject({
    code: 'storage_failed',
    message: expect.stringContaining('the disk is full'),
  })
  expect(texts(await alice.call('messages.list', { in: '#team' }))).toEqual(['before'])
  await limitPages(1_000_000)
  await alice.send('#team', 'after')
  expect(texts(await alice.read('#team'))).toEqual(['before', 'after'])
  expect((await sql`select * from pragma_integrity_check`.execute(store.db)).rows).toEqual([{ integrity_check: 'ok' }])
})
