import type { Log } from '../../lib/log.ts'
import { onCode } from '../../protocol/core/errors.ts'
import type { Settings } from '../../protocol/settings.ts'
import { MIGRATIONS } from '../../store/migrate.ts'
import { transfersOf } from '../../store/transfer/tables.ts'
import type { Shell } from '../shell/shell.ts'

/** The format of the store, or 0 if there is none yet. */
export async function storeFormat({ home }: Shell, settings: Settings): Promise<number> {
  const transfers = await transfersOf(home.store, settings)
  return transfers.read(async ({ version }) => version).catch(onCode(['not_found'], () => 0))
}

/** Backs up a store that opening would migrate. If that fails, the hub does not start and the store stays as it is. */
export async function backUpBeforeMigrating(shell: Shell, settings: Settings, log: Log): Promise<void> {
  const from = await storeFormat(shell, settings)
  if (from === 0 || from >= MIGRATIONS.length) return
  const file = await (await import('./transfer.ts')).writeBackup(shell)
  log.info({ file, from, to: MIGRATIONS.length }, 'backed up the store before upgrading it')
}
