import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { text } from 'node:stream/consumers'
import { BullpenError, explain } from '../protocol/errors.ts'
import { oneLine } from '../protocol/text.ts'

export type Env = Record<string, string | undefined>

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

const OF_A_HOOK = { GIT_DIR: undefined, GIT_WORK_TREE: undefined, GIT_INDEX_FILE: undefined }

/** Git as a forge runs it: unattended, and without the hooks, which an agent may have written. */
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
    const settings = ['core.hooksPath=/dev/null', 'core.fsmonitor=false', ...config].flatMap((one) => ['-c', one])
    const child = spawn('git', [...settings, ...args], {
      cwd: this.root,
      env: { ...this.#env, ...OF_A_HOOK, LC_ALL: 'C', GIT_TERMINAL_PROMPT: '0', ...env },
      timeout: this.#timeoutSeconds * 1000,
      // In a group of its own it finishes what it began, and leaves no lock, even if our whole group is killed.
      detached: true,
    })
    child.stdin.on('error', () => undefined).end(input)
    try {
      const [out, err] = await Promise.all([text(child.stdout), text(child.stderr), once(child, 'close')])
      return { code: child.exitCode, out: out.replace(/\n$/, ''), err }
    } catch (error) {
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
