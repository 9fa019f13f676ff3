import { existsSync } from 'node:fs'
import pLimit from 'p-limit'
import { explain } from '../../protocol/core/errors.ts'
import type { ChangePlace, Diff, DiffCall } from '../../protocol/features/changes/change.ts'
import type { Machine } from '../../runner/machine/machine.ts'
import { patchOf, positionOf, workOf } from '../../workspace/change/footing.ts'
import { diffPage } from '../../workspace/diff/page.ts'
import { patchIdOf } from '../../workspace/diff/patch-id.ts'
import { locate, useOf } from './steps.ts'

// What the hub asks a runner about its changes.

const LOOKS_AT_ONCE = 4
const CONFLICTS_LISTED = 50

export function look(machine: Machine, changes: ChangePlace[], signal: AbortSignal) {
  // A mere list does not make a worktree again, since a person may have removed it on purpose.
  const one = async (change: ChangePlace) => {
    if (!existsSync(change.root))
      return {
        error: `Its worktree is gone. \`bullpen diff ${change.id}\` makes it again, and \`bullpen changes drop ${change.id}\` gives it up.`,
      }
    return positionOf(await locate(useOf(machine, change, signal), change))
  }
  return pLimit(LOOKS_AT_ONCE).map(changes, (change) =>
    one(change).catch((error: unknown) => ({ error: explain(error) })),
  )
}

export async function diff(machine: Machine, { change, base, page }: DiffCall, signal: AbortSignal): Promise<Diff> {
  const footing = await locate(useOf(machine, change, signal), change, base)
  const { from, to, conflicts } = await patchOf(footing, await workOf(footing))
  const unread = { files: [], patch: '', total: from === to ? 0 : 1, added: 0, removed: 0, next: null }
  const [shown, patchId] = await Promise.all([
    page ? diffPage(footing.root, from, to, page) : unread,
    patchIdOf(footing.root, from, to),
  ])
  return { ...shown, patchId, base: footing.base, conflicts: conflicts.slice(0, CONFLICTS_LISTED) }
}
