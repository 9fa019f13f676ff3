import { randomUUID } from 'node:crypto'
import { readdirSync, rmSync } from 'node:fs'
import { inOrder } from '../../../lib/queues.ts'
import { BullpenError } from '../../../protocol/core/errors.ts'
import { tryLock, waitForLock } from '../../../store/lock.ts'
import { recordOf } from './places.ts'

// Who uses a private git directory, across processes. The locks are the system's, so a crash leaves none behind.

const RETRY_MS = 5
const PATIENCE_MS = 10 * 60_000
/** A lock that nothing refers to would be collected, and so released. */
const held = new Set<() => void>()

/** Runs `work` while nothing else, in any process, moves work into or out of this worktree's private directory. */
export function exclusively<T>(root: string, work: () => Promise<T>): Promise<T> {
  return underLock(recordOf(root, 'lock'), root, work)
}

/** Runs `work` while no process holds this file's lock. `checkout` is for the error. */
export function underLock<T>(path: string, checkout: string, work: () => Promise<T>): Promise<T> {
  return inOrder(path, async () => {
    const unlock = await waitForLock(path, PATIENCE_MS, RETRY_MS)
    if (unlock) return work().finally(unlock)
    throw new BullpenError('timeout', `Another Bullpen process has been busy with git in ${checkout} for ten minutes.`)
  })
}

/** Counts as a user until the result is called, or this process ends. Call it inside `exclusively`. */
export function addUser(root: string): () => void {
  const path = recordOf(root, 'users', randomUUID())
  const unlock = tryLock(path)
  const leave = () => {
    held.delete(leave)
    unlock?.()
    rmSync(path, { force: true })
  }
  held.add(leave)
  return leave
}

/** Call it inside `exclusively`. It forgets users that have died. */
export function hasUsers(root: string): boolean {
  return readdirSync(recordOf(root, 'users')).some((name) => {
    const path = recordOf(root, 'users', name)
    const unlock = tryLock(path, { blockMs: 0 })
    if (!unlock) return true
    unlock()
    rmSync(path, { force: true })
    return false
  })
}
