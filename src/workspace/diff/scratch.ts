import { mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { oneLine } from '../../lib/text.ts'
import { BullpenError } from '../../protocol/core/errors.ts'
import { failureOf } from '../exec/exec.ts'
import { executeGit } from '../git/process.ts'

// What git calls binary, and how it compares, depends on settings and on the `.gitattributes` of a checkout, which an
// agent writes. So content is compared in an empty repository that has neither, and borrows the user's objects.

export interface Objects {
  directory: string
  /** `sha1` or `sha256`. */
  format: string
}

export interface Scratch {
  directory: string
  git(args: string[], input?: string): Promise<string>
}

export async function withScratch<T>(objects: Objects, use: (scratch: Scratch) => Promise<T>): Promise<T> {
  const directory = await mkdtemp(join(tmpdir(), 'bullpen-diff-'))
  const env = {
    PATH: process.env.PATH,
    GIT_DIR: directory,
    GIT_CONFIG_NOSYSTEM: '1',
    GIT_ATTR_NOSYSTEM: '1',
    LC_ALL: 'C',
  }
  const git = async (args: string[], input?: string) => {
    const outcome = await executeGit(directory, args, { env, input, maxBytes: Infinity })
    // That is how `grep` says that it found nothing.
    if (!outcome.stopped && (outcome.code === 0 || (outcome.code === 1 && args[0] === 'grep'))) return outcome.stdout
    const words = oneLine(failureOf(outcome).slice(-2000), 400)
    throw new BullpenError('conflict', `\`git ${args[0]}\` failed on ${objects.directory}: ${words}`)
  }
  const config = `[core]\nrepositoryformatversion=1\nbare=true\nbigFileThreshold=1023m\n[extensions]\nobjectformat=${objects.format}\n`
  try {
    await Promise.all(['refs', 'objects/info'].map((name) => mkdir(join(directory, name), { recursive: true })))
    const files = { HEAD: 'ref: refs/heads/none\n', config, 'objects/info/alternates': `${objects.directory}\n` }
    await Promise.all(Object.entries(files).map(([name, text]) => writeFile(join(directory, name), text)))
    return await use({ directory, git })
  } finally {
    await rm(directory, { recursive: true, force: true })
  }
}
