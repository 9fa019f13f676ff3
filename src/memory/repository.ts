import { existsSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { writePrivateFile } from '../lib/private-file.ts'
import { oneLine } from '../lib/text.ts'
import { BullpenError, explain } from '../protocol/core/errors.ts'
import { HUB_NAME } from '../protocol/core/names.ts'
import type { MemoryCommit } from '../protocol/features/memory/memory.ts'
import { failureOf } from '../workspace/exec/exec.ts'
import { runGit } from '../workspace/git/run.ts'
import { entriesIn } from '../workspace/paths.ts'
import type { Erased } from './erased.ts'
import { withLock } from './lock.ts'
import { finishErasing, journalOf } from './rewrite.ts'

/** Nothing of the user's applies: no hook, signature, ignore list or line-ending rule. Nothing outlives the command. */
const SETTINGS = [
  'core.excludesFile=/dev/null',
  'core.attributesFile=/dev/null',
  'core.fsync=committed',
  'core.quotePath=false',
  'commit.gpgSign=false',
  'gc.autoDetach=false',
  'maintenance.autoDetach=false',
  'init.defaultBranch=main',
]

const TIMEOUT_SECONDS = 60

/** The git repository of one memory. */
export class Repository {
  readonly #directory: string
  readonly #gitDirectory: string

  constructor(directory: string) {
    this.#directory = directory
    this.#gitDirectory = join(directory, '.git')
  }

  get exists(): boolean {
    return existsSync(join(this.#gitDirectory, 'HEAD'))
  }

  /** Runs `work` with every other writer kept out, having cleared up after one that was killed. */
  alone<T>(work: () => Promise<T>): Promise<T> {
    return withLock(this.#directory, async (afterCrash) => {
      if (afterCrash) this.unlock()
      await this.#finishErasing()
      return work()
    })
  }

  async create(): Promise<void> {
    await this.#git(['init', '--quiet', '--template='])
  }

  /** The paths that differ from the last commit. */
  async changes(): Promise<string[]> {
    const entries = await this.#git(['status', '--porcelain', '-z', '--untracked-files=all', '--no-renames'])
    return [...new Set(entries.split('\0').flatMap((entry) => entry.slice(3) || []))]
  }

  /** Commits these paths and no others, and gives the commit's id. */
  async commit(paths: string[], subject: string, author = HUB_NAME): Promise<string> {
    const input = paths.join('\0')
    const listed = ['--pathspec-from-file=-', '--pathspec-file-nul']
    await this.#git(['update-index', '--add', '--remove', '-z', '--stdin'], { input })
    await this.#git(['commit', '--quiet', '--allow-empty', '-m', oneLine(subject, 200), ...listed], { input, author })
    return (await this.#git(['rev-parse', '--short', 'HEAD'])).trim()
  }

  async log(limit: number, from?: string): Promise<MemoryCommit[]> {
    if (!this.exists) return []
    const format = '--format=%h%x00%at%x00%an%x00%s'
    const lines = await this.#git(['log', `-${limit}`, format, '--ignore-missing', from ?? 'HEAD', '--'])
    return lines.split('\n').flatMap((line) => {
      const [id, seconds, author = '', subject = ''] = line.split('\0')
      return id ? { id, at: new Date(Number(seconds) * 1000).toISOString(), author, subject } : []
    })
  }

  diff(commit: string): Promise<string> {
    return this.#git(['show', '--format=', '--no-color', commit, '--'])
  }

  /** The lines that have been added to a file or taken from it, in the commits that did so to `text`. */
  async linesAround(path: string, text: string): Promise<string[]> {
    if (!this.exists) return []
    const patches = await this.#git(['log', '--all', '--format=', '--patch', '--no-color', `-S${text}`, '--', path])
    return patches.split('\n').flatMap((line) => (/^[+-]/.test(line) ? line.slice(1) : []))
  }

  /** Erases from the files and from every commit. If this is cut short, whoever next has the repository finishes it. */
  async erase(erased: Erased): Promise<void> {
    writePrivateFile(journalOf(this.#directory), JSON.stringify(erased))
    await this.#finishErasing()
  }

  #finishErasing(): Promise<void> {
    return finishErasing(this.#directory, (args, options) => this.#git(args, options))
  }

  async verify(): Promise<void> {
    await this.#git(['fsck', '--connectivity-only', '--no-dangling', '--no-progress'])
  }

  /** Writes the whole history to one file, and says whether there was any. */
  async bundle(file: string): Promise<boolean> {
    if ((await this.log(1)).length === 0) return false
    await this.#git(['bundle', 'create', '--quiet', file, 'HEAD'])
    return true
  }

  /** Makes the repository from a bundle, and leaves the files that are there as they are. */
  async unbundle(file: string): Promise<void> {
    await this.create()
    await this.#git(['fetch', '--quiet', file, 'HEAD'])
    await this.#git(['reset', '--quiet', 'FETCH_HEAD'])
  }

  /** What a git that was killed leaves behind, and which stops every later commit. */
  locks(): string[] {
    const folders = [this.#gitDirectory, join(this.#gitDirectory, 'refs', 'heads')]
    return folders.flatMap((folder) => entriesIn(folder, ({ name }) => name.endsWith('.lock')))
  }

  unlock(): void {
    for (const file of this.locks()) rmSync(file, { force: true })
  }

  async #git(args: string[], { input = '', author = HUB_NAME } = {}): Promise<string> {
    const env = {
      PATH: process.env.PATH,
      LC_ALL: 'C',
      GIT_DIR: this.#gitDirectory,
      GIT_WORK_TREE: this.#directory,
      GIT_CONFIG_NOSYSTEM: '1',
      GIT_LITERAL_PATHSPECS: '1',
      GIT_OPTIONAL_LOCKS: '0',
      GIT_AUTHOR_NAME: /\w/.test(author) ? author : HUB_NAME,
      GIT_AUTHOR_EMAIL: 'memory@bullpen.invalid',
      GIT_COMMITTER_NAME: HUB_NAME,
      GIT_COMMITTER_EMAIL: 'memory@bullpen.invalid',
    }
    const failure = (words: string) =>
      new BullpenError('storage_failed', `\`git ${args[0]}\` failed in ${this.#directory}: ${oneLine(words, 300)}`)
    // It dies with our process group, since whoever finds that we crashed removes its locks.
    const run = { env, input, config: SETTINGS, timeoutSeconds: TIMEOUT_SECONDS, detached: false }
    const outcome = await runGit(this.#directory, args, run).catch((error: unknown) => {
      throw failure(explain(error))
    })
    if (outcome.code !== 0 || outcome.stopped) throw failure(failureOf(outcome))
    return outcome.stdout
  }
}
