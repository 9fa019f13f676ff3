import {
  appendFileSync,
  createReadStream,
  existsSync,
  mkdirSync,
  readdirSync,
  renameSync,
  rmSync,
  statSync,
} from 'node:fs'
import { dirname, join } from 'node:path'
import { z } from 'zod'
import type { Home } from '../config/home.ts'
import { explain } from '../protocol/core/errors.ts'
import { DRAFT } from './files.ts'
import { Repository } from './repository.ts'

/**
 * A piece of a file under `agents/`. A history travels as a git bundle, so that no hook or git setting is ever restored.
 */
export const Piece = z.object({
  agentFile: z.string().refine((path) => path.includes('/') && !/(^|\/)(\.\.?|\.git|)(\/|$)|\0/i.test(path)),
  executable: z.boolean(),
  base64: z.base64(),
})

export type Piece = z.infer<typeof Piece>

const HISTORY = 'memory.bundle'
const PIECE_BYTES = 1024 * 1024

/** Every agent's memory and skills. A history that git cannot read is left out with a warning; its files are not. */
export async function* archive(agentHomes: string, warn: (text: string) => void): AsyncGenerator<Piece> {
  for (const name of foldersIn(agentHomes)) {
    const memory = join(agentHomes, name, 'memory')
    const repository = new Repository(memory)
    const bundle = join(agentHomes, name, `${HISTORY}.${process.pid}`)
    try {
      const hasHistory = await repository
        .alone(() => repository.bundle(bundle))
        .catch((error: unknown) => {
          warn(`The history of ${memory} is not in the backup, though its files are. ${explain(error)}`)
        })
      if (hasHistory) yield* piecesOf(bundle, `${name}/${HISTORY}`)
    } finally {
      rmSync(bundle, { force: true })
    }
    for (const path of ['memory', 'skills'].flatMap((folder) => filesIn(agentHomes, `${name}/${folder}`)))
      yield* piecesOf(join(agentHomes, path), path)
  }
}

function foldersIn(directory: string): string[] {
  if (!existsSync(directory)) return []
  return readdirSync(directory, { withFileTypes: true }).flatMap((entry) => (entry.isDirectory() ? entry.name : []))
}

function filesIn(root: string, folder: string): string[] {
  if (!existsSync(join(root, folder))) return []
  return readdirSync(join(root, folder), { withFileTypes: true }).flatMap((entry) => {
    if (/^\.git$/i.test(entry.name) || (folder.split('/')[1] === 'memory' && DRAFT.test(entry.name))) return []
    if (entry.isDirectory()) return filesIn(root, `${folder}/${entry.name}`)
    return entry.isFile() ? `${folder}/${entry.name}` : []
  })
}

async function* piecesOf(file: string, agentFile: string): AsyncGenerator<Piece> {
  // An agent that is at work may have removed it since the listing.
  const stats = statSync(file, { throwIfNoEntry: false })
  if (!stats) return
  const executable = (stats.mode & 0o100) !== 0
  if (stats.size === 0) yield { agentFile, executable, base64: '' }
  for await (const chunk of createReadStream(file, { highWaterMark: PIECE_BYTES }))
    yield { agentFile, executable, base64: (chunk as Buffer).toString('base64') }
}

/** Builds the memories of an archive beside those in use, and puts them in place only when told to. */
export class Unpacking {
  readonly #agentHomes: string
  readonly #replaced: string
  readonly #draft: string

  constructor({ agentHomes, replacedAgentHomes }: Home) {
    this.#replaced = replacedAgentHomes
    this.#agentHomes = agentHomes
    this.#draft = `${agentHomes}.incoming.${process.pid}`
    this.discard()
  }

  add({ agentFile, executable, base64 }: Piece): void {
    const file = join(this.#draft, agentFile)
    mkdirSync(dirname(file), { recursive: true, mode: 0o700 })
    appendFileSync(file, Buffer.from(base64, 'base64'), { mode: executable ? 0o700 : 0o600 })
  }

  async rebuildHistories(): Promise<void> {
    for (const name of foldersIn(this.#draft)) {
      const [bundle, memory] = [join(this.#draft, name, HISTORY), join(this.#draft, name, 'memory')]
      if (!existsSync(bundle)) continue
      mkdirSync(memory, { recursive: true, mode: 0o700 })
      await new Repository(memory).unbundle(bundle)
      rmSync(bundle)
    }
  }

  /** What is replaced is kept in `agents.replaced` until the next time. Gives the number of agents restored. */
  putInPlace(): number {
    const names = foldersIn(this.#draft)
    for (const name of names) {
      const [place, kept] = [join(this.#agentHomes, name), join(this.#replaced, name)]
      if (existsSync(place)) {
        rmSync(kept, { recursive: true, force: true })
        mkdirSync(dirname(kept), { recursive: true, mode: 0o700 })
        renameSync(place, kept)
      }
      mkdirSync(this.#agentHomes, { recursive: true, mode: 0o700 })
      renameSync(join(this.#draft, name), place)
    }
    return names.length
  }

  discard(): void {
    rmSync(this.#draft, { recursive: true, force: true })
  }
}
