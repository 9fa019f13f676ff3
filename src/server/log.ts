import { destination, pino } from 'pino'
import type { Log } from '../lib/log.ts'
import { BullpenError, explain } from '../protocol/core/errors.ts'
import type { Settings } from '../protocol/settings.ts'

const MAX_BUFFERED_BYTES = 1024 * 1024
const HIDDEN = '[redacted]'
const SECRET_FIELDS = ['token', 'password', 'authorization', 'env', 'databaseUrl']

/** Secrets as they turn up inside text, such as a harness's error. None matches a quote, so a line stays JSON. */
const SECRET_SHAPES = [
  /(?:bpi?_[\w-]{20,}|\b(?:sk-|gh[pousr]_|github_pat_)[\w-]{16,})/g,
  /(?<=\bBearer )[\w.~+/=-]{8,}/gi,
  /(?<=:\/\/[^\s:/@"\\]{0,100}:)[^\s/"\\]{1,200}(?=@)/g,
  /(?<=(?:password|secret|token|api_key)=)[^\s&"\\]+/gi,
]

function redacted(line: string): string {
  return SECRET_SHAPES.reduce((text, shape) => text.replace(shape, HIDDEN), line)
}

/**
 * JSON lines, on stderr or in numbered files beside `file`. A log that cannot be written, as on a full disk, must not
 * stop the hub.
 */
export async function createLog(settings: Settings, file?: string): Promise<Log> {
  const stream = file
    ? await rotating(file, settings)
    : destination({ fd: 2, sync: true, maxLength: MAX_BUFFERED_BYTES })
  stream.on('error', () => undefined)
  return pino<never>(
    {
      base: null,
      level: settings.logLevel,
      timestamp: pino.stdTimeFunctions.isoTime,
      redact: { paths: SECRET_FIELDS.flatMap((field) => [field, `*.${field}`]), censor: HIDDEN },
      hooks: { streamWrite: redacted },
    },
    stream,
  )
}

type Destination = ReturnType<typeof destination>
type Roll = (options: Record<string, unknown>) => Promise<Destination>

async function rotating(file: string, { logMegabytes, logFiles }: Settings): Promise<Destination> {
  // pino-roll has no types of its own.
  const roll = process.getBuiltinModule('node:module').createRequire(import.meta.url)('pino-roll') as Roll
  try {
    return await roll({
      file,
      size: `${Math.ceil(logMegabytes * 1024)}k`,
      limit: { count: logFiles, removeOtherLogFiles: true },
      symlink: true,
      mkdir: true,
      mode: 0o600,
      sync: true,
      maxLength: MAX_BUFFERED_BYTES,
    })
  } catch (error) {
    throw new BullpenError('invalid_settings', `Cannot log to ${file}: ${explain(error)}`)
  }
}
