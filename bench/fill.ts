import { sql } from 'kysely'
import { Hub } from '../src/hub/core/hub.ts'
import { FEATURES } from '../src/hub/features.ts'
import { Settings } from '../src/protocol/settings.ts'
import { openStore } from '../src/store/open.ts'
import type { Db } from '../src/store/schema.ts'

/** The same few messages hold this word in a store of any size. */
export const RARE_WORD = 'needle'
export const RARE_MESSAGES = 20
export const OPEN_DELIVERIES = 20
const CHANNELS = ['#team', '#alerts']
const MESSAGES_PER_DELIVERY = 5

/**
 * Makes a team with a history, and gives its agent's credential. The rows are those that sends would have made, with
 * their events and search terms, but are made by the database itself: a million real sends take a quarter of an hour.
 */
export async function fill(path: string, databaseUrl: string | undefined, messages: number): Promise<string> {
  const settings = Settings.parse({ databaseUrl, databaseTimeoutSeconds: 600 })
  const store = await openStore(path, settings)
  try {
    const hub = await Hub.open({ store, settings, features: FEATURES, log: console })
    const owner = await hub.authenticate(await hub.localCredential({ role: 'owner', name: 'alice', token: undefined }))
    const agent = await hub.call(owner, 'members.create', { name: 'bob' })
    await hub.close()
    await store.write(async ({ db, now }) => {
      if (store.shared) await withoutChecks(db)
      await insertHistory(db, { messages, now, authorId: owner.id, agentId: agent.id })
      await (store.shared
        ? indexPostgres(db)
        : sql`insert into search (rowid, terms) select seq, text from messages`.execute(db))
    })
    // What autovacuum would have done while the history grew.
    if (store.shared) await sql`vacuum analyze`.execute(store.db).then(() => sql`checkpoint`.execute(store.db))
    return agent.token
  } finally {
    await store.close()
  }
}

async function withoutChecks(db: Db): Promise<void> {
  await sql`set local session_replication_role = replica`.execute(db)
  await sql`set local enable_seqscan = on`.execute(db)
  await sql`set local maintenance_work_mem = '256MB'`.execute(db)
}

async function indexPostgres(db: Db): Promise<void> {
  const { rows } = await sql<{ text: string }>`select pg_get_indexdef('search_by_term'::regclass) as text`.execute(db)
  await sql`drop index search_by_term`.execute(db)
  await sql`insert into search select seq, string_to_array(trim(text), ' ') from messages`.execute(db)
  for (const { text } of rows) await sql.raw(text).execute(db)
}

async function insertHistory(db: Db, { messages, now, authorId, agentId }): Promise<void> {
  const { value: base } = await db.selectFrom('meta').select('value').where('key', '=', 'seq').executeTakeFirstOrThrow()
  const [team, alerts] = CHANNELS.map((key) => `(select id from channels where key = '${key}')`)
  const every = (share: number) => Math.floor(messages / share)
  // Message n has the seq base + 2n, which leaves the next one for its delivery.
  const n = `((seq - ${base}) / 2)`
  const statements = [
    `with recursive numbers (n) as (select cast(1 as bigint) union all select n + 1 from numbers where n < ${messages})
     insert into messages (seq, channel_id, main_line, author_id, kind, intent, text, hop, chain, created_at)
     select ${base} + 2 * n, case when n % 4 = 3 then ${alerts} else ${team} end, 1, '${authorId}', 'message', 'task',
       'the build of part' || (n % 50) || ' broke test' || (n * 7919 % 50021) || ' again '
         || case when n % ${every(RARE_MESSAGES)} = 0 then '${RARE_WORD}' else '' end,
       0, ${base} + 2 * n, ${now} from numbers`,
    `insert into deliveries (id, message_seq, member_id, cause, intent, rights, channel_id, asks, owed, hop, state,
       attempts, handovers, settling, due_at, created_at)
     select seq + 1, seq, '${agentId}', 'mention', 'task', 'write', channel_id, '[]', 0, 0,
       case when ${n} % ${every(OPEN_DELIVERIES)} = 0 then 'pending' else 'acked' end, 0, 1, 0, ${now}, ${now}
     from messages where ${n} % ${MESSAGES_PER_DELIVERY} = 0`,
    `insert into events (seq, at, type, audience) select seq, ${now}, 'message.posted', 'team' from messages`,
    `update meta set value = ${base + 2 * messages + 1} where key in ('seq', 'indexed_seq')`,
  ]
  for (const statement of statements) await sql.raw(statement).execute(db)
}
