import { existsSync, mkdirSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { sha256 } from '../../lib/sha256.ts'
import { BullpenError, systemCode } from '../../protocol/core/errors.ts'
import { readRecord, recordOf, writeRecord } from '../git/private/places.ts'
import { entriesIn } from '../paths.ts'
import { textOf } from '../text-file.ts'

// Above the ports that well-known servers use, and below those that systems give to outgoing connections.
const LOWEST = 12_000
const EACH = 20
const RANGES = 700

export interface Ports {
  first: number
  last: number
}

export function portsOf(root: string): Ports | null {
  const first = Number(readRecord(root, 'ports'))
  return first ? { first, last: first + EACH - 1 } : null
}

/** Gives a worktree a range that no other of this home has. Its path picks the range, so a remade one gets the same. */
export function claimPorts(under: string, root: string): void {
  if (portsOf(root)) return
  const claims = join(under, '.ports')
  mkdirSync(claims, { recursive: true })
  const start = Number.parseInt(sha256(root).slice(0, 8), 16)
  for (let tried = 0; tried < RANGES; tried++) {
    const first = String(LOWEST + ((start + tried) % RANGES) * EACH)
    if (!claim(join(claims, first), root)) continue
    writeRecord(root, 'ports', first)
    return
  }
  const hint = '`bullpen doctor --fix` removes those that nothing uses.'
  throw new BullpenError('limit_exceeded', `All ${RANGES} ranges of ports are taken by other worktrees.`, hint)
}

function claim(path: string, root: string): boolean {
  if (isAbandoned(path)) rmSync(path, { force: true })
  try {
    writeFileSync(path, root, { flag: 'wx' })
  } catch (error) {
    if (systemCode(error) !== 'EEXIST') throw error
  }
  return textOf(path) === root
}

function isAbandoned(path: string): boolean {
  const holder = textOf(path)
  return holder !== '' && !existsSync(recordOf(holder))
}

export function releaseAbandonedPorts(under: string): void {
  for (const path of entriesIn(join(under, '.ports')).filter(isAbandoned)) rmSync(path, { force: true })
}
