import { rmSync } from 'node:fs'
import { join } from 'node:path'
import { BullpenError, explain } from '../../../protocol/core/errors.ts'
import { stampOf } from '../../stamps.ts'
import { isSameHead, MERGE_FILES } from './hand-out.ts'
import type { HostileDirectory } from './hostile.ts'
import { gitOutside, settingsOutside } from './outside.ts'
import { type Place, privateGitDirectory } from './places.ts'
import { Quarantine } from './quarantine.ts'
import { type Head, headIn, looseRefsIn, packedRefsIn, refIn, stashesIn } from './refs.ts'
import { readGivenRefs, readState, type State } from './state.ts'

// From the private directory to the user's repository: objects, the worktree's own branch, its HEAD and its index.

const REASON = 'Work in the sandbox'

interface Found {
  head: Head
  tip: string | null
  indexStamp: string
}

/** Without `retry`, work that could not be taken back is left alone until it changes. */
export async function takeBack(place: Place, inside: HostileDirectory, state: State, retry: boolean): Promise<void> {
  const found: Found = {
    indexStamp: inside.stamp('index'),
    head: headIn(inside),
    // The agent cannot delete the branch, only leave it.
    tip: (state.branch && refIn(inside, state.branch)) ?? state.tip,
  }
  const hasMoved = found.tip !== state.tip || !isSameHead(found.head, state.insideHead)
  if (!hasMoved && found.indexStamp === state.insideIndex) return
  if (!retry && state.refused === JSON.stringify(found)) return

  const index = inside.read('index')
  const staged = await Quarantine.with(place, async (quarantine) => {
    quarantine.addObjects(inside)
    // Only its tree is taken: an index can name paths outside the worktree, and claim that an edited file is unchanged.
    const tree = index ? await quarantine.treeOf(index) : null
    if (!hasMoved && tree !== null && tree === state.staged) return tree
    const wanted = [found.tip, found.head.commit, tree].filter((id) => id !== null)
    await quarantine.admit(wanted, state.outsideHead?.commit ?? null)
    quarantine.admitLargeFiles(inside)
    // Conflicts stay in the private index.
    return tree ?? (found.head.commit && (await gitOutside(place, ['rev-parse', `${found.head.commit}^{tree}`])))
  }).catch((cause: unknown) => {
    state.refused = JSON.stringify(found)
    throw refusal(place, cause)
  })

  // The index goes first. After a crash, moved refs would pass for the user's doing, and their index be handed out.
  if (staged && (hasMoved || staged !== state.staged)) {
    await gitOutside(place, ['read-tree', '--reset', '-i', staged])
    await markLeftOut(place)
    Object.assign(state, { staged, outsideIndex: stampOf(join(place.admin, 'index')) })
  }
  if (hasMoved) await moveRefs(place, found, state)
  Object.assign(state, { insideHead: found.head, insideIndex: found.indexStamp, refused: null })
}

/** In a sparse checkout, a new entry for a file that is left out would pass for a deletion. */
async function markLeftOut(place: Place): Promise<void> {
  const setting = (await settingsOutside(place)).findLast(({ key }) => key === 'core.sparsecheckout')
  if (!setting || !/^(true|yes|on|1)$/i.test(setting.value ?? 'true')) return
  await Quarantine.with(place, (quarantine) => quarantine.withNoFiles(['sparse-checkout', 'reapply']))
}

/** On any branch but its own the worktree is detached, as the user sees it: the commits are there and no ref moves. */
async function moveRefs(place: Place, { head, tip }: Found, state: State): Promise<void> {
  const { branch } = state
  if (branch && tip && tip !== state.tip) {
    await gitOutside(place, ['update-ref', '--no-deref', '-m', REASON, branch, tip, state.tip ?? ''])
    state.tip = tip
    if (state.outsideHead?.ref === branch) state.outsideHead = { ref: branch, commit: tip }
  }
  if (branch && head.ref === branch) {
    if (state.outsideHead?.ref !== branch) await gitOutside(place, ['symbolic-ref', '-m', REASON, 'HEAD', branch])
    state.outsideHead = { ref: branch, commit: tip }
  } else if (head.commit) {
    await gitOutside(place, ['update-ref', '--no-deref', '-m', REASON, 'HEAD', head.commit])
    state.outsideHead = { ref: null, commit: head.commit }
  }
  for (const name of MERGE_FILES) rmSync(join(place.admin, name), { force: true })
}

/** Copies in the stashes, branches and tags that only the private directory has. Gives the newest commit of each line. */
export async function takeCommitsAside(place: Place, inside: HostileDirectory): Promise<string[]> {
  const [given, { tip, outsideHead }] = [readGivenRefs(place.root), readState(place.root)]
  const refs = [...new Map([...packedRefsIn(inside), ...looseRefsIn(inside)])]
  const made = refs.filter(([ref, id]) => !ref.startsWith('refs/remotes/') && given.get(ref) !== id)
  const ids = new Set([...made.map(([, id]) => id), ...stashesIn(inside), headIn(inside).commit])
  const wanted = [...ids].filter((id) => id !== null).filter((id) => id !== tip)
  if (wanted.length === 0) return []
  await Quarantine.with(place, async (quarantine) => {
    quarantine.addObjects(inside)
    await quarantine.admit(wanted, outsideHead?.commit ?? null)
    quarantine.admitLargeFiles(inside)
  }).catch((cause: unknown) => {
    throw refusal(place, cause)
  })
  const walk = 'rev-list --parents --stdin --ignore-missing --not HEAD --branches --tags --remotes'.split(' ')
  const listing = await gitOutside(place, walk, { input: `${wanted.join('\n')}\n` })
  const lines = listing.split('\n').map((line) => line.split(' '))
  const parents = new Set(lines.flatMap((line) => line.slice(1)))
  return lines.flatMap(([commit]) => (commit && !parents.has(commit) ? commit : []))
}

function refusal({ root }: Place, cause: unknown): BullpenError {
  const message = `What was committed, staged or stashed in ${root} cannot be copied to its repository. ${explain(cause)}`
  const hint = `The files are untouched. Have the agent redo it, or delete ${privateGitDirectory(root)} to give it up.`
  return new BullpenError('conflict', message, hint, { cause })
}
