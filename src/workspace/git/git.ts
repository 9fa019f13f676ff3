import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { oneLine } from '../../lib/text.ts'
import { BullpenError, explain } from '../../protocol/core/errors.ts'
import { isCredentialVariable } from '../credentials.ts'
import { type Env, failureOf } from '../exec/exec.ts'
import { commandIn, type GitRun, OF_A_HOOK } from './process.ts'
import { runGit } from './run.ts'

export interface GitOptions extends Pick<GitRun, 'input' | 'config' | 'signal' | 'timeoutSeconds'> {
  /** Added to what is inherited. */
  env?: Env
  /** By default our own environment. */
  inherited?: Env
  /** Exit codes besides 0 that are answers. */
  allow?: number[]
  /** Git is stopped once it has printed this much, and the answer is `cut`. */
  maxBytes?: number
}

/** More than this is a failure, for a caller that has set no limit of its own. */
const OUTPUT_BYTES = 256 * 1024 * 1024

export async function gitWith(
  cwd: string,
  args: string[],
  { env, inherited = process.env, allow = [], maxBytes, ...run }: GitOptions = {},
): Promise<{ stdout: string; code: number; cut: boolean }> {
  const failure = (words: string) =>
    new BullpenError('conflict', `\`git ${commandIn(args)}\` failed in ${cwd}: ${oneLine(words.slice(-2000), 400)}`)
  // Git may run the user's filters, which have no use for a credential of ours.
  const harmless = Object.fromEntries(Object.entries(inherited).filter(([name]) => !isCredentialVariable(name)))
  const whole = { ...harmless, ...OF_A_HOOK, ...env }
  const outcome = await runGit(cwd, args, { ...run, env: whole, maxBytes: maxBytes ?? OUTPUT_BYTES }).catch(
    (error: unknown) => {
      throw run.signal?.aborted || error instanceof BullpenError ? error : failure(explain(error))
    },
  )
  const { stdout, code, stopped } = outcome
  const cut = stopped === 'output' && maxBytes !== undefined
  const isAnswer = !stopped && code !== null && (code === 0 || allow.includes(code))
  if (cut || isAnswer) return { stdout, code: code ?? 0, cut }
  throw failure(failureOf(outcome))
}

/** What git prints, less the last line ending. A failure carries git's own words. */
export async function git(cwd: string, ...args: string[]): Promise<string> {
  return (await gitWith(cwd, args)).stdout.replace(/\n$/, '')
}

/** The fields of what git prints with `-z`. */
export function fieldsOf(output: string): string[] {
  return output.split('\0').filter((field) => field !== '')
}

/** The same for a question whose answer may be no. */
export function askGit(cwd: string, ...args: string[]): Promise<string | null> {
  return git(cwd, ...args).catch(() => null)
}

/** Without its `.git`, git would answer for whichever repository is round a directory, and act on that one. */
export function isCheckout(root: string): boolean {
  return existsSync(join(root, '.git'))
}

export function assertCheckout(root: string): void {
  if (!isCheckout(root)) throw new BullpenError('conflict', `${root} is gone, or is no longer a git checkout.`)
}

/** The branch checked out in a directory, or null when HEAD is detached or there is no repository. */
export async function currentBranch(cwd: string): Promise<string | null> {
  // `--short` gives `heads/NAME` if a tag has the same name.
  return (await askGit(cwd, 'symbolic-ref', '--quiet', 'HEAD'))?.replace(/^refs\/heads\//, '') ?? null
}

/** The commit that a name stands for, or null. */
export function commitAt(cwd: string, name: string): Promise<string | null> {
  return askGit(cwd, 'rev-parse', '--verify', '--quiet', `${name}^{commit}`)
}

export async function isAncestor(cwd: string, commit: string, of: string): Promise<boolean> {
  return (await gitWith(cwd, ['merge-base', '--is-ancestor', commit, of], { allow: [1] })).code === 0
}

/** The environment in which git can commit here, even for someone who has never told it their name. */
export async function committer(cwd: string): Promise<Record<string, string>> {
  if (await askGit(cwd, 'var', 'GIT_COMMITTER_IDENT')) return {}
  const [name, email] = ['Bullpen', 'bullpen@localhost']
  return { GIT_AUTHOR_NAME: name, GIT_AUTHOR_EMAIL: email, GIT_COMMITTER_NAME: name, GIT_COMMITTER_EMAIL: email }
}
