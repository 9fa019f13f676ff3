import { execFile } from 'node:child_process'
import { promisify } from 'node:util'
import { BullpenError, explain } from '../protocol/errors.ts'
import { oneLine } from '../protocol/text.ts'

/** What git prints, less the last line ending. A failure carries git's own words. */
export async function git(cwd: string, ...args: string[]): Promise<string> {
  try {
    return (await promisify(execFile)('git', args, { cwd })).stdout.replace(/\n$/, '')
  } catch (error) {
    const words = (error as { stderr?: string }).stderr || explain(error)
    throw new BullpenError('conflict', `\`git ${args[0]}\` failed in ${cwd}: ${oneLine(words, 400)}`)
  }
}

/** The same for a question whose answer may be no. */
export function askGit(cwd: string, ...args: string[]): Promise<string | null> {
  return git(cwd, ...args).catch(() => null)
}

/** The branch checked out in a directory, or null when HEAD is detached or there is no repository. */
export function currentBranch(cwd: string): Promise<string | null> {
  return askGit(cwd, 'symbolic-ref', '--quiet', '--short', 'HEAD')
}
