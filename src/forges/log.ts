import type { Commit } from './forge.ts'
import type { Repository } from './git.ts'

/** The commits since `after` that touch `path`, from a repository that has them. */
export async function commitsSince(repository: Repository, tip: string, path: string | null, after: string | null) {
  const isNews = after !== null && after !== tip && (await repository.resolve(`${after}^{commit}`))
  return { tip, commits: isNews ? await log(repository, `${after}..${tip}`, path) : [] }
}

async function log(repository: Repository, range: string, path: string | null): Promise<Commit[]> {
  const format = '--format=%H%x00%an%x00%s'
  const lines = await repository.run([
    'log',
    '--reverse',
    '--no-show-signature',
    format,
    range,
    '--',
    ...(path ? [path] : []),
  ])
  return lines
    .split('\n')
    .filter(Boolean)
    .map((line) => {
      const [id = '', author = '', subject = ''] = line.split('\0')
      return { id, author, subject }
    })
}
