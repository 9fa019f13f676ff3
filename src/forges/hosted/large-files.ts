import { mkdtemp, rm } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join, resolve } from 'node:path'
import { BullpenError } from '../../protocol/core/errors.ts'
import { listing } from '../../workspace/paths.ts'
import type { GitOptions, GitResult, Repository } from '../git.ts'

/** Does what the pre-push hook of Git LFS would, since our git runs no hook. Null if there is nothing to upload. */
export async function pushLargeFiles(
  clone: Repository,
  remote: string,
  commit: string,
  { env, config = [] }: GitOptions,
): Promise<GitResult | null> {
  const common = await clone.run(['rev-parse', '--path-format=absolute', '--git-common-dir'])
  const storage = resolve(common, (await clone.ask('config', 'lfs.storage')) ?? 'lfs')
  if (listing(join(storage, 'objects')).length === 0) return null

  // With no files and no index, it takes its server from the `.lfsconfig` that the user has committed, and not from
  // one that an agent has written.
  const empty = await mkdtemp(join(tmpdir(), 'bullpen-lfs-'))
  const places = { GIT_DIR: common, GIT_WORK_TREE: empty, GIT_INDEX_FILE: join(empty, 'index') }
  // GIT_PREFIX tells our guard that the git which it starts is not in a nested repository.
  const options = { env: { ...env, ...places, GIT_PREFIX: '' }, config }
  try {
    const result = await clone.at(empty).attempt(['lfs', 'push', '--', remote, commit], options)
    if (!/'lfs' is not a git command/.test(result.err)) return result
    if ((await clone.ask('grep', '--quiet', 'filter=lfs', commit, '--', ':/*.gitattributes')) === null) return null
    const message = `${clone.root} keeps files in Git LFS, and they cannot be pushed without git-lfs.`
    throw new BullpenError('not_found', message, 'Install git-lfs.')
  } finally {
    await rm(empty, { recursive: true, force: true })
  }
}
