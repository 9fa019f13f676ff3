import { spawn } from 'node:child_process'
import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { BullpenError, explain } from '../protocol/errors.ts'
import { oneLine } from '../protocol/text.ts'
import { isCredentialVariable } from './credentials.ts'

export interface GitOptions {
  /** Added to our own. */
  env?: Record<string, string>
  input?: string
  /** Exit codes besides 0 that are answers. */
  allow?: number[]
  /** Git is stopped once it has printed this much. */
  maxBytes?: number
}

/** Set while a git hook runs. They would point every command at that hook's repository. */
const OF_A_HOOK = /^GIT_(DIR|WORK_TREE|INDEX_FILE)$/

/** Git runs hooks and filters, which an agent may have written. */
function inherited(): NodeJS.ProcessEnv {
  return Object.fromEntries(
    Object.entries(process.env).filter(([name]) => !OF_A_HOOK.test(name) && !isCredentialVariable(name)),
  )
}

export function gitWith(
  cwd: string,
  args: string[],
  { env, input, allow = [], maxBytes = Number.POSITIVE_INFINITY }: GitOptions = {},
): Promise<{ stdout: string; code: number; cut: boolean }> {
  return new Promise((resolve, reject) => {
    const fail = (words: string) =>
      reject(new BullpenError('conflict', `\`git ${args[0]}\` failed in ${cwd}: ${oneLine(words, 400)}`))
    const child = spawn('git', args, { cwd, env: { ...inherited(), ...env } })
    const chunks: Buffer[] = []
    let bytes = 0
    let stderr = ''
    child.stdout.on('data', (chunk: Buffer) => {
      chunks.push(chunk)
      bytes += chunk.length
      if (bytes > maxBytes) child.kill()
    })
    child.stderr.setEncoding('utf8').on('data', (chunk: string) => {
      stderr = (stderr + chunk).slice(-2000)
    })
    // Its exit says why it did not read.
    child.stdin.on('error', () => undefined).end(input)
    child.on('error', (error) => fail(explain(error)))
    child.on('close', (code, signal) => {
      const stdout = Buffer.concat(chunks).toString()
      const cut = bytes > maxBytes
      if (cut || code === 0 || (code !== null && allow.includes(code))) resolve({ stdout, code: code ?? 0, cut })
      else fail(stderr || stdout || `it ended with ${signal ?? code}`)
    })
  })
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
export function currentBranch(cwd: string): Promise<string | null> {
  return askGit(cwd, 'symbolic-ref', '--quiet', '--short', 'HEAD')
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
