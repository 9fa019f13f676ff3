import { existsSync } from 'node:fs'
import pLimit from 'p-limit'
import { clip, storable } from '../../lib/text.ts'
import { BullpenError, explain } from '../../protocol/core/errors.ts'
import type {
  ChangePlace,
  Content,
  ContentCall,
  DiffCall,
  FilePatch,
  HostDiff,
  PatchesCall,
  Trees,
} from '../../protocol/features/changes/change.ts'
import type { Examined } from '../../protocol/features/changes/details.ts'
import type { Anchor, Followed, PinCall, TraceCall } from '../../protocol/features/comments/comment.ts'
import type { Machine } from '../../runner/machine/machine.ts'
import { whereIs } from '../../runner/worktrees/use.ts'
import { patchOf, positionOf, treeOf, workOf } from '../../workspace/change/footing.ts'
import { pin, trace } from '../../workspace/change/lines.ts'
import { examine } from '../../workspace/checks/gate.ts'
import { messageOf } from '../../workspace/commit/message.ts'
import { contentOf } from '../../workspace/diff/content.ts'
import { diffPage, patchesOf } from '../../workspace/diff/page.ts'
import { patchIdOf } from '../../workspace/diff/patch-id.ts'
import { commitAt } from '../../workspace/git/git.ts'
import { mergeTrees } from '../../workspace/worktree/merges.ts'
import { projectChecks } from './gate.ts'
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

/** A part of a file, which as base64 has to fit into a request. */
const PART_BYTES = 600_000

/** The patch that landing it would make now, or that it made. */
async function patchNow(
  machine: Machine,
  { change, base, landed }: Pick<DiffCall, 'change' | 'base' | 'landed'>,
  signal: AbortSignal,
) {
  const use = useOf(machine, change, signal)
  if (!landed) {
    const footing = await locate(use, change, base)
    return { ...(await patchOf(footing, await workOf(footing))), root: footing.root, base: footing.base }
  }
  const root = use.origin
  if (!(await commitAt(root, landed)))
    throw new BullpenError(
      'not_found',
      `It landed as ${landed.slice(0, 12)}, which ${root} does not have.`,
      '`git fetch` brings it.',
    )
  return {
    from: await treeOf(root, `${landed}^`),
    to: await treeOf(root, landed),
    conflicts: [],
    root,
    base: change.base,
  }
}

/** What a patch has that an earlier one lacked. The earlier one is put on the present base first, so that the base's own news is left out. */
async function beyond(root: string, trees: Trees, earlier: Trees | undefined): Promise<Trees> {
  return earlier ? { from: (await mergeTrees(root, earlier.from, trees.from, earlier.to)).tree, to: trees.to } : trees
}

export async function diff(machine: Machine, call: DiffCall, signal: AbortSignal): Promise<HostDiff> {
  const { root, base, conflicts, ...trees } = await patchNow(machine, call, signal)
  const { from, to } = await beyond(root, trees, call.earlier)
  const unread = { files: [], patch: '', total: from === to ? 0 : 1, added: 0, removed: 0, next: null }
  const [shown, patchId] = await Promise.all([
    call.page ? diffPage(root, from, to, call.page) : unread,
    patchIdOf(root, trees.from, trees.to),
  ])
  return { ...shown, patchId, base, trees, conflicts: conflicts.slice(0, CONFLICTS_LISTED) }
}

export async function patches(
  machine: Machine,
  { origin, trees, earlier, paths, whole }: PatchesCall,
): Promise<FilePatch[]> {
  const root = whereIs(machine, origin)
  return patchesOf(root, await beyond(root, trees, earlier), paths, whole)
}

export async function content(
  machine: Machine,
  { origin, trees, earlier, path, side, skip }: ContentCall,
): Promise<Content> {
  const root = whereIs(machine, origin)
  const bytes = await contentOf(root, await beyond(root, trees, earlier), path, side)
  const end = skip + PART_BYTES
  return { base64: bytes.subarray(skip, end).toString('base64'), next: end < bytes.length ? end : null }
}

export async function examineChange(machine: Machine, change: ChangePlace, signal: AbortSignal): Promise<Examined> {
  const use = useOf(machine, change, signal)
  const footing = await locate(use, change)
  const { root, since, head, tip } = footing
  const [{ from, to }, checks, own] = await Promise.all([
    workOf(footing).then((work) => patchOf(footing, work)),
    projectChecks(use, tip),
    messageOf(root, { since, head, not: tip }),
  ])
  const { concerns } = await examine({ root, commands: checks.map(({ command }) => command) }, from, to)
  return { concerns, message: own ? storable(clip(own.message, 20_000)) : null }
}

async function treesFor(machine: Machine, { change, trees }: PinCall | TraceCall, signal: AbortSignal): Promise<Trees> {
  return trees ?? patchNow(machine, { change }, signal)
}

export async function pinAll(machine: Machine, call: PinCall, signal: AbortSignal): Promise<(Anchor | null)[]> {
  const trees = await treesFor(machine, call, signal)
  return pLimit(LOOKS_AT_ONCE).map(call.places, (place) => pin(whereIs(machine, call.change.origin), trees, place))
}

export async function traceAll(machine: Machine, call: TraceCall, signal: AbortSignal): Promise<Followed[]> {
  const trees = await treesFor(machine, call, signal)
  return pLimit(LOOKS_AT_ONCE).map(call.anchors, (anchor) => trace(whereIs(machine, call.change.origin), trees, anchor))
}
