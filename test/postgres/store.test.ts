import { sql } from 'kysely'
import { expect, inject, onTestFinished, test, vi } from 'vitest'
import { MIGRATIONS } from '../../src/store/migrate.ts'
import { openPostgres } from '../../src/store/postgres/index.ts'
import { startHub, texts } from '../support/hub.ts'
import { query } from '../support/postgres.ts'
import { startProxy } from '../support/proxy.ts'
import { refused } from '../support/refusal.ts'
import { newDatabase, newSqlitePath, openAt } from '../support/stores.ts'

const withExtra = { migrations: [...MIGRATIONS, () => 'create table extra (id text)'] }
const announce = (tx) => tx.emit({ type: 'channel.created', channel: '#x' }, 'team')

async function open(url: string, options = {}) {
  const store = await openAt(url, options)
  onTestFinished(() => store.close())
  return store
}

async function proxied(url: string) {
  const proxy = await startProxy(url)
  onTestFinished(proxy.close)
  return proxy
}

test('hubs that start together migrate once, and their writers take turns', async () => {
  const url = await newDatabase('')
  const stores = await Promise.all([1, 2, 3].map(() => open(url)))
  const countUp = (store) =>
    store.write(async (tx) => {
      const { count } = await tx.db
        .selectFrom('halted_chains')
        .select((eb) => eb.fn.countAll().as('count'))
        .executeTakeFirst()
      await tx.db.insertInto('halted_chains').values({ chain: count }).execute()
      announce(tx)
    })
  await Promise.all(
    [...stores, ...stores].map(async (store) => {
      for (let round = 0; round < 10; round++) await countUp(store)
    }),
  )
  const events = await stores[0].db.selectFrom('events').select('seq').orderBy('seq').execute()
  expect(events.map(({ seq }) => seq)).toEqual(Array.from({ length: 60 }, (_, index) => index + 1))
})

test('a failed migration changes nothing; after a good one, older hubs neither start nor write', async () => {
  const url = await newDatabase()
  const old = await open(url)
  const broken = { migrations: [...MIGRATIONS, () => 'create table extra (id text);\nnonsense'] }
  await expect(openAt(url, broken)).rejects.toThrow(/nonsense/)
  await old.write(async (tx) => announce(tx))
  await open(url, withExtra)
  await refused(openAt(url), 'store_incompatible', 'newer Bullpen')
  await refused(old.write(announce), 'unavailable', 'upgraded the store')
})

test('a statement that fails takes back only its own write', async () => {
  const store = await open(await newDatabase())
  const insert = (chain: number) => store.write(({ db }) => db.insertInto('halted_chains').values({ chain }).execute())
  const outcomes = await Promise.allSettled([1, 1, 2].map(insert))
  expect(outcomes.map(({ status }) => status)).toEqual(['fulfilled', 'rejected', 'fulfilled'])
  expect(await store.db.selectFrom('halted_chains').selectAll().execute()).toEqual([{ chain: 1 }, { chain: 2 }])
})

test('commits are synced even where the database says not to', async () => {
  const url = await newDatabase()
  await query(url, `alter database ${new URL(url).pathname.slice(1)} set synchronous_commit = off`)
  const { rows } = await (await open(url)).write(({ db }) => sql`show synchronous_commit`.execute(db))
  expect(rows).toEqual([{ synchronous_commit: 'on' }])
})

test("time is the database's, not this machine's", async () => {
  const realNow = Date.now()
  vi.useFakeTimers({ toFake: ['Date'], now: 0 })
  onTestFinished(() => void vi.useRealTimers())
  const store = await open(await newDatabase())
  for (const now of [store.now(), await store.write(async (tx) => tx.now)])
    expect(Math.abs(now - realNow)).toBeLessThan(120_000)
})

test("another hub's commit is pushed, also after the listener's connection went half-open", async () => {
  const url = await newDatabase()
  const proxy = await proxied(url)
  const [writer, listener] = [await open(url), await open(proxy.url, { timeoutSeconds: 1 })]
  let heard = 0
  listener.onCommit(({ lastSeq }) => {
    heard = lastSeq
  })
  await writer.write(async (tx) => announce(tx))
  await expect.poll(() => heard).toBe(1)
  proxy.freeze()
  await expect.poll(() => writer.write(async (tx) => announce(tx)).then(() => heard)).toBeGreaterThan(1)
})

test('a hub whose connection goes half-open loses the lock, learns of it, and carries on', async () => {
  const url = await newDatabase()
  const proxy = await proxied(url)
  const [cutOff, other] = [await open(proxy.url, { timeoutSeconds: 1 }), await open(url)]
  let waiting
  const lost = cutOff.write(async ({ db }) => {
    await db.insertInto('halted_chains').values({ chain: 1 }).execute()
    proxy.freeze()
    waiting = other.write((tx) => tx.db.insertInto('halted_chains').values({ chain: 2 }).execute())
  })
  await refused(lost, 'unavailable', 'stopped answering')
  await waiting
  await cutOff.write(({ db }) => db.insertInto('halted_chains').values({ chain: 3 }).execute())
  expect(await other.db.selectFrom('halted_chains').selectAll().execute()).toEqual([{ chain: 2 }, { chain: 3 }])
})

test('a database that cannot be used is refused with the cause, and never with its password', async () => {
  const attempt = (url: string) => openPostgres({ url, timeoutSeconds: 30, connections: 1 })
  const wrongPassword = Object.assign(new URL(inject('cluster')), { password: 'hunter2' }).href
  const error = await attempt(wrongPassword).catch((failure) => failure)
  expect(error).toMatchObject({ code: 'invalid_settings', message: expect.stringContaining('authentication failed') })
  expect(JSON.stringify(error)).not.toContain('hunter2')
  await refused(attempt('mysql://127.0.0.1/team'), 'invalid_settings', 'not a PostgreSQL URL')
  await refused(attempt(new URL('absent', inject('cluster')).href), 'invalid_settings', 'does not exist')
  await refused(attempt(await newDatabase('template template0 encoding LATIN1')), 'store_incompatible', 'not UTF8')
  const taken = await newDatabase('')
  await query(taken, 'create table orders (id int)')
  await refused(attempt(taken), 'store_incompatible', '"orders"')
})

test("search and the order of names are SQLite's, whatever the database's locale", async () => {
  const said = [
    'Crème brûlée is running',
    'STRASSE and Straße',
    '東京タワーに行く',
    'a_b c-d "e" {f} NULL',
    'ship 🚀 it',
  ]
  const queries = ['creme', 'run', 'running is', 'strasse', '東京', '京タ', 'a_b', 'null', '"e" {f}', '🚀', 'is or it']
  const english = await newDatabase(`template template0 locale_provider icu icu_locale 'en-US'`)
  const [onSqlite, onPostgres] = await Promise.all(
    [newSqlitePath(), english].map(async (place) => {
      const { alice, add } = await startHub({}, place)
      for (const text of said) await alice.send('#team', text)
      for (const name of ['Zed', 'bob', '_x']) await add(name)
      const found = await Promise.all(queries.map((query) => alice.call('messages.search', { query }).then(texts)))
      return { found, names: (await alice.call('members.list', {})).map(({ name }) => name) }
    }),
  )
  expect(onPostgres).toEqual(onSqlite)
  expect(onSqlite.found.map((hits) => hits.length)).toEqual([1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 0])
})
