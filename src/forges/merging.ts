import { BullpenError } from '../protocol/core/errors.ts'
import type { Repository } from './git.ts'

const USAGE_ERROR = 129

/** The tree that a merge would give, or null if it conflicts. No checkout is involved. */
export async function mergedTree(repository: Repository, tip: string, head: string): Promise<string | null> {
  const args = ['merge-tree', '--write-tree', '--no-messages', tip, head]
  const result = await repository.attempt(args)
  if (result.code === 0) return result.out
  if (result.code === 1 && result.out !== '') return null
  if (result.code !== USAGE_ERROR) throw repository.failure(args, result)
  throw new BullpenError('invalid_settings', 'This needs git 2.38 or later.')
}

/** Whether the base has a head's work already, by a merge or as a squashed copy. An empty change is not work. */
export async function hasLanded(repository: Repository, tip: string, head: string, tree: string | null) {
  if (tree === null || tree !== (await repository.resolve(`${tip}^{tree}`))) return false
  if (await repository.contains(tip, head)) return true
  return (await repository.attempt(['diff', '--quiet', `${tip}...${head}`])).code === 1
}
