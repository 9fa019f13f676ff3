import { aborted, linkedAbort, pause } from '../../lib/signals.ts'
import { DATABASE_TIME } from './clock.ts'
import { Connection, type Server } from './connection.ts'
import { LOCKS } from './layout.ts'

const RECONNECT_MS = 250

export interface Listening {
  channel: string
  onNotification(payload: string): void
  onTime(databaseMs: number): void
}

/** Listens until the returned function is called, reconnecting as needed. The hub's poll finds what it misses. */
export async function listen(server: Server, listening: Listening): Promise<() => Promise<void>> {
  const stopping = new AbortController()
  let connection: Connection | undefined = await subscribe(server, listening)

  async function keepListening(): Promise<void> {
    do {
      connection ??= await subscribe(server, listening).catch(() => undefined)
      if (connection) await attend(connection, server, listening, stopping.signal)
      connection = undefined
    } while (await pause(RECONNECT_MS, stopping.signal))
  }

  const running = keepListening()
  return () => {
    stopping.abort()
    return running
  }
}

async function subscribe(server: Server, listening: Listening): Promise<Connection> {
  const connection = await Connection.open(server)
  try {
    connection.onNotification(listening.onNotification)
    await connection.query(`select pg_advisory_lock_shared(${LOCKS.running}); listen ${listening.channel}`)
    await readTime(connection, listening)
    return connection
  } catch (error) {
    await connection.close()
    throw error
  }
}

/** A listener sends nothing, so only asking shows that its connection is dead. Asking the time serves twice. */
async function attend(connection: Connection, server: Server, listening: Listening, stop: AbortSignal): Promise<void> {
  const over = linkedAbort(stop)
  void connection.ended.then(over.abort)
  const closed = aborted(over.signal).then(() => connection.close())
  while (await pause(server.timeoutSeconds * 500, over.signal)) await readTime(connection, listening).catch(over.abort)
  await closed
}

async function readTime(connection: Connection, { onTime }: Listening): Promise<void> {
  const { rows } = await connection.query<{ now: number }>(`select ${DATABASE_TIME} as now`)
  for (const { now } of rows) onTime(now)
}
