import { destination, pino } from 'pino'
import type { Log } from '../protocol/log.ts'

/** JSON lines on stderr. A log that cannot be written, as on a full disk, must not stop the hub. */
export function createLog(): Log {
  const stream = destination({ fd: 2, sync: true, maxLength: 1024 * 1024 })
  stream.on('error', () => undefined)
  return pino({ base: null, timestamp: pino.stdTimeFunctions.isoTime }, stream)
}
