import { createReadStream, createWriteStream, existsSync, mkdirSync, renameSync, rmSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { pipeline as pipe, Readable } from 'node:stream'
import { pipeline } from 'node:stream/promises'
import { createGunzip, createGzip } from 'node:zlib'
import { prepareHome } from '../../config/home.ts'
import { givenSettings } from '../../config/settings.ts'
import { count } from '../../lib/text.ts'
import { Unpacking } from '../../memory/archive.ts'
import { BullpenError, explain, systemCode } from '../../protocol/core/errors.ts'
import { Settings } from '../../protocol/settings.ts'
import { keepingAccess } from '../../store/transfer/access.ts'
import { type Counts, exportText, importLines } from '../../store/transfer/format.ts'
import { badExport } from '../../store/transfer/refusals.ts'
import { type Transfers, transfersOf } from '../../store/transfer/tables.ts'
import { type Shell, UsageError } from '../shell/shell.ts'
import { withMemories, withoutMemories } from './memories.ts'

const GZIP_FIRST_BYTE = 0x1f
/** Well past the longest row: a request is limited to 1 MiB. */
const LONGEST_LINE = 16 * 1024 * 1024

interface Manner {
  force?: boolean
  compress?: boolean
  /** With the memories and skills of this machine's agents. */
  memories?: boolean
}

const BACKUP: Manner = { compress: true, memories: true }

/** These commands open the store themselves, so they work whether a hub runs or not. */
function transfers(shell: Shell): Promise<Transfers> {
  const { home, env } = shell
  shell.assertPerson('copy or replace the store')
  return transfersOf(home.store, Settings.parse(givenSettings(home, env)))
}

export async function backup(shell: Shell, given: string | undefined, force: boolean): Promise<void> {
  return exportTo(shell, given ?? newBackupFile(shell), { ...BACKUP, force })
}

/** Does what `backup` does with no file, in silence, and gives the path. */
export async function writeBackup(shell: Shell): Promise<string> {
  const file = newBackupFile(shell)
  await write(shell, file, BACKUP)
  return file
}

function newBackupFile(shell: Shell): string {
  const directory = join(dirname(shell.home.store), 'backups')
  prepareHome(shell.home)
  mkdirSync(directory, { recursive: true, mode: 0o700 })
  const name = `bullpen-${new Date().toISOString().replace(/[-:.]/g, '')}.jsonl.gz`
  return join(directory, name)
}

export async function exportTo(shell: Shell, given: string, manner: Manner) {
  const rows = await shell.during(
    'Copying the store',
    write(shell, given, { compress: given.endsWith('.gz'), ...manner }),
  )
  const file = shell.path(given)
  if (given !== '-') shell.result({ file, rows }, () => `Wrote ${summary(rows)} to ${file}.`)
}

async function write(shell: Shell, given: string, { force, compress, memories }: Manner): Promise<Counts> {
  const store = await transfers(shell)
  const rows: Counts = {}
  const writeTo = (open: () => NodeJS.WritableStream) =>
    store.read(async (snapshot) => {
      const text = memories ? withMemories(shell, exportText(snapshot, rows)) : exportText(snapshot, rows)
      try {
        await pipeline([Readable.from(text, { objectMode: false }), ...(compress ? [createGzip()] : []), open()])
      } finally {
        await text.return(undefined)
      }
    })
  if (given === '-') {
    if (shell.json) throw new UsageError('With --json, stdout is taken.', 'Give a file.')
    await writeTo(() => process.stdout)
    return rows
  }

  const file = shell.path(given)
  if (existsSync(file) && !force) throw new BullpenError('conflict', `${file} exists.`, 'Replace it with --force.')
  const draft = `${file}.${process.pid}.tmp`
  try {
    await writeTo(() => createWriteStream(draft, { mode: 0o600, flags: 'wx', flush: true }))
    renameSync(draft, file)
  } catch (error) {
    if (existsSync(draft)) rmSync(draft)
    if (error instanceof BullpenError) throw error
    throw new BullpenError('storage_failed', `Cannot write ${file}: ${explain(error)}.`)
  }
  return rows
}

export async function restore(shell: Shell, given: string, replace: boolean): Promise<void> {
  const warnings: string[] = []
  const onLost = () =>
    warnings.push(
      'No later store of this team was there, so credentials that were revoked since the backup work again.',
    )
  await fill(shell, await keepingAccess(await transfers(shell), onLost), given, replace)
  shell.warn(warnings)
}

export async function importFrom(shell: Shell, given: string, replace: boolean): Promise<void> {
  await fill(shell, await transfers(shell), given, replace)
}

async function fill(shell: Shell, store: Transfers, given: string, replace: boolean): Promise<void> {
  const file = given === '-' ? given : shell.path(given)
  prepareHome(shell.home)
  const unpacking = new Unpacking(shell.home)
  try {
    const rows = await shell.during(
      'Filling the store',
      importLines(store, withoutMemories(linesOf(file), unpacking), replace),
    )
    const memories = unpacking.putInPlace()
    const also = memories > 0 ? ` Restored ${count(memories, 'memory', 'memories')}.` : ''
    shell.result(
      { file, rows, memories },
      () => `The store now holds ${summary(rows)}.${also} Start the hub with \`bullpen up\`.`,
    )
  } finally {
    unpacking.discard()
  }
}

function summary({ messages = 0 }: Counts): string {
  return `a team with ${count(messages, 'message')}`
}

async function* linesOf(file: string): AsyncGenerator<string> {
  const decoder = new TextDecoder('utf-8', { fatal: true })
  let rest = ''
  try {
    for await (const chunk of unzipped(file === '-' ? process.stdin : createReadStream(file))) {
      const lines = (rest + decoder.decode(chunk, { stream: true })).split('\n')
      rest = lines.pop() ?? ''
      yield* lines
      if (rest.length > LONGEST_LINE) throw new Error('a line is too long')
    }
    yield rest + decoder.decode()
  } catch (error) {
    if (systemCode(error) === 'ENOENT') throw new BullpenError('not_found', `There is no file ${file}.`)
    throw badExport(explain(error))
  }
}

/** Goes by the content, since stdin has no name. */
async function* unzipped(source: Readable): AsyncGenerator<Buffer> {
  const chunks = source[Symbol.asyncIterator]() as AsyncIterableIterator<Buffer>
  const first = await chunks.next()
  if (first.done) return
  async function* all(): AsyncGenerator<Buffer> {
    yield first.value
    yield* chunks
  }
  // A failure of either stream reaches whoever reads the last.
  yield* first.value[0] === GZIP_FIRST_BYTE ? pipe(all(), createGunzip(), () => undefined) : all()
}
