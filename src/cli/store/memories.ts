import { tryJson } from '../../lib/json.ts'
import { archive, Piece, type Unpacking } from '../../memory/archive.ts'
import { explain } from '../../protocol/core/errors.ts'
import { badExport } from '../../store/transfer/refusals.ts'
import type { Shell } from '../shell/shell.ts'

// Memory goes between an export's header and its rows, so the check that an export is whole covers it too.
const PIECE_START = '{"agentFile":'

export async function* withMemories(shell: Shell, exported: AsyncIterable<string>): AsyncGenerator<string> {
  let isHeader = true
  for await (const text of exported) {
    yield text
    if (isHeader)
      for await (const piece of archive(shell.home.agentHomes, (warning) => shell.warn([warning])))
        yield `${JSON.stringify(piece)}\n`
    isHeader = false
  }
}

/** Leaves a blank line for each that it takes, so that a fault in a row still has its line's number. */
export async function* withoutMemories(lines: AsyncIterable<string>, unpacking: Unpacking): AsyncGenerator<string> {
  let number = 0
  for await (const line of lines) {
    number++
    const isPiece = line.startsWith(PIECE_START)
    if (isPiece) unpacking.add(pieceOn(line, number))
    yield isPiece ? '' : line
  }
  // The store is committed only after its last line, so a bad history still changes nothing.
  await unpacking.rebuildHistories().catch((error: unknown) => {
    throw badExport(`a memory's history cannot be read. ${explain(error)}`)
  })
}

function pieceOn(line: string, number: number): Piece {
  const piece = Piece.safeParse(tryJson(line)).data
  if (!piece) throw badExport(`line ${number} is not a piece of a memory`)
  return piece
}
