import { execFileSync } from 'node:child_process'
import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { writeFiles } from './files.ts'

const CONFIG = [
  '-c',
  'user.name=Alice',
  '-c',
  'user.email=alice@example.com',
  '-c',
  'commit.gpgsign=false',
  '-c',
  'gc.auto=0',
]

/** A real repository at `root`, with these files as its first commit. */
export function repositoryAt(root: string, files: Record<string, string>) {
  const git = (...args: string[]) => execFileSync('git', [...CONFIG, ...args], { cwd: root, encoding: 'utf8' }).trim()
  const write = (more: Record<string, string>) => writeFiles(root, more)
  const commit = (more: Record<string, string>) => {
    write(more)
    git('add', '--all')
    git('commit', '--quiet', '--message', 'A change')
  }
  write(files)
  if (!existsSync(join(root, '.git'))) git('init', '--quiet', '--initial-branch=main')
  commit({})
  return { root, git, write, commit, read: (name: string) => readFileSync(join(root, name), 'utf8') }
}

/** What a run's worker hands over; by default, that all is done. */
export function handoff(more = {}) {
  const plan = [{ step: 'Fix it', status: 'completed', independent: false }]
  return { summary: 'Fixed it.', plan, evidence: ['It passes'], unresolved: [], completionClaim: true, ...more }
}

export function decision(action = 'complete', more = {}) {
  return { action, rationale: `I say ${action}.`, nextInstruction: null, memoryAction: 'none', ...more }
}
