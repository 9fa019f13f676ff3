import { type Destination, ROWS_PER_BATCH, type Row, type Snapshot, type Transfers } from './tables.ts'

// Going back to a backup must not let in again whoever has been shut out since.

const TABLES = ['meta', 'members', 'credentials', 'invites'] as const
/** These are written last, once it is known which store's they are to be. */
const DECIDED = ['meta', 'credentials', 'invites'] as const

/** The rows that say who can get into a team, and how far its log has come. */
type Access = Record<(typeof TABLES)[number], Row[]>

const noAccess = (): Access => ({ meta: [], members: [], credentials: [], invites: [] })
const seqOf = ({ meta }: Access) => Number(meta.find(({ key }) => key === 'seq')?.value)

/** Transfers whose `load` keeps the present credentials, if it replaces a later state of the same team. `onLost` hears if not. */
export async function keepingAccess(transfers: Transfers, onLost: () => void): Promise<Transfers> {
  // There may be no team, or its store may be too damaged to read.
  const now = await transfers.read(accessIn).catch(noAccess)
  const filling = (fill: (destination: Destination) => Promise<void>) => async (destination: Destination) => {
    const backup = noAccess()
    await fill({
      tables: destination.tables,
      async insert(table, rows) {
        const name = TABLES.find((one) => one === table.name)
        if (name) backup[name].push(...rows)
        if (!DECIDED.some((one) => one === name)) await destination.insert(table, rows)
      },
    })
    const kept = carriedOver(now, backup)
    if (!kept) onLost()
    for (const name of DECIDED) {
      const [table, rows] = [destination.tables.find((one) => one.name === name), (kept ?? backup)[name]]
      while (table && rows.length > 0) await destination.insert(table, rows.splice(0, ROWS_PER_BATCH))
    }
  }
  return { ...transfers, load: (loading) => transfers.load({ ...loading, fill: filling(loading.fill) }) }
}

async function accessIn(snapshot: Snapshot): Promise<Access> {
  const access = noAccess()
  for (const name of TABLES.filter((one) => snapshot.tables.includes(one)))
    for await (const rows of snapshot.rows(name)) access[name].push(...rows)
  return access
}

/** Members' ids are random, so two stores that share one hold the same team. */
function carriedOver(now: Access, backup: Access): Access | undefined {
  const restored = new Set(backup.members.map(({ id }) => id))
  if (seqOf(now) < seqOf(backup) || !now.members.some(({ id }) => restored.has(id))) return undefined
  return {
    ...backup,
    // The log goes on from where it was, so that another restore still takes this store for the later one.
    meta: backup.meta.map((row) => (row.key === 'seq' ? { ...row, value: seqOf(now) } : row)),
    credentials: now.credentials.filter(({ member_id }) => restored.has(member_id)),
    invites: backup.invites.filter(({ hash }) => now.invites.some((open) => open.hash === hash)),
  }
}
