import { execFile } from 'node:child_process'
import { promisify } from 'node:util'

/** The branch checked out in a directory, or null when HEAD is detached or there is no repository. */
export async function currentBranch(cwd: string): Promise<string | null> {
  try {
    const { stdout } = await promisify(execFile)('git', ['symbolic-ref', '--quiet', '--short', 'HEAD'], { cwd })
    return stdout.trim()
  } catch {
    return null
  }
}
