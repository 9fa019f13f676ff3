import { BullpenError } from '../../protocol/core/errors.ts'
import { diverged, type GitOptions, type GitResult, type Repository } from '../git.ts'
import { pushLargeFiles } from './large-files.ts'

/** Where a forge's repositories are, and its token. */
export interface Access {
  origin: string
  token(): Promise<string>
}

const HELPER = '!f() { test "$1" = get && echo username=x-access-token && echo "password=$BULLPEN_FORGE_TOKEN"; }; f'
const NO_CONNECTION =
  /could not resolve|failed to connect|connection (refused|reset|timed out)|no such host|i\/o timeout|unreachable|error: 5\d\d/i
const FETCH = ['fetch', '--quiet', '--no-tags', '--no-write-fetch-head', '--no-recurse-submodules', '--no-auto-gc']
const PUSH = ['push', '--porcelain', '--no-follow-tags', '--recurse-submodules=no']

export async function fetchBranch(access: Access, clone: Repository, remote: string, branch: string): Promise<string> {
  const source = await clone.branchRef(branch)
  // A ref of its own each time, so that two fetches at once do not contend for one.
  const ref = `refs/bullpen/fetched/${crypto.randomUUID()}`
  const result = await clone.attempt(
    [...FETCH, '--', remote, `${source}:${ref}`],
    await credentials(access, clone, [remote]),
  )
  if (/couldn't find remote ref/.test(result.err))
    throw new BullpenError('not_found', `${remote} has no branch "${branch}".`)
  // It fails too if the user's own fetch moved the remote-tracking branch at that moment, which does no harm.
  const tip = await clone.resolve(ref)
  if (!tip) throw failure(clone, FETCH, result)
  await clone.ask('update-ref', '-d', ref)
  return tip
}

export async function pushCommit(
  access: Access,
  clone: Repository,
  remote: string,
  { branch, commit, replacing }: { branch: string; commit: string; replacing: string | undefined },
): Promise<void> {
  const ref = await clone.branchRef(branch)
  const id = await clone.commitId(commit)
  const refspec = `${id}:${ref}`
  const options = await credentials(access, clone, ['--push', remote])
  const uploaded = await pushLargeFiles(clone, remote, id, options)
  if (uploaded && uploaded.code !== 0) throw failure(clone, ['lfs push'], uploaded)
  const push = (...flags: string[]) => clone.attempt([...PUSH, ...flags, '--', remote, refspec], options)
  const isRejected = ({ out }: GitResult) => /\[rejected\]/.test(out)
  let result = await push()
  if (isRejected(result) && replacing) result = await push(`--force-with-lease=${ref}:${replacing}`)
  if (isRejected(result)) throw diverged(branch)
  if (/refusing to allow .* workflow/.test(`${result.out}${result.err}`)) {
    const hint =
      'Run `gh auth refresh --scopes workflow`, or let a fine-grained token write workflows. Then restart the hub.'
    throw new BullpenError('forbidden', `${branch} changes a workflow file, which the token may not push.`, hint)
  }
  if (result.code !== 0) throw failure(clone, PUSH, result)
}

/**
 * The token reaches git through the environment of that one command, and only for a remote on the API's own host.
 * The user's helpers are set aside for that host, so that none stores it.
 * Any other remote, such as SSH, uses the user's own set-up.
 */
async function credentials(access: Access, clone: Repository, which: string[]): Promise<GitOptions> {
  const { origin } = access
  const url = await clone.run(['remote', 'get-url', ...which])
  if (!URL.canParse(url) || new URL(url).origin !== origin) return {}
  const config = [`credential.${origin}.helper=`, `credential.${origin}.helper=${HELPER}`, 'core.askPass=']
  return { config, env: { BULLPEN_FORGE_TOKEN: await access.token() } }
}

function failure(clone: Repository, args: string[], result: GitResult): BullpenError {
  const error = clone.failure(args, result)
  return NO_CONNECTION.test(result.err) ? new BullpenError('unreachable', error.message) : error
}
