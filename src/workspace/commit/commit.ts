import { committer, gitWith } from '../git/git.ts'
import type { Author } from './history.ts'
import { signedOff, signOffFor } from './sign-off.ts'
import { isSetToSign, signedCommit } from './signing.ts'

export { withSignOff } from './sign-off.ts'

export interface NewCommit {
  tree: string
  parents: string[]
  message: string
  /** By default the user. */
  author?: Author | null | undefined
}

/** How the user commits in a repository. */
export interface Habits {
  signs: boolean
  signOff: string | null
  identity: Record<string, string>
}

export async function habitsAt(cwd: string, base?: string): Promise<Habits> {
  const [signs, signOff, identity] = await Promise.all([isSetToSign(cwd), signOffFor(cwd, base), committer(cwd)])
  return { signs, signOff, identity }
}

/** A commit on no branch, signed and signed off as the user's own would be. It runs no hook. */
export async function makeCommit(cwd: string, commit: NewCommit, habits?: Habits): Promise<string> {
  const { tree, parents, message, author } = commit
  const { signs, signOff, identity } = habits ?? (await habitsAt(cwd))
  const args = [...parents.flatMap((parent) => ['-p', parent]), tree]
  const by = author && { GIT_AUTHOR_NAME: author.name, GIT_AUTHOR_EMAIL: author.email }
  const options = {
    env: { ...identity, ...(author?.name && by), ...(author?.date && { GIT_AUTHOR_DATE: `@${author.date}` }) },
    config: ['i18n.commitEncoding=UTF-8'],
    input: signedOff(message.replaceAll('\0', '').replace(/\n?$/, '\n'), signOff),
  }
  if (signs) return signedCommit(cwd, args, options)
  return (await gitWith(cwd, ['commit-tree', '--no-gpg-sign', ...args], options)).stdout.trim()
}
