import { existsSync, rmSync } from 'node:fs'
import { BullpenError, explain, systemCode } from '../../../protocol/core/errors.ts'
import { handOutIndex, handOutRefs } from './hand-out.ts'
import { HostileDirectory } from './hostile.ts'
import {
  claimWorktree,
  type Place,
  placeOf,
  pointAt,
  pointsInside,
  privateGitDirectory,
  recordOf,
  trustedPlace,
} from './places.ts'
import { headIn } from './refs.ts'
import { freshState, readState, writeState } from './state.ts'
import { giveSurroundings } from './surroundings.ts'
import { takeBack, takeCommitsAside } from './take-back.ts'
import { addUser, exclusively, hasUsers } from './users.ts'

// At rest a worktree of Bullpen's is an ordinary linked one. While sandboxed commands use it, its `.git` points at a
// private git directory, which borrows the user's objects. Bullpen's own git always uses the user's repository.

export interface PrivateGit {
  /** Takes work back to the user's repository, and hands out what has changed there. */
  sync(): Promise<void>
  /** Syncs, and ends this use even if that fails. Safe to repeat. */
  release(): Promise<void>
}

const NOT_NEEDED: PrivateGit = { sync: async () => undefined, release: async () => undefined }

/** The directories of Bullpen's worktree in the user's repository, wherever its `.git` points. Null for any other. */
export async function trustedGitDirectories(root: string): Promise<{ admin: string; common: string } | null> {
  const place = placeOf(root)
  return place && { admin: place.admin, common: place.common }
}

/** Until every user has released it, git in the worktree uses the private directory. Does nothing in other checkouts. */
export async function usePrivateGit(root: string): Promise<PrivateGit> {
  const place = trustedPlace(root)
  if (!place) return NOT_NEEDED
  claimWorktree(place.root)
  const leave = await exclusively(place.root, async () => {
    // Work that cannot be taken back must not keep out the agent, who can mend it.
    await exchange(place, 'start').catch((cause: unknown) => {
      if (cause instanceof BullpenError || !systemCode(cause)) throw cause
      const message = `Cannot prepare the git directory ${privateGitDirectory(place.root)}: ${explain(cause)}`
      throw new BullpenError('conflict', message, 'Check its permissions, and that the disk has room.', { cause })
    })
    pointAt(place.root, privateGitDirectory(place.root))
    return addUser(place.root)
  })
  let isReleased = false
  const sync = async () => {
    if (hasState(place.root)) await exclusively(place.root, () => settle(place, 'insist'))
  }
  return {
    sync: async () => (isReleased ? undefined : sync()),
    release: async () => {
      if (isReleased) return
      isReleased = true
      leave()
      await sync()
    },
  }
}

/** Before a git command of ours: takes back what an agent has done so far, or did before a crash. */
export async function catchUp(place: Place): Promise<void> {
  if (!pointsInside(place.root)) return
  // The command sees the last good state instead. It may itself be in a sandbox, with nothing here writable.
  await exclusively(place.root, () => settle(place, 'try')).catch(() => undefined)
}

/** Runs a git command of ours that moves HEAD, the branch or the index, so that an agent at work sees the result. */
export function changeOutside<T>(place: Place, isReset: boolean, change: () => Promise<T>): Promise<T> {
  if (!hasState(place.root)) return change()
  const settleIfUsed = async () => pointsInside(place.root) && settle(place, 'try')
  return exclusively(place.root, async () => {
    await settleIfUsed()
    const result = await change()
    // A reset ends the agent's unfinished merge too, though the user's side may look no different.
    if (isReset) writeState(place.root, { ...readState(place.root), outsideIndex: null })
    await settleIfUsed()
    return result
  })
}

/**
 * Copies into the user's repository the commits that only the private directory has, such as stashes and other
 * branches, and gives those that no ref holds. A worktree that is gone needs `common`, its repository's git directory.
 */
export async function commitsAside(root: string, common?: string): Promise<string[]> {
  const place = common ? { root, admin: common, common } : placeOf(root)
  if (!place || !hasState(root)) return []
  return exclusively(place.root, () => takeCommitsAside(place, new HostileDirectory(privateGitDirectory(root))))
}

/** Takes work back and makes the worktree an ordinary one, whoever is using it, since git removes no other. */
export async function endPrivateGit(root: string): Promise<void> {
  const place = placeOf(root)
  if (!place || !hasState(root)) return
  await exclusively(place.root, async () => {
    await exchange(place, 'insist')
    pointAt(place.root, place.admin)
  })
}

/** Deletes the private directory with all that is in it. For a worktree that is gone. */
export function discardPrivateGit(root: string): void {
  new HostileDirectory(privateGitDirectory(root)).destroy()
  rmSync(recordOf(root), { recursive: true, force: true })
}

function hasState(root: string): boolean {
  return existsSync(recordOf(root, 'state'))
}

/** Only `insist` reports work that cannot be taken back, and only `start` mends the private directory. */
type Occasion = 'start' | 'try' | 'insist'

async function settle(place: Place, occasion: Occasion): Promise<void> {
  try {
    await exchange(place, occasion)
  } finally {
    if (!hasUsers(place.root)) pointAt(place.root, place.admin)
  }
}

async function exchange(place: Place, occasion: Occasion): Promise<void> {
  const inside = new HostileDirectory(privateGitDirectory(place.root))
  const { ref, commit } = headIn(inside)
  const isWhole = ref !== null || commit !== null
  const state = !isWhole && occasion === 'start' ? freshState() : readState(place.root)
  try {
    if (occasion === 'start') await giveSurroundings(place, inside, state)
    else if (!isWhole) return
    await handOutRefs(place, inside, state)
    await takeBack(place, inside, state, occasion === 'insist').catch((error: unknown) => {
      if (occasion === 'insist') throw error
    })
    // Reading back the refs that were just moved spares the next start from it.
    await handOutRefs(place, inside, state)
    if (occasion === 'start' && inside.stamp('index') === '') state.outsideIndex = null
    await handOutIndex(place, inside, state)
  } finally {
    writeState(place.root, state)
  }
}
