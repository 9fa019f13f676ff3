import { gitWith } from '../git/git.ts'

export interface Author {
  name: string
  email: string
  /** As git writes it. By default now. */
  date?: string | undefined
}

export interface Commit {
  id: string
  tree: string
  parents: string[]
  author: Author
  message: string
}

const FORMAT = '--format=%H%n%T%n%P%n%an%n%ae%n%ad%n%B'

/** The commits of `head` that none of `others` has, parents first. */
export async function commitsOf(cwd: string, head: string, others: string[]): Promise<Commit[]> {
  const args = ['log', '-z', '--topo-order', '--reverse', '--date=raw', '--encoding=UTF-8', FORMAT]
  // One that git has pruned excludes nothing.
  const input = others.map((other) => `^${other}\n`).join('')
  const { stdout } = await gitWith(cwd, [...args, head, '--ignore-missing', '--stdin', '--'], { input })
  return stdout
    .split('\0')
    .filter(Boolean)
    .map((record) => {
      const [id = '', tree = '', parents = '', name = '', email = '', date, ...message] = record.split('\n')
      const author = { name, email, date }
      return { id, tree, parents: parents.split(' ').filter(Boolean), author, message: message.join('\n') }
    })
}
