import type { Destination, Row, Snapshot, Transfers } from './tables.ts'

// Going back to a backup must not let in again whoever has been shut out since.

/** Who can get into a team. */
export interface Access {
  members: Set<Row[string] | undefined>
  credentials: Row[]
  invites: Set<Row[string] | undefined>
}

/** Undefined if there is no team, or its store is too damaged to read. */
export function accessIn(transfers: Transfers): Promise<Access | undefined> {
  const read = async (snapshot: Snapshot) => {
    const rowsOf = async (table: string) => {
      const all: Row[] = []
      for await (const rows of snapshot.tables.includes(table) ? snapshot.rows(table) : []) all.push(...rows)
      return all
    }
    return {
      members: new Set((await rowsOf('members')).map(({ id }) => id)),
      credentials: await rowsOf('credentials'),
      invites: new Set((await rowsOf('invites')).map(({ hash }) => hash)),
    }
  }
  return transfers.read(read).catch(() => undefined)
}

/** Transfers whose `load` gives the members that both stores have the credentials and open invites of `now`. */
export function keepingAccess(transfers: Transfers, now: Access): Transfers {
  const isSuperseded = (table: string, row: Row) =>
    (table === 'credentials' && now.members.has(row.member_id)) ||
    (table === 'invites' && now.members.has(row.invited_by) && !now.invites.has(row.hash))

  const filling = (fill: (destination: Destination) => Promise<void>) => async (destination: Destination) => {
    const restored: Access['members'] = new Set()
    await fill({
      tables: destination.tables,
      insert(table, rows) {
        if (table.name === 'members') for (const { id } of rows) restored.add(id)
        return destination.insert(
          table,
          rows.filter((row) => !isSuperseded(table.name, row)),
        )
      },
    })
    const credentials = destination.tables.find(({ name }) => name === 'credentials')
    const kept = now.credentials.filter((row) => restored.has(row.member_id))
    if (credentials) await destination.insert(credentials, kept)
  }
  return { ...transfers, load: (loading) => transfers.load({ ...loading, fill: filling(loading.fill) }) }
}
