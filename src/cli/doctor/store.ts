import { oneLine } from '../../lib/text.ts'
import { systemCode } from '../../protocol/core/errors.ts'
import { damageIn } from '../../store/integrity.ts'
import { assertSupported, MIGRATIONS } from '../../store/migrate.ts'
import { storeFormat } from '../store/safety-copy.ts'
import { type Check, type Finding, failure, ok, warning } from './finding.ts'

function damaged(faults: string): Finding {
  const cure = 'Stop the hub, keep a copy of the file, and run `bullpen restore --yes` with the newest backup.'
  return failure(`The store is damaged: ${oneLine(faults, 400)}.`, cure)
}

export const checkStore: Check = async ({ shell, settings }) => {
  const isLocal = settings.databaseUrl === undefined
  try {
    const version = await storeFormat(shell, settings)
    if (version === 0) return [ok('There is none here yet.')]
    assertSupported(version, MIGRATIONS.length)
    const faults = isLocal ? damageIn(shell.home.store) : []
    if (faults.length > 0) return [damaged(faults.join('; '))]
    if (version === MIGRATIONS.length)
      return [ok(`${isLocal ? 'It is whole' : 'PostgreSQL answers'}, in format ${version}.`)]
    return [warning(`The store is in the older format ${version}.`, '`bullpen restart` backs it up and upgrades it.')]
  } catch (error) {
    if (systemCode(error)?.startsWith('SQLITE_CORRUPT')) return [damaged((error as Error).message)]
    throw error
  }
}
