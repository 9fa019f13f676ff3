import { existsSync, readdirSync } from 'node:fs'
import { join } from 'node:path'
import { RepoName } from '../protocol/features/forges/forge.ts'
import type { Repository } from './git.ts'

export interface Remote {
  /** Null for a path on this machine. */
  host: string | null
  repo: string
}

/** The host and OWNER/NAME in a remote's URL, in any of git's spellings. */
export function parseRemote(url: string): Remote | null {
  const scp = /^(?:[^@/]+@)?([^:/]+):(?!\/\/)(.*)$/.exec(url)
  const full = !scp && URL.canParse(url) ? new URL(url) : null
  const path = (scp?.[2] ?? full?.pathname ?? url).replace(/(\.git)?\/*$/, '')
  const repo = RepoName.safeParse(path.split('/').slice(-2).join('/')).data
  return repo ? { host: (scp?.[1] ?? full?.hostname)?.toLowerCase() || null, repo } : null
}

export async function remoteOf(repository: Repository, name: string): Promise<Remote | null> {
  const url = await repository.ask('config', '--get', `remote.${name}.url`)
  return url ? parseRemote(url) : null
}

export interface Clone {
  repository: Repository
  /** Given if branches are pushed to a fork: its OWNER/NAME, and the remote of the repository itself. */
  fork?: { repo: string; upstream: string }
}

/** The clone of a repository: a project's directory, or one directly inside it. */
export async function findClone(project: Repository, remote: string, repo: string): Promise<Clone | null> {
  const inside = readdirSync(project.root).map((name) => join(project.root, name))
  const isMeant = (found: Remote | null) => found?.repo.toLowerCase() === repo.toLowerCase()
  for (const root of [project.root, ...inside].filter((path) => existsSync(join(path, '.git')))) {
    const repository = project.at(root)
    const pushed = await remoteOf(repository, remote)
    if (isMeant(pushed)) return { repository }
    if (!pushed) continue
    for (const upstream of (await repository.ask('remote'))?.split('\n') ?? []) {
      const other = await remoteOf(repository, upstream)
      if (isMeant(other)) return { repository, fork: { repo: pushed.repo, upstream } }
    }
  }
  return null
}
