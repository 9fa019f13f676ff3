import { oneLine } from '../lib/text.ts'
import { BullpenError, explain } from '../protocol/core/errors.ts'
import type { Env } from '../workspace/exec/exec.ts'
import { OF_A_HOOK } from '../workspace/git/process.ts'
import { runGit } from '../workspace/git/run.ts'

export interface GitOptions {
  input?: string
  env?: Env
  /** Settings for this one command, as `key=value`. */
  config?: string[]
}

export interface GitResult {
  code: number | null
  out: string
  err: string
}

/** Git as a forge runs it: with the forge's environment and time limit, and with messages that it can match. */
export class Repository {
  readonly root: string
  readonly #env: Env
  readonly #timeoutSeconds: number

  /** `env` must hold no token. */
  constructor(root: string, env: Env, timeoutSeconds: number) {
    this.root = root
    this.#env = env
    this.#timeoutSeconds = timeoutSeconds
  }

  at(root: string): Repository {
    return new Repository(root, this.#env, this.#timeoutSeconds)
  }

  async attempt(args: string[], { input = '', env, config = [] }: GitOptions = {}): Promise<GitResult> {
    try {
      const { code, stdout, stderr, stopped } = await runGit(this.root, args, {
        env: { ...this.#env, ...OF_A_HOOK, LC_ALL: 'C', ...env },
        input,
        config,
        timeoutSeconds: this.#timeoutSeconds,
      })
      return { code: stopped ? null : code, out: stdout.replace(/\n$/, ''), err: stderr }
    } catch (error) {
      if (error instanceof BullpenError) throw error
      throw new BullpenError('not_found', `Cannot run git in ${this.root}: ${explain(error)}`)
    }
  }

  async run(args: string[], options?: GitOptions): Promise<string> {
    const result = await this.attempt(args, options)
    if (result.code === 0) return result.out
    throw this.failure(args, result)
  }

  /** For a question whose answer may be no. */
  async ask(...args: string[]): Promise<string | null> {
    const { code, out } = await this.attempt(args)
    return code === 0 ? out : null
  }

  resolve(revision: string): Promise<string | null> {
    return this.ask('rev-parse', '--verify', '--quiet', '--end-of-options', revision)
  }

  async contains(descendant: string, commit: string): Promise<boolean> {
    return (await this.ask('merge-base', '--is-ancestor', commit, descendant)) !== null
  }

  async commitId(revision: string): Promise<string> {
    const id = await this.resolve(`${revision}^{commit}`)
    if (id) return id
    throw new BullpenError('not_found', `${this.root} has no commit "${revision}".`)
  }

  async branchRef(branch: string): Promise<string> {
    const ref = `refs/heads/${branch}`
    if ((await this.ask('check-ref-format', ref)) !== null) return ref
    throw new BullpenError('invalid_input', `"${branch}" is not a valid name for a branch.`)
  }

  failure([command]: string[], { code, out, err }: GitResult): BullpenError {
    if (code === null) return new BullpenError('unavailable', `\`git ${command}\` was stopped in ${this.root}.`)
    return new BullpenError('conflict', `\`git ${command}\` failed in ${this.root}: ${oneLine(`${err} ${out}`, 400)}`)
  }
}

export function diverged(branch: string): BullpenError {
  const hint = 'Fetch the branch and merge it first.'
  return new BullpenError('conflict', `The branch ${branch} has commits that this push would drop.`, hint)
}
