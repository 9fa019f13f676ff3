import { existsSync, readFileSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { listing } from '../../paths.ts'
import { stampOf } from '../../stamps.ts'
import type { HostileDirectory } from './hostile.ts'
import { type Outside, readOutside, refsStamp } from './outside.ts'
import type { Place } from './places.ts'
import { Quarantine } from './quarantine.ts'
import { type Head, headIn, looseRefsIn, packedRefsIn, type Refs, refIn, rescue, writePackedRefs } from './refs.ts'
import { readGivenRefs, type State, writeGivenRefs } from './state.ts'

// From the user's repository to the private directory. Where both have changed, the user's side wins and nothing is lost.

/** What git keeps about an unfinished merge, and drops with a commit or a reset. */
export const MERGE_FILES = ['MERGE_HEAD', 'MERGE_MODE', 'MERGE_MSG', 'SQUASH_MSG', 'CHERRY_PICK_HEAD', 'REVERT_HEAD']

export const isSameHead = (one: Head, other: Head | null) => one.ref === other?.ref && one.commit === other.commit

export async function handOutRefs(place: Place, inside: HostileDirectory, state: State): Promise<void> {
  const stamp = refsStamp(place)
  if (stamp === state.refsStamp) return
  const outside = await readOutside(place)
  // Nothing is awaited from here on, which leaves an agent next to no time to commit unseen.
  const head = headIn(inside)
  const given: Refs = state.outsideHead ? readGivenRefs(place.root) : new Map()
  const branch = ownBranch(outside, state)
  const tip = (branch && outside.refs.get(branch)) ?? null
  const hasMoved = !isSameHead(outside.head, state.outsideHead)

  if (branch && (branch !== state.branch || tip !== state.tip || hasMoved)) {
    const held = refIn(inside, branch)
    if (held && ![tip, state.tip, given.get(branch)].includes(held)) rescue(inside, held)
    if (tip) inside.write(branch, `${tip}\n`)
    else inside.remove(branch)
  }
  shareRefs(inside, outside, given, { own: branch, checkedOut: hasMoved ? null : head.ref })
  writeGivenRefs(place.root, given)
  if (hasMoved) {
    const isKnown = head.ref !== null || [state.insideHead?.commit, outside.head.commit].includes(head.commit)
    if (head.commit && !isKnown) rescue(inside, head.commit)
    inside.write('HEAD', outside.head.ref ? `ref: ${outside.head.ref}\n` : `${outside.head.commit}\n`)
    copyIndex(place, inside, state)
    state.insideHead = outside.head
  }
  Object.assign(state, { branch, tip, outsideHead: outside.head, refsStamp: stamp })
}

/** While the worktree is on no branch, its last one stays its own, until the person checks that out or deletes it. */
function ownBranch({ head, refs, elsewhere }: Outside, { branch }: State): string | null {
  return head.ref ?? (branch && refs.has(branch) && !elsewhere.has(branch) ? branch : null)
}

/** Passes on what has changed since `given`, and updates that. A branch that the agent is on or has moved is left. */
function shareRefs(
  inside: HostileDirectory,
  { refs, aliases }: Outside,
  given: Refs,
  { own, checkedOut }: { own: string | null; checkedOut: string | null },
): void {
  const [packed, loose] = [packedRefsIn(inside), looseRefsIn(inside)]
  const changed = [...new Set([...given.keys(), ...refs.keys()])].filter((ref) => given.get(ref) !== refs.get(ref))
  const passed = changed.filter((ref) => {
    const held = loose.get(ref) ?? packed.get(ref)
    if (ref === own || !ref.startsWith('refs/heads/') || held === undefined || held === refs.get(ref)) return true
    return ref !== checkedOut && held === given.get(ref)
  })
  for (const ref of passed) {
    const id = refs.get(ref)
    for (const map of [given, packed]) {
      if (id) map.set(ref, id)
      else map.delete(ref)
    }
  }
  if (passed.length > 0) writePackedRefs(inside, packed)
  for (const ref of passed) if (ref !== own && loose.has(ref)) inside.remove(ref)
  for (const [ref, target] of aliases) if (!loose.has(ref)) inside.write(ref, `ref: ${target}\n`)
}

export async function handOutIndex(place: Place, inside: HostileDirectory, state: State): Promise<void> {
  const path = join(place.admin, 'index')
  const stamp = stampOf(path)
  if (stamp === state.outsideIndex) return
  // A mere `git status` rewrites the index, and that must not undo a merge that the agent is in the middle of.
  const mayBeSame = state.outsideIndex !== null && state.staged !== null && stamp !== ''
  const staged = mayBeSame && (await Quarantine.with(place, (quarantine) => quarantine.treeOf(readFileSync(path))))
  if (staged && staged === state.staged) state.outsideIndex = stamp
  else copyIndex(place, inside, state)
}

function copyIndex({ admin }: Place, inside: HostileDirectory, state: State): void {
  const outsideIndex = stampOf(join(admin, 'index'))
  const shared = listing(admin).flatMap(({ name }) => (name.startsWith('sharedindex.') ? name : []))
  for (const name of [...shared, 'index', ...MERGE_FILES]) {
    const path = join(admin, name)
    // Git judges by an index's time which of its entries to trust.
    if (existsSync(path)) {
      inside.write(name, readFileSync(path), { modifiedSeconds: Math.floor(statSync(path).mtimeMs / 1000) })
    } else inside.remove(name)
  }
  Object.assign(state, { outsideIndex, insideIndex: inside.stamp('index'), staged: null })
}
